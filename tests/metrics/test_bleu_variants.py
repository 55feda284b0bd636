"""evaluate's and COCO's BLEU: other formulas over the same counts."""

import math
import pickle

import pytest
from hypothesis import given, settings
from pycocoevalcap.bleu.bleu import Bleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

import fastbleu as fb
from tests.support import generated, twins

TEXTS = generated.sentences(50)
HYPS = generated.edited(TEXTS)
REFS = list(zip(TEXTS, generated.edited(TEXTS, seed=2), strict=True))

quiet = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-300)


def evaluate_twin(rows, added):
    length, wanted, *counts = map(sum, zip(*rows, strict=True))
    matches, totals = counts[: len(counts) // 2], counts[len(counts) // 2 :]
    if not length or min(matches) + added == 0:
        return 0
    product = math.prod((m + added) / (t + added) for m, t in zip(matches, totals, strict=True))
    return 100 * product ** (1 / len(matches)) * math.exp(min(1 - wanted / length, 0))


def coco_twin(rows):
    length, wanted, *counts = map(sum, zip(*rows, strict=True))
    pairs = zip(counts[:4], counts[4:], strict=True)
    product = math.prod((m + 1e-15) / (t + 1e-9) for m, t in pairs)
    return 100 * product**0.25 * math.exp(min(1 - (wanted + 1e-9) / (length + 1e-15), 0))


@pytest.mark.parametrize(
    ("hypotheses", "references", "evaluate", "coco"),
    [
        (["a b c d e", "x"], ["a b c d e", "x"], 1, 0.99999999952),
        (["a b c d e"], [["a b", "a b c d e f"]], 1, 0.8187),
        (["a b c d e"], [["a b c d e f", "a b c d"]], 1, 0.99999999968),
        (["a b c x e"], ["a b c d e"], 0, 9.04e-5),
        (["a b c"], ["a b c"], 0, 0.0316),
        ([""], ["a b c d e"], 0, 0),
        (["a b c d e"], [""], 0, 3.02e-16),
    ],
)
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_observed_values(hypotheses, references, evaluate, coco):
    assert fb.bleu(hypotheses, references, variant="evaluate").score == 100 * evaluate
    score = fb.bleu(hypotheses, references, variant="coco").score
    assert score == pytest.approx(100 * coco, rel=1e-11 if coco > 0.9 else 1e-3, abs=0)


def test_evaluates_smoothing_rewards_a_hypothesis_with_no_match():
    result = fb.bleu(["a b c d e"], ["v w x y z"], variant="evaluate", smooth="add-k")
    assert (round(result.score, 2), result.matches) == (22.96, [0, 0, 0, 0])


@quiet
@settings(max_examples=60)
@given(generated.id_corpora())
def test_formulas_equal_their_twins_and_pycocoevalcap(corpus):
    for smooth, added, order in [("none", 0, 4), ("add-k", 1, 4), ("add-k", 1, 2)]:
        result = fb.bleu(*corpus, variant="evaluate", smooth=smooth, max_order=order, as_is=True)
        rows = twins.bleu_rows(*corpus, max_order=order, ref_length="shortest")
        assert result.score == close(evaluate_twin(rows, added))
        assert result.sentence_scores == close([evaluate_twin([row], added) for row in rows])

    def captions(groups):
        return {i: [" ".join(map(str, row)) for row in group] for i, group in enumerate(groups)}

    hypotheses = captions([row] for row in corpus[0])
    scores, each = Bleu(4).compute_score(captions(corpus[1]), hypotheses, verbose=0)
    result = fb.bleu(*corpus, variant="coco", as_is=True)
    assert result.score == close(coco_twin(twins.bleu_rows(*corpus)))
    assert result.cumulative_scores == close([100 * score for score in scores])
    for order, expected in enumerate(each, 1):
        assert result.at_order(order).sentence_scores == close([100 * one for one in expected])


@quiet
@settings(max_examples=60)
@given(generated.odd_strings)
def test_evaluate_tokenizes_without_stripping_first(text):
    texts = [text, f"{text}-\n", "a-\n", f"{text} <skipp\n", "a -\n \t"]
    tokens = [Tokenizer13a()(line).split() for line in texts]
    result = fb.bleu(texts, [text] * len(texts), variant="evaluate", tokenize="13a", as_is=True)
    assert result.statistics.tolist() == twins.bleu_rows(tokens, [tokens[:1]] * len(texts))


@pytest.mark.parametrize("smooth", [False, True])
def test_evaluates_formula_equals_bleuscore(smooth):
    bleuscore = pytest.importorskip("bleuscore")
    texts = [[text.encode("ascii", "ignore").decode() for text in side] for side in (HYPS, TEXTS)]
    expected = bleuscore.compute([[text] for text in texts[1]], texts[0], 4, smooth)
    result = fb.bleu(*texts, variant="evaluate", smooth="add-k" if smooth else "none")
    assert result.score == close(100 * expected["bleu"])
    assert result.precisions == close([100 * p for p in expected["precisions"]])
    assert result.brevity_penalty == close(expected["brevity_penalty"])


def test_every_route_gives_each_variants_own_score(small_chunks, write_lines):
    metrics = [fb.BLEU(variant=name) for name in ("sacrebleu", "evaluate", "coco")]
    swept = fb.sweep({"system": HYPS}, REFS, metrics)["system"]
    streams = [write_lines(f"ref{k}", lines) for k, lines in enumerate(zip(*REFS, strict=True))]
    from_files = fb.score_files(write_lines("hyp", HYPS), streams, metrics)
    assert len({result.score for result in swept}) == 3
    for metric, *others in zip(metrics, swept, from_files, strict=True):
        expected = fb.bleu(HYPS, REFS, variant=metric.variant)
        total = fb.Accumulator(metric).update(HYPS[:9], REFS[:9]).update(HYPS[9:], REFS[9:])
        others.append(fb.Accumulator.from_state(metric, total.state()).result())
        others.append(pickle.loads(pickle.dumps(expected)))
        for result in others:
            assert (result.score, result.signature) == (expected.score, expected.signature)
        assert metric.from_statistics(expected.statistics).score == expected.score
        pairs = fb.pairwise(HYPS[:5], TEXTS[:5], metric).diagonal()
        assert pairs == close(fb.score(HYPS[:5], TEXTS[:5], [metric])[0].sentence_scores)


def test_the_signature_and_the_state_name_the_variant():
    evaluate, coco, plain = fb.score(
        HYPS, REFS, [fb.BLEU(variant="evaluate"), fb.BLEU(variant="coco"), fb.BLEU()]
    )
    assert "|smooth:none|ref-length:shortest|variant:evaluate|" in evaluate.signature
    assert "|smooth:none|variant:coco|" in coco.signature
    assert "variant" not in plain.signature
    state = fb.Accumulator(coco.metric).update(HYPS, REFS).state()
    with pytest.raises(fb.InputError, match="these settings"):
        fb.Accumulator.from_state(fb.BLEU(smooth="none"), state)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "moses"}, "variant must be one of"),
        ({"variant": "coco", "smooth": "add-k"}, "'coco' has no 'add-k' smoothing"),
        ({"variant": "evaluate", "smooth": "floor"}, "has no 'floor' smoothing"),
        ({"variant": "evaluate", "smooth_value": 1}, "smooth_value applies to"),
        ({"variant": "evaluate", "weights": [0.5, 0.5]}, "has no weights"),
        ({"variant": "coco", "effective_order": True}, "has no effective order"),
    ],
)
def test_options_that_a_variant_lacks_are_refused(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.BLEU(**options)
