"""BLEU, chrF and word overlap in memory: the main workload, and those that might be cliffs."""

import functools
import re

import bleuscore
import numba
import numpy as np
import pytest
import sacrebleu
from nltk.translate import bleu_score
from rouge_score.rouge_scorer import RougeScorer

import fastbleu as fb
from benchmarks import workload
from benchmarks.corpora import chinese, four_references, paragraphs, russian
from benchmarks.measures import close, extra_megabytes, gil_share, mojo_peers, sacrebleu_peer

MILLION = workload.scaled(1_000_000)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:nltk")


def test_bleu_of_strings(race):
    hypotheses, references = workload.pairs(MILLION)
    count = workload.scaled(50_000)
    sliced = hypotheses[:count], [[text] for text in references[:count]]
    expected = fb.bleu(*sliced)

    def ours(workers=None):
        return fb.bleu(hypotheses, references, workers=workers).score

    with mojo_peers(race, "bleu", hypotheses, references, 20_000) as mojo:
        race(
            "BLEU, 1M pairs of strings",
            ours,
            reads=[hypotheses, references],
            peers=[
                sacrebleu_peer(
                    race, fb.BLEU(), sacrebleu.BLEU, hypotheses, [references], 20_000, 200
                ),
                race.peer(
                    "bleuscore",
                    lambda: bleuscore.compute(sliced[1], sliced[0], max_order=4, smooth=False),
                    lambda result: close(100 * result["bleu"], expected.score),
                    count / MILLION,
                    25,
                ),
                *mojo,
                race.peer("one worker", lambda: ours(1), ours().__eq__),
            ],
            extra_megabytes=extra_megabytes(ours),
            gil_share=gil_share(lambda: ours(1)),
        )


def nltk_peers(race, hypotheses, references, ours, share, targets):
    """NLTK's two functions on lists of ids; `ours` is fastbleu's result for the same rows."""
    groups = [[row] for row in references]
    smooth = bleu_score.SmoothingFunction().method3
    # NLTK counts one n-gram for a hypothesis that has none, so its totals are at least 1.
    floored = ours.statistics.copy()
    floored[:, 6:] = np.maximum(floored[:, 6:], 1)
    expected = fb.BLEU().from_statistics(floored)
    return [
        race.peer(
            "NLTK `sentence_bleu`",
            lambda: [
                bleu_score.sentence_bleu(*pair, smoothing_function=smooth)
                for pair in zip(groups, hypotheses, strict=True)
            ],
            lambda scores: np.allclose(np.multiply(100, scores), expected.sentence_scores, 0, 1e-9),
            share,
            targets[0],
        ),
        race.peer(
            "NLTK `corpus_bleu`",
            lambda: bleu_score.corpus_bleu(groups, hypotheses),
            lambda score: close(100 * score, expected.score),
            share,
            targets[1],
        ),
    ]


@pytest.fixture(scope="module")
def padded_ids():
    """The ids and the lengths of each side."""
    vocabulary = fb.Vocabulary()
    return [vocabulary.encode(side).to_padded() for side in workload.pairs(MILLION)]


def sentence_scores(sides, workers):
    tokens = [fb.padded(ids, lengths=lengths) for ids, lengths in sides]
    return fb.bleu(*tokens, workers=workers).sentence_scores


@numba.njit
def sum_of_tokens(ids, lengths):
    total = 0
    for row in range(len(ids)):
        for column in range(lengths[row]):
            total += ids[row, column]
    return total


def test_padded_ids_against_a_plain_read(race, padded_ids):
    """Rows lie a whole width apart, so even a loop that only adds up tokens waits for memory."""
    expected = [ids.sum(where=ids >= 0, dtype=np.int64) for ids, _ in padded_ids]

    def read():
        return [sum_of_tokens(*side) for side in padded_ids]

    read()  # compiles the loop
    race(
        "BLEU sentence scores, 1M padded pairs, one thread",
        lambda: sentence_scores(padded_ids, 1),
        reads=[ids[ids >= 0] for ids, _ in padded_ids],
        peers=[race.peer("a plain read of the tokens", read, expected.__eq__, target=1 / 2.2)],
    )


def test_bleu_of_padded_ids(race, padded_ids):
    sides, count = padded_ids, workload.scaled(20_000)
    lists = [
        [row[:length].tolist() for row, length in zip(ids[:count], lengths, strict=False)]
        for ids, lengths in sides
    ]

    def ours(workers=None):
        return sentence_scores(sides, workers)

    expected = fb.bleu(*lists)
    assert (ours()[:count] == expected.sentence_scores).all()
    race(
        "BLEU sentence scores, 1M padded pairs",
        ours,
        reads=[ids[ids >= 0] for ids, _ in sides],
        peers=[
            *nltk_peers(race, *lists, expected, count / MILLION, [1000, 1000]),
            race.peer("one worker", lambda: ours(1), functools.partial(np.array_equal, ours())),
        ],
        extra_megabytes=extra_megabytes(ours),
        gil_share=gil_share(lambda: ours(1)),
    )


def test_bleu_of_a_training_batch(race):
    vocabulary, repeats = fb.Vocabulary(), 200
    sides = [
        np.ascontiguousarray(vocabulary.encode(side).to_padded()[0][:, :128], np.int64)
        for side in paragraphs(64, 3, 8)
    ]
    lists = [[row[row >= 0].tolist() for row in ids] for ids in sides]

    def ours():
        for _ in range(repeats):
            scores = fb.bleu(*(fb.padded(ids, pad_id=-1) for ids in sides)).sentence_scores
        return scores

    expected = fb.bleu(*lists)
    assert (ours() == expected.sentence_scores).all()
    race(
        f"BLEU sentence scores, {repeats} training batches of 64 x 128 ids",
        ours,
        reads=[np.tile(ids, repeats) for ids in sides],
        peers=nltk_peers(race, *lists, expected, 1 / repeats, [None, None])[:1],
    )


@pytest.mark.parametrize(
    ("title", "make", "count", "options"),
    [
        ("200,000 Chinese pairs, `zh`", chinese, 200_000, {"tokenize": "zh"}),
        (
            "200,000 Russian pairs, `intl`, lowercased",
            russian,
            200_000,
            {"tokenize": "intl", "lowercase": True},
        ),
        ("20,000 paragraphs of 100 to 500 tokens", paragraphs, 20_000, {}),
        ("200,000 segments with 4 references", four_references, 200_000, {}),
    ],
    ids=["chinese", "russian", "paragraphs", "references"],
)
def test_bleu_off_the_main_workload(race, title, make, count, options):
    hypotheses, *streams = make(workload.scaled(count))
    references = list(zip(*streams, strict=True)) if len(streams) > 1 else streams[0]
    theirs = functools.partial(sacrebleu.BLEU, **options)
    race(
        f"BLEU, {title}",
        lambda: fb.bleu(hypotheses, references, **options).score,
        reads=[hypotheses, *streams],
        peers=[
            sacrebleu_peer(race, fb.BLEU(**options), theirs, hypotheses, streams, count // 40, 100)
        ],
    )


@pytest.mark.parametrize(("word_order", "target"), [(0, 100), (2, None)], ids=["plain", "words"])
def test_chrf(race, word_order, target):
    hypotheses, references = workload.pairs(workload.scaled(200_000))
    ours = fb.ChrF(word_order=word_order)
    theirs = functools.partial(sacrebleu.CHRF, word_order=word_order)
    with mojo_peers(race, "chrf", hypotheses, references, 20_000) as mojo:
        race(
            f"chrF{'+' * word_order}, 200,000 pairs",
            lambda: fb.chrf(hypotheses, references, word_order=word_order).score,
            reads=[hypotheses, references],
            peers=[
                sacrebleu_peer(race, ours, theirs, hypotheses, [references], 6000, target),
                *(mojo if word_order == 0 else []),
            ],
        )


def test_overlap(race):
    hypotheses, references = (
        [re.sub("[^a-z0-9]+", " ", text.lower()) for text in side]
        for side in workload.pairs(workload.scaled(200_000))
    )
    count, scorer = workload.scaled(20_000), RougeScorer(["rouge1"])

    def ours():
        return fb.overlap(hypotheses, references).sentence_scores

    def theirs():
        pairs = zip(references[:count], hypotheses, strict=False)
        return [100 * scorer.score(*pair)["rouge1"].fmeasure for pair in pairs]

    agrees = functools.partial(np.allclose, ours()[:count], rtol=0, atol=1e-9)
    race(
        "Word overlap, 200,000 pairs of ASCII words",
        ours,
        reads=[hypotheses, references],
        peers=[race.peer("rouge-score", theirs, agrees, count / len(hypotheses))],
    )
