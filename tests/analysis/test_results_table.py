"""A paper's table: marks, bounds, ranges of ranks, lengths, and why a system wins."""

from itertools import combinations

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.ranking.ranks import rank_ranges
from fastbleu.reports.sheet import FORMATS
from tests.support.generated import edited, sentences

REFERENCES = sentences(80)
RATES = {"good": 0.05, "base": 0.3, "twin": 0.3, "poor": 0.7}
SYSTEMS = {name: edited(REFERENCES, rate, seed) for seed, (name, rate) in enumerate(RATES.items())}


def cells(report):
    """The Markdown table as a dict for each row."""
    lines = report.format("markdown").split("\n\n")[0].replace("\\", "").split("\n")
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    assert len(set(header)) == len(header)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_a_star_means_significance_and_its_sign_means_better_or_worse():
    table = fb.sweep(SYSTEMS, REFERENCES, [fb.BLEU(), fb.TER()], baseline="base", trials=999)
    for label in "BLEU", "TER":
        marks = {
            row["System"]: row[label].lstrip("*").lstrip("0123456789.") for row in cells(table)
        }
        assert marks == {"good": "***+", "base": "", "twin": "", "poor": "*-"}
    assert "*" not in str(fb.sweep(SYSTEMS, REFERENCES))
    comparison = fb.compare(SYSTEMS, REFERENCES, fb.TER(), baseline="base", trials=999)
    good, twin, poor = (row["Difference"] for row in cells(comparison))
    assert (good[0] + good[-2:], "*" in twin, poor[0] + poor[-2:]) == ("-*+", False, "+*-")


@pytest.mark.parametrize(
    ("options", "bound"),
    [
        ({}, "< 0.0001"),
        ({"correction": "holm"}, "< 0.0003"),
        ({"trials": 99}, "< 0.0101"),
        ({"test": "bootstrap"}, "< 0.0010"),
    ],
)
def test_a_p_value_at_the_floor_is_a_bound(options, bound):
    table = fb.sweep(SYSTEMS, REFERENCES, baseline="base", **options)
    shown = {row["System"]: row["BLEU p"] for row in cells(table)}
    exact = {record["system"]: record["BLEU p"] for record in table.records()}
    assert (shown["good"], shown["poor"], shown["twin"]) == (bound, bound, f"{exact['twin']:.4f}")
    assert exact["good"] < float(bound[2:])
    assert ("can show after Holm's correction for 3 pairs" in str(table)) == (
        "correction" in options
    )


@pytest.mark.parametrize("correction", [None, "holm"])
def test_ranges_of_ranks_count_significant_wins_and_losses(correction):
    comparison = fb.compare(SYSTEMS, REFERENCES, fb.WER(), correction=correction)
    expected = {"good": (1, 1), "base": (2, 3), "twin": (2, 3), "poor": (4, 4)}
    assert comparison.ranks() == expected
    table = fb.sweep(SYSTEMS, REFERENCES, [fb.WER(), fb.BLEU()], ranks=True, correction=correction)
    records = table.records()
    assert {r["system"]: (r["best rank"], r["worst rank"]) for r in records} == expected
    assert [(r["rank"], r["cluster"]) for r in records] == [(1, 1), (2, 2), (3, 2), (4, 3)]
    assert [row["Rank"] for row in cells(table)] == ["1", "", "2-3", "2-3", "", "4"]
    lines = table.format("booktabs").split("\n")
    assert [at for at, line in enumerate(lines) if line == r"\midrule"] == [4, 6, 9]
    assert (lines[2], lines[11]) == (r"\toprule", r"\bottomrule")
    assert "rule" not in table.format("latex")


def test_a_cluster_ends_only_where_all_above_beat_all_below():
    significant = set(combinations("abcd", 2)) - {("a", "c")}
    ranges = rank_ranges("abcd", significant)
    assert list(ranges.values()) == [(1, 2, 1), (2, 2, 1), (2, 3, 1), (4, 4, 2)]


def test_ranks_need_all_pairs():
    with pytest.raises(fb.InputError, match="leave baseline out"):
        fb.compare(SYSTEMS, REFERENCES, baseline="base", trials=10).ranks()


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_lengths_are_bleus_ratio_and_the_blank_outputs():
    references = list(zip(REFERENCES, edited(REFERENCES, 0.5, 9), strict=True))
    hypotheses = ["", " \n", "\u3000", *SYSTEMS["poor"][3:]]
    (record,) = fb.sweep({"a": hypotheses}, references, lengths=True).records()
    result = fb.bleu(hypotheses, references)
    assert record["length ratio"] == result.hypothesis_length / result.reference_length
    assert record["empty outputs"] == 3
    table = fb.sweep({"a": [["x"], []]}, [["x", "y"], ["z", "w"]], lengths=True, metrics=fb.WER())
    assert list(cells(table)[0].values())[-2:] == ["0.250", "1"]


@pytest.mark.parametrize("metric", [fb.BLEU(), fb.TER()], ids=["BLEU", "TER"])
def test_changes_by_their_effect_on_the_corpus(metric):
    def score(hypotheses):
        return fb.score(hypotheses, REFERENCES, [metric])[0].score

    old, new = SYSTEMS["base"], SYSTEMS["twin"]
    effects = np.array([score([*old[:at], new[at], *old[at + 1 :]]) for at in range(80)]) - score(
        old
    )
    gains = effects if metric.higher_is_better else -effects
    comparison = fb.compare(SYSTEMS, REFERENCES, metric, trials=1)
    changes = comparison.changes("base", "twin", count=4)
    assert changes.gains == np.argsort(-gains, kind="stable")[:4].tolist()
    assert changes.losses == np.argsort(gains, kind="stable")[:4].tolist()
    assert [r["effect"] for r in changes.records()] == list(effects[changes.gains + changes.losses])
    assert float(cells(changes)[0]["Effect"]) == pytest.approx(effects[changes.gains[0]], abs=1e-4)
    with pytest.raises(fb.InputError, match="by must be one of"):
        comparison.changes("base", "twin", by="length")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("groups", [2, 16])
def test_labels_and_the_names_of_scores_stay_text(kind, groups):
    labels = [f"=<b>\x1b\n\\x{at % groups}" for at in range(80)]
    scores = fb.Scores("=<b>\x1b\\x", dict.fromkeys(SYSTEMS, range(80)), higher_is_better=False)
    text = fb.sweep(SYSTEMS, REFERENCES, scores, groups=labels, ranks=True, trials=9).format(kind)
    assert text.replace("\n", "").isprintable()
    body = [line for line in text.split("\n") if not line.startswith("%")]
    risky = {"csv": ",=", "html": "=<b>", "markdown": "=<b>", "latex": "\\x", "booktabs": "\\x"}
    assert not any(risky.get(kind, "\x1b") in f",{line}" for line in body)


def test_wide_characters_keep_the_columns_in_line():
    table = fb.sweep({"日本語": SYSTEMS["good"], "abcdef": SYSTEMS["poor"]}, REFERENCES)
    first, second = str(table).split("\n")[2:4]
    assert len(first) + 3 == len(second)


def test_a_warning_about_the_tokenizer_blames_no_system():
    references = ["今日は天気がとても良いので散歩に行きました。"] * 5
    with pytest.warns(fb.InputWarning, match="without spaces") as caught:
        fb.sweep(
            {"alpha": references, "beta": references},
            references,
            fb.BLEU(max_order=1, tokenize="13a"),
        )
    assert not [w for w in caught if "alpha" in str(w.message) or "beta" in str(w.message)]


@pytest.mark.parametrize("groups", [None, [0, 1] * 6, range(12)])
def test_outside_scores_within_one_get_two_more_decimals(groups):
    texts = [f"the cat sat on mat {number}" for number in range(12)]
    systems = {"a": texts, "b": texts}
    comet = fb.Scores("COMET", {"a": [0.8412] * 12, "b": [0.8437] * 12})
    judge = fb.Scores("Judge", {"a": [0.5] * 12, "b": [3.25] * 12})
    table = fb.sweep(systems, texts, [fb.BLEU(), comet, judge], groups=groups, confidence=True)
    words = (word.strip("[,]") for word in table.format().split())
    numbers = {word for word in words if word.replace(".", "").isdigit()}
    expected = {"100.00", "0.8412", "0.8437", "0.50", "3.25"}
    assert {number for number in numbers if "." in number} == expected
    assert "+0.0025" in fb.compare(systems, texts, comet).format()


def test_latex_stacks_long_headings_and_leaves_room_for_marks():
    texts = [f"the cat sat on mat {number}" for number in range(12)]
    systems = {"a": texts, "b": [text[4:] for text in texts]}
    table = fb.sweep(systems, texts, groups=["[long] label & more"] * 12, baseline="a")
    _, top, _, header, *_ = table.format("latex").splitlines()
    assert top == r"\begin{tabular}{rlr@{\qquad}r@{\qquad}r}"
    assert r"\shortstack[c]{{[}long{]}\\label \&\\more\\(n=12)}" in header
