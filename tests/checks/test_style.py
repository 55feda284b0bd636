"""An error rate is refused where the sides differ in style, and only there."""

import os
import re
import warnings
from pathlib import Path

import pytest

import fastbleu as fb
from fastbleu.checks.findings import Note
from tests.support.routes import ROUTES, english, on_every_route

WRITTEN = [f"Well, it's {text}." for text in english(40)]
STYLES = {
    "upper case": str.upper,
    "lower case": str.lower,
    "no punctuation": lambda text: re.sub("[.,]", "", text),
    "apostrophe": lambda text: text.replace("'", "’"),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("rate", [fb.wer, fb.cer])
@pytest.mark.parametrize("order", [1, -1])
def test_another_style_on_either_side_is_refused(style, rate, order):
    sides = [list(map(STYLES[style], WRITTEN)), WRITTEN][::order]
    with pytest.raises(fb.InputError, match=f"{style}.*clean='speech'"):
        rate(*sides)
    assert rate(*sides, clean="speech").score == 0 < rate(*sides, as_is=True).score


@on_every_route
def test_one_row_can_show_it(route, tmp_path):
    sides = ["HELLO WORLD"], ["hello world"]
    with pytest.raises(fb.InputError, match="upper case"):
        ROUTES[route](*sides, fb.WER(), tmp_path)
    assert ROUTES[route](*sides, fb.WER(lowercase=True), tmp_path).score == 0


def test_chinese_without_punctuation():
    sides = ["今天天气好我们出去玩"], ["今天天气好，我们出去玩。"]
    with pytest.raises(fb.InputError, match="no punctuation"):
        fb.cer(*sides)
    assert fb.cer(*sides, no_punct=True).score == 0


@pytest.mark.parametrize(
    "outputs",
    [
        [text.upper() if row % 5 == 0 else text for row, text in enumerate(WRITTEN)],
        ["the the the the the the"] * 40,
        ["zqx vbn 123 plk"] * 40,
        ["42"] * 40,
    ],
    ids=["a few rows", "one word", "noise", "digits"],
)
def test_a_bad_recognizer_is_scored(outputs):
    assert fb.wer(outputs, WRITTEN).score > 10


def test_other_metrics_do_not_mind():
    assert fb.bleu([text.lower() for text in WRITTEN], WRITTEN).score < 100


def test_spaces_beside_an_unspaced_script_are_not_counted():
    sides = ["今天天气好"], ["今天 天气 好"]
    with pytest.warns(Note, match="does not count them"):
        assert fb.cer(*sides).score == 0
    assert round(fb.cer(*sides, as_is=True).score, 2) == 28.57


@pytest.mark.skipif("FASTBLEU_EARNINGS21" not in os.environ, reason="set FASTBLEU_EARNINGS21")
@pytest.mark.filterwarnings("ignore:.*which is scored as text")
def test_a_real_recognizer():
    folder = Path(os.environ["FASTBLEU_EARNINGS21"])
    ours, theirs = ((folder / name).read_text().splitlines() for name in ("hyp.txt", "ref.txt"))
    assert fb.wer(ours, theirs).score < 40
    with pytest.raises(fb.InputError, match="upper case"):
        fb.wer([text.upper() for text in ours], theirs)


def test_a_small_later_batch_in_another_style_does_not_stop_an_accumulator():
    total, loud = fb.Accumulator(fb.WER()).update(WRITTEN, WRITTEN), list(map(str.upper, WRITTEN))
    total.update(loud[:1], WRITTEN[:1])
    with pytest.warns(fb.InputWarning, match="upper case"):
        total.update(loud[:10], WRITTEN[:10])
    with pytest.raises(fb.InputError, match="upper case"):
        total.update(loud * 2, WRITTEN * 2)
    assert total.segments == 51


def test_a_few_rows_that_lack_a_mark_among_other_errors_are_scored():
    heard = [f"Well it's {text}." for text in english(40, changed=2)]
    heard = [text.rstrip(".") for text in heard]
    assert fb.wer(heard[:2], WRITTEN[:2]).score > 0
    with pytest.warns(fb.InputWarning, match="no punctuation"):
        fb.wer(heard[:5], WRITTEN[:5])
    total = fb.Accumulator(fb.WER())
    for row in range(31):
        with warnings.catch_warnings(action="ignore"):
            total.update(heard[row : row + 1], WRITTEN[row : row + 1])
    with pytest.raises(fb.InputError, match="no punctuation"):
        total.update(heard[31:32], WRITTEN[31:32])


@pytest.mark.parametrize("written", ["Hello, world.", "The cat sat on the mat."])
def test_case_and_punctuation_count_together(written):
    with pytest.raises(fb.InputError, match=r"lower case.*no punctuation"):
        fb.wer([re.sub("[.,]", "", written.lower())], [written])


@pytest.mark.parametrize("case", [str.upper, str.lower, str.title])
@pytest.mark.parametrize(("setting", "left"), [("lowercase", "punctuation"), ("no_punct", "case")])
def test_a_setting_for_one_difference_does_not_hide_the_other(case, setting, left):
    heard = [case(STYLES["no punctuation"](text)) for text in WRITTEN]
    if (case, left) != (str.title, "case"):
        with pytest.raises(fb.InputError, match=f"{left}, but"):
            fb.wer(heard, WRITTEN, **{setting: True})
    assert fb.wer(heard, WRITTEN, lowercase=True, no_punct=True).score == 0


@on_every_route
@pytest.mark.parametrize("group", ["{ um / uh / @ }", "{all right/alright}", "{ a / @ }"])
@pytest.mark.parametrize("clean", [(), "speech"])
def test_alternatives_that_no_reader_took_are_refused(route, group, clean, tmp_path):
    heard = english(20)
    said = [text if row % 4 else f"{group} {text}" for row, text in enumerate(heard)]
    with pytest.raises(fb.InputError, match=r"alternatives, such as '\{.*\.trn"):
        ROUTES[route](heard, said, fb.WER(clean=clean), tmp_path)
    assert fb.wer(heard, said, as_is=True).deletions >= 10


@pytest.mark.parametrize(
    "text",
    [
        r"\frac { ab / cd } { 2 }",
        "x ^ { 1 / 2 }",
        "{ a / b }",
        "fn half(x) { sum / two }",
        "{ 3 / 4 }",
    ],
)
def test_formulas_and_programs_are_no_alternatives(text):
    assert fb.cer([re.sub("[{}]", "", text)] * 8, [text] * 8).score > 0


def test_braces_on_both_sides_are_text():
    assert fb.wer(["let { total / count }"] * 8, ["let { total / count }"] * 8).score == 0
