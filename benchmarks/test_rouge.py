"""ROUGE, against rouge-score and its rewrites in Rust."""

import fast_rouge
import numpy as np
import pytest
import rouge_score_rs
from rouge_score.rouge_scorer import RougeScorer

import fastbleu as fb
from benchmarks import workload
from fastbleu.compat.rouge_score import rouge_scorer as adapter
from fastbleu.compat.rouge_score.tokenizers import _stem

VARIANTS = [1, 2, "L", "Lsum"]
TYPES = [f"rouge{variant}" for variant in VARIANTS]
FIELDS = "precision", "recall", "fmeasure"


class Contest:
    """Our call on all the pairs, and peers that must give the same numbers on the first of them."""

    def __init__(self, race, hypotheses, references, variants, stem):
        self.race, self.sides = race, (hypotheses, references)
        self.types = [f"rouge{variant}" for variant in variants]
        # The peers know only ASCII letters, and end a sentence only at a line's end.
        settings = {"stem": stem, "tokenize": "ascii", "split_sentences": False}
        self.metrics = [fb.ROUGE(variant=variant, **settings) for variant in variants]
        self.expected = np.transpose(self.ours(), (2, 0, 1))

    def ours(self):
        return [
            (one.sentence_precisions, one.sentence_recalls, one.sentence_scores)
            for one in fb.score(*self.sides, self.metrics)
        ]

    def from_dicts(self, scores):
        return [[segment[name] for name in self.types] for segment in scores]

    def from_columns(self, scores):
        columns = [[getattr(scores, f"{name}_{field}") for field in FIELDS] for name in self.types]
        return np.transpose(columns, (2, 0, 1))

    def peer(self, name, score_all, sample, target=None, table=from_dicts):
        """`table` turns what `score_all` returns into `[N, types, 3]`, and is not timed."""
        count = workload.scaled(sample)
        hypotheses, references = (side[:count] for side in self.sides)
        return self.race.peer(
            name,
            lambda: score_all(references, hypotheses),
            lambda scores: np.array_equal(
                100 * np.array(table(self, scores), float), self.expected[:count]
            ),
            count / len(self.sides[0]),
            target,
        )

    def standard_peers(self, in_python, in_rust, targets=(None, None)):
        stem = self.metrics[0].stem
        python = RougeScorer(self.types, use_stemmer=stem)
        rust = rouge_score_rs.RougeScorer(self.types, use_stemmer=stem)
        return [
            self.peer(
                "rouge-score", lambda *sides: [*map(python.score, *sides)], in_python, targets[0]
            ),
            self.peer("rouge-score-rs", rust.score_batch, in_rust, targets[1]),
        ]

    def run(self, title, peers):
        self.race(title, self.ours, reads=self.sides, peers=peers)


def test_rouge_without_stems(race):
    sides = workload.pairs(workload.scaled(200_000))
    contest = Contest(race, *sides, VARIANTS[:3], stem=False)
    fastest = contest.peer(
        "rouge-rust", fast_rouge.score_batch_flat, 200_000, 6, Contest.from_columns
    )
    title = f"ROUGE-1, 2 and L, {len(sides[0]):,} pairs"
    contest.run(title, [*contest.standard_peers(4000, 40_000), fastest])


def test_rouge_of_sentences(race):
    sides = workload.pairs(workload.scaled(200_000))
    contest = Contest(race, *sides, VARIANTS, stem=True)
    title = f"ROUGE-1, 2, L and Lsum with stems, {len(sides[0]):,} pairs"
    contest.run(title, contest.standard_peers(500, 40_000, targets=(700, 4)))


def test_rouge_of_summaries(race):
    sides = [
        ["\n".join(lines[row : row + 4]) for row in range(0, len(lines), 4)]
        for lines in workload.pairs(4 * workload.scaled(50_000))
    ]
    contest = Contest(race, *sides, VARIANTS, stem=True)
    title = f"ROUGE-1, 2, L and Lsum with stems, {len(sides[0]):,} summaries of 4 lines"
    contest.run(title, contest.standard_peers(60, 10_000, targets=(None, 4)))


@pytest.mark.parametrize(("stem", "target"), [(True, 10), (False, None)])
def test_the_adapter_in_a_loop(race, stem, target):
    hypotheses, references = workload.pairs(workload.scaled(5_000))
    count = len(hypotheses) // 10

    def loop(kind, calls):
        return list(map(kind(TYPES, use_stemmer=stem).score, references[:calls], hypotheses))

    def ours():
        _stem.cache_clear()  # it would otherwise remember the stems from the round before
        return loop(adapter.RougeScorer, len(hypotheses))

    race(
        f"compat.rouge_score in a loop, {len(hypotheses):,} calls{' with stems' * stem}",
        ours,
        reads=[hypotheses, references],
        peers=[
            race.peer(
                "rouge-score",
                lambda: loop(RougeScorer, count),
                ours()[:count].__eq__,
                count / len(hypotheses),
                target,
            )
        ],
    )
