"""One of everything that users can store, and what they would do with it afterwards.

`python -m tests.stored.samples` writes the samples that the newest folder lacks: each object as
a pickle, or in its own format, beside a JSON file of what using it gave. A release closes its
folder, and no file is ever replaced, since those stand for what users already have. Change a use
or a text below, and the recorded values no longer apply, so only add.
"""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pyarrow as pa

import fastbleu as fb
from fastbleu.compat import sacrebleu
from fastbleu.compat.sacrebleu.significance import PairedTest

FOLDER = Path(__file__).parent
NEWEST = FOLDER / "format-3"

FIRST = ["The café opens at nine.", "It rained all day, so we read.", "кот спит на тёплом окне"]
SECOND = ["The café is open from nine.", None, "кот дремлет на окне"]
OLD = ["The café opens at ten.", "It rained, so we read all day.", "кот спит на окне"]
NEW = ["the café opens at nine.", "It rained all day and we read.", "пёс спит на тёплом окне"]
SYSTEMS = {"old": OLD, "new": NEW}
BOTH = list(zip(FIRST, SECOND, strict=True))
IDS = np.array([[2, 5, 6, 7, 8, 9, 2], [2, 5, 6, 9, 8, 2, 0]], np.int32)
LOGPROBS = [[None, -0.5, -2.0], [-1.25], [-0.75, -3.0]]

METRICS = {
    "bleu": fb.BLEU(),
    "bleu-options": fb.BLEU(
        tokenize="intl",
        lowercase=True,
        normalize="NFC",
        weights=(0.5, 0.3, 0.2),
        smooth="floor",
        smooth_value=0.2,
        effective_order=True,
        ref_length="shortest",
    ),
    "bleu-coco": fb.BLEU(variant="coco", tokenize="13a"),
    "bleu-ptb": fb.BLEU(variant="coco"),
    "rouge-coco": fb.ROUGE(variant="coco"),
    "cider": fb.CIDEr(corpus=[*BOTH, *NEW]),
    "meteor": fb.METEOR(synonyms=False),
    "chrf": fb.ChrF(word_order=2, beta=1, whitespace=True, eps_smoothing=True),
    "overlap": fb.Overlap(order=2, beta=0.5),
    "perplexity": fb.Perplexity(),
    "ter": fb.TER(normalized=True, case_sensitive=True),
    "rouge": fb.ROUGE(variant="Lsum", stem=True, tokenize="unicode", sentence_break=","),
    "wer": fb.WER(lowercase=True),
    "cer": fb.CER(no_punct=True),
    "wer-cleaned": fb.WER(clean=["tags", "speech"], merge_compounds=True, skip_empty=True),
    "em": fb.ExactMatch(extract=r"^\w+"),
    "f1": fb.TokenF1(raw=True, as_is=True),
    "anls": fb.ANLS(threshold=0.75),
}


def fed(total):
    if isinstance(total.metric, fb.Perplexity):
        return total.update(LOGPROBS, texts=OLD)
    return total.update(OLD, BOTH)


def corpus(result):
    return [result.score, result.segments, result.signature, repr(result)]


def whole(result):
    return [corpus(result), result.sentence_scores.tolist(), result.statistics.tolist()]


def report(table):
    return [table.records(), table.signatures]


def rows(tokens):
    return [part.tolist() for part in tokens.to_padded()]


def samples_of(name, metric):
    def total(**options):
        return fed(fb.Accumulator(metric, **options))

    def resume(state):
        return corpus(fb.Accumulator.from_state(metric, state + total().state()).result())

    return {
        f"settings-{name}": (lambda: metric, lambda it: corpus(fed(fb.Accumulator(it)).result())),
        f"result-{name}": (lambda: total(keep_sentences=True).result(), whole),
        f"accumulator-{name}": (total, lambda it: corpus(fed(it).merge(total()).result())),
        f"state-{name}": (lambda: total().state(), resume),
    }


def padded():
    return fb.padded(IDS, pad_id=0, eos_id=2, skip=1)


def encoded_again(tokens):
    offered = tokens.vocabulary.encode(NEW, lowercase=True)
    return [rows(tokens), rows(offered), whole(fb.bleu(offered, tokens))]


def model_scores(model, texts):
    result = model.perplexity(texts)
    return [whole(result), result.unknown_words, result.score_without_unknown]


def outside():
    return fb.Scores("COMET", {"old": [0.5, -1.25, 0.75], "new": [0.6, 0.1, 0.9]})


def comparison():
    return fb.compare(SYSTEMS, BOTH, fb.ChrF(), test="bootstrap", resamples=50, confidence=True)


def compared(it):
    return [
        report(it),
        it.interval("new"),
        report(it.changes("old", "new", by="sentence")),
        whole(it["old"]),
    ]


def adapter_scores(metric):
    return [metric.corpus_score(NEW, None).format(6), str(metric.get_signature())]


def adapter_test():
    return PairedTest(list(SYSTEMS.items()), {"BLEU": sacrebleu.BLEU()}, [FIRST], n_samples=50)


def adapter_table(outcome):
    signatures, table = outcome
    return [str(signatures["BLEU"]), table["System"], [vars(row) for row in table["BLEU"]]]


# For each name: how to make the object, and how to use it.
SAMPLES = {
    **{key: pair for item in METRICS.items() for key, pair in samples_of(*item).items()},
    "accumulator-empty": (lambda: fb.Accumulator(fb.BLEU()), lambda it: corpus(fed(it).result())),
    "accumulator-sentences": (
        lambda: fed(fed(fb.Accumulator(fb.BLEU(), keep_sentences=True, workers=1))),
        lambda it: whole(fed(it).result()),
    ),
    "state-ids": (
        lambda: fb.Accumulator(fb.BLEU()).update(padded(), padded()[::-1]).state(),
        lambda it: corpus(fb.Accumulator.from_state(fb.BLEU(), it).result()),
    ),
    "vocabulary": (
        lambda: fb.Vocabulary().encode(FIRST).vocabulary,
        lambda it: [rows(it.encode(NEW)), it.words],
    ),
    "tokens": (lambda: fb.Vocabulary().encode(FIRST, lowercase=True), encoded_again),
    "padded": (padded, lambda it: whole(fb.bleu(it, padded()[::-1]))),
    "padded-grid": (
        lambda: fb.padded(np.stack([IDS[::-1], IDS * [[0], [1]]], axis=1), pad_id=0),
        lambda it: whole(fb.bleu(padded(), it)),
    ),
    "references": (
        lambda: fb.References.from_streams([FIRST, SECOND]),
        lambda it: whole(fb.bleu(NEW, it)),
    ),
    "references-arrow": (
        lambda: fb.References.from_streams([pa.array(FIRST), OLD]),
        lambda it: whole(fb.bleu(NEW, it)),
    ),
    "model-unfitted": (
        lambda: fb.NGramModel(order=1),
        lambda it: model_scores(it.fit(FIRST), NEW),
    ),
    "model-words": (
        lambda: fb.NGramModel(order=3, smooth="kneser-ney", lowercase=True).fit(FIRST + OLD),
        lambda it: model_scores(it, OLD[::-1]),
    ),
    "model-ids": (lambda: fb.NGramModel().fit(padded()), lambda it: model_scores(it, [[5, 6, 4]])),
    "result-model": (
        lambda: fb.NGramModel().fit(FIRST).perplexity(NEW),
        lambda it: [whole(it), it.unknown_words, it.score_without_unknown],
    ),
    "result-mbr": (
        lambda: fb.mbr([[OLD[0], NEW[0], FIRST[0]], [OLD[1]]], fb.ChrF()),
        lambda it: [it.indices.tolist(), [pool.tolist() for pool in it.utilities]],
    ),
    "result-self-bleu": (
        lambda: fb.self_bleu(OLD + NEW),
        lambda it: [it.score, it.signature, it.sentence_scores.tolist(), it.statistics.tolist()],
    ),
    "sweep": (
        lambda: fb.sweep(
            SYSTEMS, BOTH, [fb.BLEU(), fb.ChrF()], baseline="old", confidence=True, trials=50
        ),
        lambda it: [report(it), it.best, [whole(result) for result in it["new"]]],
    ),
    "padded-unknown": (
        lambda: fb.padded(IDS, pad_id=0, unk_id=6),
        lambda it: whole(fb.bleu(it, it)),
    ),
    "model-backoff": (
        lambda: fb.BackoffModel.estimate(FIRST + OLD, 3, discount_fallback=True, tokenize="13a"),
        lambda it: model_scores(it, NEW),
    ),
    "arpa": (
        lambda: fb.BackoffModel.estimate(OLD, 2, discount_fallback=True, lowercase=True),
        lambda it: [round(score, 2) for score in it.perplexity(NEW).sentence_scores.tolist()],
    ),
    "result-backoff": (
        lambda: fb.BackoffModel.estimate(FIRST, 2, discount_fallback=True).perplexity(NEW),
        lambda it: [whole(it), it.sentence_log10.tolist(), it.sentence_unknown_words.tolist()],
    ),
    "scores": (outside, lambda it: report(fb.sweep(SYSTEMS, BOTH, [it]))),
    "sweep-groups": (
        lambda: fb.sweep(
            SYSTEMS,
            BOTH,
            [fb.TER(), outside()],
            groups=["a", None, "a"],
            ranks=True,
            lengths=True,
            trials=50,
        ),
        lambda it: [report(it), report(it.groups["a"])],
    ),
    "sweep-sets": (
        lambda: fb.sweep_sets({"one": (SYSTEMS, BOTH), "two": ({"new": NEW}, FIRST)}),
        lambda it: [it.records(), report(it.sets["one"])],
    ),
    "sacrebleu-ter": (lambda: sacrebleu.TER(True, references=[FIRST, SECOND]), adapter_scores),
    "result-meteor-synonyms": (lambda: fb.meteor(OLD, BOTH), whole),
    "settings-cider-ids": (
        lambda: fb.CIDEr(corpus=[[5, 6, 7], [5, 6, 9], [4]]),
        lambda it: whole(fb.score(padded(), padded()[::-1], [it])[0]),
    ),
    "comparison": (comparison, compared),
    "changes": (
        lambda: comparison().changes("old", "new", by="sentence"),
        lambda it: [report(it), it.gains],
    ),
    "sacrebleu-bleu": (lambda: sacrebleu.BLEU(references=[FIRST, SECOND]), adapter_scores),
    "sacrebleu-chrf": (lambda: sacrebleu.CHRF(word_order=2, references=[FIRST]), adapter_scores),
    "sacrebleu-scores": (
        lambda: [sacrebleu.corpus_bleu(NEW, [FIRST]), sacrebleu.corpus_chrf(NEW, [FIRST])],
        lambda it: [[score.score, score.format(4)] for score in it],
    ),
    "sacrebleu-paired-test": (adapter_test, lambda it: adapter_table(it())),
    "sacrebleu-paired-results": (lambda: adapter_test()(), adapter_table),
}


def observed(name, stored):
    """What using the object gives, as JSON, less the release in each signature."""
    text = json.dumps(SAMPLES[name][1](stored), ensure_ascii=False)
    return re.sub(r"version:fastbleu-[\w.+]+", "version:fastbleu", text)


def write_missing():
    NEWEST.mkdir(exist_ok=True)
    for name, (make, _) in SAMPLES.items():
        if (NEWEST / f"{name}.json").exists():
            continue
        made = make()
        if isinstance(made, np.ndarray):
            np.save(NEWEST / f"{name}.npy", made)
        elif name == "arpa":
            made.save(NEWEST / "arpa.arpa")
        else:
            (NEWEST / f"{name}.pickle").write_bytes(pickle.dumps(made, protocol=4))
        # From the object that was never stored, so that a field lost on the way shows.
        (NEWEST / f"{name}.json").write_bytes(f"{observed(name, made)}\n".encode())


if __name__ == "__main__":
    write_missing()
