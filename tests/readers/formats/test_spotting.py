"""Files whose format nobody named: read in it if it is unmistakable, and else refused or plain."""

import gzip
import io
import os
import sys
import threading
from pathlib import Path

import pytest

import fastbleu as fb
from fastbleu.readers import Reading
from fastbleu.readers.formats.sources import reference_sources
from tests.support import wmt22
from tests.support.files import HYPOTHESES, REFERENCES, assert_scores, fairseq_log, save, score

pytestmark = pytest.mark.usefixtures("small_chunks", "here")

RIGHT = f"{fb.bleu(HYPOTHESES, REFERENCES).score:.1f}\n"


def segments(lines, metric=None):
    path = save("text.txt", lines)
    return fb.score_files(path, path, [metric or fb.ChrF()])[0].segments


@pytest.mark.parametrize(
    "lines",
    [
        ["1990 was a year", "2001 was another", "12 men came"],
        ["1990-1995 was calm", "1996-2001 was not", "2002-2010 was long"],
        ["A film (1999)", "Another (2004)", "A third (2010)"],
        ["2020-01-01 it rained", "2020-01-02 it snowed", "2020-01-03 it cleared"],
        ["w1 w2 w3", "w4 w5", "w6 w7"],
        ["1 2 3", "2 4 6", "3 6 9"],
        ["1. Mix it", "2. Bake it", "3. Eat it"],
        ["1st place", "2nd place", "3rd place"],
        ["3-1 to them", "2-0 to us", "1-1 again"],
        ["x1 = 3", "x2 = 4", "x3 = 5"],
        ["print(x1)", "print(x2)", "print(x3)"],
        ["\treturn a", "\treturn b"],
        ["A1", "B2", "C3"],
        ["yes", "no", "1", "0"],
        ["Q1 sales rose", "Q1 sales fell", "Q2 sales rose", "Q2 sales fell"],
        ["B52 is a plane"],
        ["T-34 was a tank", "H-1 is a visa", "a ||| b"],
        ["a cat", "a dog", "H-1\t-0.5\tfrom a log"],
        ["a cat", 'write <seg id="1">a dog</seg>', "a bird"],
    ],
    ids=lambda lines: lines[0],
)
def test_plain_text_is_no_format(lines):
    assert segments(lines) == len(lines)


@pytest.mark.parametrize(
    "ids",
    [
        ["u1", "u2"],
        ["17-001", "17-002"],
        ["u1", "last", "u2"],
        ["1089-134686-0000", "61-70968-0001"],
        ["0007", "0012"],
        ["1", "2", "3"],
    ],
    ids=str,
)
@pytest.mark.parametrize("gap", [" ", "\t"])
def test_what_may_be_an_id_is_refused(ids, gap):
    lines = [f"{name}{gap}a b" for name in ids]
    with pytest.raises(fb.InputError, match=r"table_format='keyed'.*table_format='lines'.*as_is"):
        segments(lines)
    assert segments(lines, fb.ChrF(as_is=True)) == len(ids)


def test_formulas_in_brackets_are_not_dropped():
    with pytest.raises(fb.InputError, match="trn"):
        segments(["water (H2O)", "ozone (O3)", "methane (CH4)"])


def test_ids_in_the_text_of_a_model_are_refused(command):
    text = save("text", ["utt-1 a cat sat", "utt-2 a dog sat"])
    for job in ["perplexity", text, "--train", text], ["train-lm", text, "-o", "lm.arpa"]:
        status, _, err = command(*job)
        assert (status, "keyed" in err) == (1, True)


@wmt22.needed
def test_no_false_alarm_on_real_text():
    paths = list(wmt22.FOLDER.glob("txt/*/*"))
    assert paths
    for path in paths:
        source = reference_sources([path], Reading())[0]
        assert source.format.is_plain, path
        assert not source.findings, path


def test_a_log_needs_no_flag_from_any_origin(command, monkeypatch):
    log = "\n".join(fairseq_log()).encode()
    references = save("ref.txt", REFERENCES)
    assert command("-b", "-i", save("gen.log", log))[1] == RIGHT
    assert command(references, "-b", "-i", save("gen.gz", gzip.compress(log)))[1] == RIGHT
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log)))
    assert command(references, "-b")[1] == RIGHT
    status, _, err = command("sweep", references, "-i", "gen.log", "gen.gz")
    assert (status, err.count("read in the format fairseq")) == (0, 1)


def test_a_named_pipe_cannot_be_looked_into_first():
    os.mkfifo("pipe")
    log = "\n".join(fairseq_log(range(3)))
    threading.Thread(target=Path("pipe").write_text, args=[log], daemon=True).start()
    with pytest.raises(fb.InputError, match="hyp_format='fairseq'"):
        score("pipe", save("ref.txt", REFERENCES))


def test_a_suffix_chooses_its_format_unless_text_is_taken_as_it_is():
    sides = [[f"{text} (u{i})" for i, text in enumerate(side)] for side in (HYPOTHESES, REFERENCES)]
    files = save("hyp.TRN", sides[0][::-1]), save("ref.trn", sides[1])
    assert_scores(score(*files))
    save(files[0], sides[0])
    with pytest.warns(fb.InputWarning, match="scored as plain text.*_format='trn'"):
        (literal,) = fb.score_files(*files, [fb.BLEU(as_is=True)])
    assert literal.score == fb.bleu(*sides, as_is=True).score
    assert score(*files, table_format="lines").score == literal.score
