"""CIDEr against pycocoevalcap, and METEOR against NLTK."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from nltk.tokenize import NLTKWordTokenizer
from nltk.translate.meteor_score import single_meteor_score
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.cider.cider_scorer import CiderScorer

import fastbleu as fb
from benchmarks import workload
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.sentences import sentence_lines
from tests.support import captions, generated, wmt22

# Punkt would take a download, so NLTK gets our sentence rule's lines, which spares it that work.
NLTK_SCRIPT = """
import sys
from nltk.tokenize import NLTKWordTokenizer
from nltk.translate.meteor_score import single_meteor_score
tokenize = NLTKWordTokenizer().tokenize
sides = [
    [[word for part in line.split("\\t") for word in tokenize(part)] for line in open(path)]
    for path in sys.argv[1:]
]
scores = list(map(single_meteor_score, *sides))
print(f"{100 * sum(scores) / len(scores):.9f}")
"""


def images(count):
    """A hypothesis and five references each: E2E's own texts, drawn again for each segment."""
    if captions.E2E.exists():
        groups = [texts for texts in captions.e2e().values() if len(texts) > 5]
    else:
        texts = generated.sentences(500)
        groups = list(zip(*(generated.edited(texts, seed=seed) for seed in range(8)), strict=True))
    rng = np.random.default_rng(0)
    drawn = [
        [f"Place {row}: {group[index]}" for index in rng.permutation(len(group))[:6]]
        for row in range(count)
        for group in [groups[row % len(groups)]]
    ]
    return [texts[0] for texts in drawn], [texts[1:] for texts in drawn]


def lines_of(texts):
    return [text.split("\n") for text in sentence_lines(Texts.of(texts)).strings()]


@captions.needs_java
def test_cider_from_raw_text(race):
    hypotheses, references = images(workload.scaled(10_000))

    def ours():
        return fb.cider(hypotheses, references).sentence_scores

    def theirs():
        cut = [texts[0] for texts in captions.by_java([[text] for text in hypotheses])]
        return captions.by_coco(Cider(), cut, captions.by_java(references))[1]

    def agrees(scores):
        return np.allclose(100 * scores, ours(), rtol=0, atol=1e-9)

    race(
        f"CIDEr from raw text, {len(hypotheses):,} outputs with 5 references",
        ours,
        reads=[hypotheses, references],
        peers=[race.peer("pycocoevalcap with its tokenizer", theirs, agrees, target=50)],
    )


def test_cider_rewards(race):
    hypotheses, references = images(workload.scaled(2_000, least=400))
    texts = [text for group in references for text in group] + hypotheses
    ids = fb.Vocabulary().encode(texts, tokenize="ptb").to_padded(pad_id=-100)[0]
    corpus = ids[: 5 * len(references)].reshape(len(references), 5, -1)
    samples, gold = ids[-320:].reshape(64, 5, -1), corpus[:64]
    metric = fb.CIDEr(corpus=fb.padded(corpus, pad_id=-100))

    def ours():
        sides = (fb.padded(side, pad_id=-100) for side in (samples, gold))
        return np.ravel(fb.score_candidates(*sides, metric))

    def spelled(rows):
        return [" ".join(map(str, row[row >= 0].tolist())) for row in rows]

    fitted = CiderScorer()
    fitted.crefs = [CiderScorer("", spelled(rows)).crefs[0] for rows in corpus]
    fitted.compute_doc_freq()
    groups = [(spelled(pool), spelled(rows)) for pool, rows in zip(samples, gold, strict=True)]

    class Counted(list):
        """The scorer takes the size of the corpus from the length of its references."""

        def __len__(self):
            return len(corpus)

    def theirs():
        scorer = CiderScorer()
        for pool, rows in groups:
            for sample in pool:
                scorer += (sample, rows)
        scorer.crefs, scorer.document_frequency = Counted(scorer.crefs), fitted.document_frequency
        return np.array(scorer.compute_cider())

    def agrees(scores):
        return np.allclose(100 * scores, ours(), rtol=0, atol=1e-9)

    race(
        "CIDEr rewards with `corpus=`, 64 x 5 rows of ids",
        ours,
        reads=[samples, gold],
        peers=[race.peer("pycocoevalcap's scorer", theirs, agrees, target=50)],
    )


@captions.needs_wordnet
def test_meteor(race):
    hypotheses, references = workload.pairs(workload.scaled(200_000))
    count = workload.scaled(3_000)
    sides = [lines_of(side[:count]) for side in (references, hypotheses)]
    tokenize, wordnet = NLTKWordTokenizer().tokenize, captions.nltk_wordnet()

    def ours():
        return fb.meteor(hypotheses, references).sentence_scores

    def theirs():
        words = (
            [[word for line in text for word in tokenize(line)] for text in side] for side in sides
        )
        return [single_meteor_score(*pair, wordnet=wordnet) for pair in zip(*words, strict=True)]

    def agrees(scores):
        return np.allclose(np.multiply(100, scores), ours()[:count], rtol=0, atol=1e-9)

    race(
        f"METEOR, {len(hypotheses):,} pairs",
        ours,
        reads=[hypotheses, references],
        peers=[race.peer("NLTK", theirs, agrees, count / len(hypotheses), 150)],
    )


@captions.needs_wordnet
def test_meteor_of_one_test_set(race):
    """WMT22 de-en, or without it as many lines of the workload."""
    files = [wmt22.system_file("de-en", "JDExploreAcademy"), *wmt22.reference_files("de-en", "A")]
    sides = list(map(wmt22.lines, files)) if files[0].exists() else workload.pairs(1984)
    files = [workload.write_lines(f"meteor-{at}.txt", side) for at, side in enumerate(sides)]
    split = [
        workload.write_lines(f"meteor-split-{at}.txt", map("\t".join, lines_of(side)))
        for at, side in enumerate(sides)
    ]
    environment = os.environ | {"NLTK_DATA": captions.nltk_data()}

    def printed(*command):
        done = subprocess.run(command, capture_output=True, check=True, text=True, env=environment)
        return done.stdout

    def ours():
        program = Path(sys.executable).with_name("fastbleu")
        return printed(program, files[1], "-i", files[0], "-m", "meteor", "-bw9")

    def theirs():
        return printed(sys.executable, "-c", NLTK_SCRIPT, *reversed(split))

    race(
        "METEOR, one test set of 1,984 lines, whole process",
        ours,
        reads=files,
        peers=[race.peer("a script that calls NLTK", theirs, ours().__eq__, target=5)],
    )
