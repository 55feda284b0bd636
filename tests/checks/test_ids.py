"""Ids that open the strings of both sides are refused, and words that resemble ids are not."""

import pytest

import fastbleu as fb
from tests.support.routes import english

SAID, HEARD = english(20), english(20, changed=2)


def opening_with(pattern):
    return (
        [f"{pattern.format(row)} {text}" for row, text in enumerate(side, 1)]
        for side in (HEARD, SAID)
    )


@pytest.mark.parametrize(
    "pattern",
    ["spk0-{:04}", "utt{}", "1272-128104-{:04}", "BAC009S0764W01{:02}", "cv_en_19{:02}", "{}.wav"],
)
@pytest.mark.parametrize("metric", [fb.WER(), fb.WER(clean="speech"), fb.BLEU()])
def test_ids_in_strings_are_refused(pattern, metric):
    sides = list(opening_with(pattern))
    with pytest.raises(fb.InputError, match=r"fb\.score_files.*table_format='keyed'"):
        fb.score(*sides, [metric])
    with pytest.raises(fb.InputError, match="segment's id"):
        fb.Accumulator(metric).update(*sides)
    assert fb.wer(*sides, as_is=True).hits == fb.wer(HEARD, SAID).hits + len(SAID)


@pytest.mark.parametrize(
    "pattern",
    ["{}", "{}.", "{:03}", "2024-01-{:02}", "{:02}-Jan-2024", "RTX40{:02}", "i7-127{:02}K", "utt1"],
)
def test_numbers_dates_and_products_are_words(pattern):
    assert fb.wer(*opening_with(pattern)).hits == fb.wer(HEARD, SAID).hits + len(SAID)


def test_an_id_may_be_the_whole_answer():
    ids = [f"img_{row:04}" for row in range(20)]
    assert fb.wer(ids, ids).score == 0


@pytest.mark.parametrize("name", [[], ["sweep"], ["explain"]])
def test_files_that_are_said_to_be_plain_stay_so(command, write_lines, name):
    heard, said = map(write_lines, ("heard", "said"), opening_with("utt{}"))
    status, _, err = command(*name, said, "-i", heard, "-m", "wer", "--table-format", "lines")
    assert (status, err) == (0, "")
