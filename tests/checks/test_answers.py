"""Wrong option letters and numbers that SQuAD's cleaning would count as right."""

import pytest

import fastbleu as fb

pytestmark = pytest.mark.filterwarnings("ignore:.*empty:fastbleu.InputWarning")

OTHERS = ["B", "7", "C", "12", "D", "40", "9"]
COLLISIONS = [("", "A"), ("the", "(A)"), ("5", "-5"), ("-5", "5"), ("314", "3.14")]
COLLISIONS += [("12", "1/2"), (".5", "5"), ("1.5", "15"), ("$5", "-$5")]


@pytest.mark.parametrize("metric", [fb.ExactMatch, fb.TokenF1])
@pytest.mark.parametrize(("hypothesis", "reference"), COLLISIONS)
def test_a_collision_is_refused(metric, hypothesis, reference):
    sides = [*OTHERS, hypothesis], [*OTHERS, reference]
    with pytest.raises(fb.InputError, match=r"segment 8: .*raw=True"):
        fb.score(*sides, [metric()])
    assert fb.score(*sides, [metric(raw=True)])[0].score == 87.5
    assert fb.score(*sides, [metric(as_is=True)])[0].score == 100
    assert fb.score(*(side[1:] for side in sides), [metric()])[0].score == 100
    words = list(map("word{}".format, range(9)))
    assert fb.score([*words, hypothesis], [*words, reference], [metric()])[0].score == 100


@pytest.mark.parametrize(
    ("hypothesis", "references", "score"),
    [
        *((text, ["A"], 100) for text in ("a", "(A)", "A.", "**A**")),
        *((text, ["1000"], 100) for text in ("1,000", "$1000", "1000.", "- 1000", "+1000")),
        ("3,14", ["3.14"], 100),
        ("5", ["-5", "5"], 100),
        ("", [], 100),
        ("", ["A", "Paris"], 87.5),
        ("", ["B"], 87.5),
        ("I refuse", ["A"], 87.5),
    ],
)
def test_without_a_collision_nothing_is_said(hypothesis, references, score):
    assert fb.exact_match([*OTHERS, hypothesis], [*OTHERS, references]).score == score


def test_a_collision_only_warns_in_a_reward():
    with pytest.warns(fb.InputWarning, match="raw=True"):
        fb.score_candidates([["5"]] * 8, ["-5"] * 8, fb.ExactMatch())


def test_the_command_checks_what_is_extracted(command, write_lines):
    files = write_lines("gold.txt", "ABCD" * 2), "-i", write_lines("out.txt", ["I refuse"] * 8)
    flags = *files, "-m", "em", "--extract", "is ([A-D])", "-b"
    status, _, error = command(*flags)
    assert status == 1
    assert "--em-raw" in error
    assert command(*flags, "--em-raw")[1] == "0.0\n"
