"""`fastbleu explain`, whose listed n-grams must add up to the engine's counts."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu.analysis.explanation import MAX_EXPLAINED_TOKENS, explain
from fastbleu.reports.colour import plain
from fastbleu.reports.explanation import explanation_text
from tests.support import generated
from tests.support.terminal import on_terminal

HAVANA = "Half as my heart is in Obama ooh na", "Half of my heart is in Havana ooh na na"

texts = st.one_of(
    generated.odd_strings, st.lists(st.sampled_from("abA"), max_size=12).map(" ".join)
)


@pytest.fixture
def shown(command):
    """The explanation, with each run of spaces made one."""

    def run(*arguments):
        status, output, errors = command("explain", *arguments)
        assert status == 0, errors
        return re.sub(" +", " ", output)

    return run


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@settings(max_examples=150)
@given(
    texts,
    st.lists(texts, min_size=1, max_size=3),
    st.sampled_from(
        [
            fb.BLEU(),
            fb.BLEU(lowercase=True, tokenize="zh", smooth="none"),
            fb.BLEU(tokenize="char", max_order=6, smooth="add-k", ref_length="shortest"),
            fb.BLEU(weights=[0, 1], effective_order=False),
            fb.BLEU(variant="evaluate"),
            fb.BLEU(variant="coco"),
        ]
    ),
)
def test_the_listed_ngrams_add_up_to_the_engines_counts(hypothesis, references, metric):
    (result,) = fb.score([hypothesis], [references], [replace(metric, as_is=True)])
    explanation = explain(hypothesis, references, result.metric, fb.Overlap())
    assert [sum(n.matches for n in order) for order in explanation.ngrams] == result.matches
    assert [sum(n.occurrences for n in order) for order in explanation.ngrams] == result.totals
    assert len(explanation.hypothesis) == result.hypothesis_length
    assert result.reference_length in map(len, explanation.references)
    text = explanation_text(explanation, plain)
    assert re.search(rf"^  BLEU +{result.sentence_scores[0]:.2f} ", text, re.MULTILINE)


def test_a_worked_example(shown):
    output = shown(*HAVANA)
    for expected in [
        "1-grams: 7 of 9 match, precision 77.78\n",
        " unmatched [as] [Obama]\n",
        "2-grams: 4 of 8 match",
        "3-grams: 2 of 7 match",
        "4-grams: 1 of 6 match, precision 16.67\n matched [my heart is in]\n",
        " brevity penalty 0.8948 = exp(1 - 10/9)\n",
        " BLEU 33.01 0.8948 x the geometric mean of 77.78, 50.00, 28.57, 16.67\n",
        " precision 77.78 7 of the hypothesis's 9 words\n",
        " recall 70.00 7 of the reference's 10 words\n",
        " F1 73.68 ",
    ]:
        assert expected in output


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["the the the", "the cat the", "the"], "clipped [the] x3 (counted x2)"),
        (["a b c", "a b c d", "a b"], "2 tokens, the closest of 4, 2 (the shorter wins a tie)"),
        (["a b c", "a b c", "a", "--ref-length", "shortest"], "1 token, the shortest of 3, 1\n"),
        (["a x b", "a y b"], "0 of 2 match, precision 0.00, smoothed to 25.00"),
        (["a x b", "a y b", "-s", "none"], "BLEU 0.00 the 2-gram precision is 0"),
        (["a b", "a b"], "BLEU 100.00 1.0000 x the geometric mean of 100.00, 100.00\n"),
        (["a b", "a b", "--no-effective-order"], "BLEU 0.00 the 3-gram precision is 0"),
        (["a b", "a b"], "3-grams: the hypothesis is too short to have any"),
        (["", "a"], "brevity penalty 0.0000, as the hypothesis is empty"),
        (["a", "b"], "BLEU 0.00 no token matches"),
        (["Hi, You!", "x", "-lc"], "hypothesis hi , you !"),
        (["a b c", "a b", "--overlap-order", "2"], "1 of the hypothesis's 2 2-grams"),
        (["--", "-a", "-b"], "hypothesis -a"),
        (["a\x1b", "a\x1b"], "matched [a\\x1b]"),
    ],
)
def test_each_cause_is_spelled_out(shown, arguments, expected):
    assert expected in shown(*arguments)


def test_a_line_of_files_or_a_row_of_a_table(shown, write_lines, small_chunks):
    references = generated.sentences(40)
    hypotheses, others = generated.edited(references), generated.edited(references, seed=2)
    hyp, *refs = map(write_lines, "hrs", (hypotheses, references, others))
    rows = [{"h": h, "r": r} for h, *r in zip(hypotheses, references, others, strict=True)]
    table = write_lines("rows.jsonl", map(json.dumps, rows))
    for line in (1, 17, 40):
        expected = shown(rows[line - 1]["h"], *rows[line - 1]["r"])
        assert shown(*refs, "-i", hyp, "--line", line) == expected
        assert shown("-i", table, "--hyp-column", "h", "--ref-column", "r", "-n", line) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("one", "a hypothesis and a reference"),
        ("two two", "--line N"),
        ("two -i two", "--line N"),
        ("two -i two --line 0", "--line"),
        ("two -i two --line 3", "has 2 segments"),
        ("three -i two --line 1", "two has 2 lines, but three has 3"),
        ("huge -i huge --line 1", "past the limit"),
    ],
)
def test_mistakes_are_named(command, write_lines, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"two": "ab", "three": "abc", "huge": ["a " * MAX_EXPLAINED_TOKENS]}.items():
        write_lines(name, lines)
    status, output, errors = command("explain", *arguments.split())
    assert (status, output) == (1, "")
    assert cause in errors


def test_colour_on_a_terminal_and_the_same_text_in_a_pipe(command, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    coloured = on_terminal("explain", *HAVANA)
    assert "\x1b[32mHalf\x1b[0m \x1b[31mas\x1b[0m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == command("explain", *HAVANA)[1]


def test_typed_blank_references_can_be_missing(command):
    missing = command("explain", "a b", "a b c d e", "", " ", "--blank-ref", "missing")
    assert missing == command("explain", "a b", "a b c d e")
    status, _, errors = command("explain", "a b", "", "--blank-ref", "missing")
    assert status == 1
    assert "reference" in errors
