"""Input that would give a plausible wrong perplexity, and odd input that must not be refused."""

import math

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.language_models import text_stream

RNG = np.random.default_rng(0)
TRAIN = ["a b c", "a b d"]


def from_logits(logits, targets, **options):
    return fb.perplexity_from_logits(logits, targets, **options)


def refused(message, score, *arguments, **options):
    """Returns what `as_is` gives."""
    with pytest.raises(fb.InputError, match=f"{message}.*as_is=True"):
        score(*arguments, **options)
    result = score(*arguments, **options, as_is=True)
    assert "|as-is:yes|" in result.signature
    return result


def predicting(targets, size=1000):
    """The logits of a fair model, in step with its targets."""
    logits = np.random.default_rng(1).normal(size=(*targets.shape, size)).astype(np.float32)
    np.put_along_axis(logits, targets[..., None], 6, axis=-1)
    return logits


@pytest.mark.parametrize("shape", [(1, 24), (30, 5), (3, 400)])
@pytest.mark.parametrize("prompt", [0, 1])
def test_a_missing_or_a_second_shift_is_refused(shape, prompt):
    ids = np.random.default_rng(0).integers(0, 1000, shape)
    causal, in_step = predicting(np.roll(ids, -1, axis=1)), predicting(ids)
    ids[:, :prompt] = -100
    assert refused("give shift=True", from_logits, causal, ids).score > 1000
    assert refused("leave out shift=True", from_logits, in_step, ids, shift=True).score > 1000
    assert from_logits(causal, ids, shift=True).score < 6 > from_logits(in_step, ids).score


def test_a_refused_batch_leaves_an_accumulator_as_it_was():
    ids = np.arange(40)[None]
    batch, total = {"logits": predicting(ids + 1), "targets": ids}, fb.Accumulator(fb.Perplexity())
    with pytest.raises(fb.InputError, match="shift=True"):
        total.update(**batch)
    assert total.segments == 0
    literal = fb.Accumulator(fb.Perplexity(as_is=True)).update(**batch)
    assert total.update(**batch, as_is=True).result().score == literal.result().score


@pytest.mark.parametrize("size", [2, 10, 300])
@pytest.mark.parametrize("scale", [0, 1, 30])
def test_logits_that_know_nothing_are_never_refused(size, scale):
    rng = np.random.default_rng(size)
    for texts, positions in rng.integers(1, [5, 40], (40, 2)):
        logits = scale * rng.normal(size=(texts, positions + 1, size))
        for ids in rng.integers(0, size, logits.shape[:2]), np.indices(logits.shape[:2])[1] % 2:
            for shift in False, True:
                assert from_logits(logits, ids, shift=shift).tokens == ids.size - texts * shift


@pytest.mark.parametrize("pad", [0, 417, 999])
@pytest.mark.parametrize("lengths", [[12, 7, 3, 9], [12, 4], [5]])
@pytest.mark.parametrize("side", [1, -1])
def test_padded_targets_need_a_mask(pad, lengths, side):
    real = (np.arange(12) < np.array(lengths)[:, None])[:, ::side]
    ids = np.random.default_rng(0).integers(1, 400, real.shape)
    logits, ids = predicting(ids), np.where(real, ids, pad)
    assert refused(f"the id {pad} fills .*mask=", from_logits, logits, ids).tokens == ids.size
    for cure in {"mask": real}, {"ignore_id": pad}:
        if real[:, 0].any():
            assert from_logits(logits, ids, **cure).tokens == sum(lengths)
        else:  # in step or not, the first token is predicted from a pad
            assert refused("on the left", from_logits, logits, ids, **cure).tokens == sum(lengths)
    assert from_logits(logits, ids, mask=np.ones_like(real)).tokens == ids.size


def test_real_runs_of_one_id_are_scored():
    indented, degenerate = [5, 220, 220, 220, 6, 7, *[220] * 6], [5, 6, 7, 8, *[90] * 8]
    others = np.arange(100, 184).reshape(7, 12)
    for ids in np.array([indented]), np.vstack([others, degenerate]), np.full((2, 12), 7):
        assert from_logits(predicting(ids), ids).tokens == ids.size
    with pytest.warns(fb.InputWarning, match="the id 90 fills"):
        assert from_logits(predicting(np.array([degenerate])), [degenerate]).tokens == 12


@pytest.mark.parametrize("shape", [(1, 500), (6, 500), (9, 5)])
@pytest.mark.parametrize("base", [math.e, 2])
def test_a_whole_log_softmax_is_refused(shape, base):
    table = np.log(np.random.default_rng(0).dirichlet(np.ones(shape[1]), shape[0])) / math.log(base)
    for given in table, table.tolist(), table.astype(np.float16):
        refused("whole vocab.*fb.perplexity_from_logits", fb.perplexity, given, base=base)


@pytest.mark.parametrize("sums", [[-124.5, -131.0], [-31.5, -88.0, -12.25, -240.0] * 9])
def test_sums_need_their_counts(sums):
    for given in sums, np.array(sums), np.array(sums)[:, None]:
        assert refused("sums for whole texts.*counts=", fb.perplexity, given).tokens == len(sums)
    assert fb.perplexity(sums, counts=[30] * len(sums)).score < 100


@pytest.mark.parametrize(
    "values",
    [
        [[math.log(0.5), math.log(0.25), math.log(0.25)]] * 9,
        np.full((3, 50), -math.log(50)),
        RNG.normal(-10.8, 0.6, 200),  # an untrained model
        RNG.normal(-40, 2, 200),  # one whose logits are large
        [[-30.0, -70.0], [-45.0]],
        [-0.5, -30.0, -1.0],
        np.where(RNG.random((9, 20)) < 0.7, 0, -0.1),  # a confident model
        np.zeros((4, 6)),
    ],
)
def test_odd_log_probabilities_are_scored(values):
    assert fb.perplexity(values).tokens == np.hstack(values).size


@pytest.mark.parametrize(
    ("ids", "options"),
    [
        ([[0, 0, 3, 4]], {"mask": [[0, 0, 1, 1]]}),
        ([[0, 0, 3, 4]], {"ignore_id": 0}),
        ([[1, 2, 3, 4], [0, 2, 3, 4]], {"mask": [[1, 1, 1, 1], [0, 1, 1, 1]]}),
    ],
)
def test_left_padding_is_refused_until_the_first_token_is_left_out(ids, options):
    logits, ids = RNG.normal(size=(len(ids), 4, 5)), np.array(ids)
    refused("padded on the left.*position_ids", from_logits, logits, ids, shift=True, **options)
    real = ids != 0
    scored = real & (real.cumsum(axis=1) > 1)
    alone = [from_logits(z[r], i[r], shift=True) for z, i, r in zip(logits, ids, real, strict=True)]
    for cured in {"targets": ids, "mask": scored}, {"targets": np.where(scored, ids, -100)}:
        result = from_logits(logits, shift=True, **cured)
        assert result.sentence_scores == pytest.approx([one.score for one in alone])


@pytest.mark.parametrize(
    ("ids", "mask"),
    [
        ([[1, 2, 3, 4]], [[0, 0, 1, 1]]),  # a prompt
        ([[0, 2, 3, 4]], [[0, 1, 1, 1]]),  # a start token
        ([[0, 2, 3, 4], [0, 0, 0, 4]], [[0, 1, 1, 1], [0, 0, 0, 1]]),  # one that is the pad too
    ],
)
def test_other_masks_do_not_warn(ids, mask):
    result = from_logits(np.zeros((len(ids), 4, 5)), ids, mask=mask, shift=True)
    assert result.tokens == np.sum(mask)


def test_logits_by_step_are_told_to_stack():
    steps = tuple(RNG.normal(size=(3, 40)) for _ in range(3))
    right = np.stack(steps, axis=1)
    ids = right.argmax(axis=2)
    for logits in steps, list(steps), np.stack(steps):
        refused("dim=1", from_logits, logits, ids)
    with pytest.raises(fb.InputError, match="dim=1"):
        from_logits(steps[:2], ids[:, :2])
    assert from_logits(list(right), ids).score == from_logits(right, ids).score


@pytest.mark.parametrize("placeholder", [-9999.0, -1e4, -1e30])
def test_a_placeholder_is_refused_until_it_is_masked(placeholder, small_chunks):
    rows = np.full((10, 100), -0.5, np.float32)
    rows[8, 7] = placeholder
    for given in rows, rows.tolist():
        refused("row 8, position 7: .*not known.*mask=", fb.perplexity, given)
    assert fb.perplexity(rows, mask=rows > -9999).score == pytest.approx(math.exp(0.5))
    refused("not known", fb.perplexity, [placeholder - 5], counts=[11])
    assert fb.perplexity([-20000.0], counts=[10000]).cross_entropy == 2


def test_rounding_noise_counts_as_certainty():
    assert fb.perplexity([[1.2e-7, -2.0]]).cross_entropy == 1
    assert fb.perplexity(np.float32([[1.2e-7]])).score == 1
    assert fb.perplexity([3e-5, -11.0], counts=[10, 1]).cross_entropy == 1
    with pytest.raises(fb.InputError, match="positive"):
        fb.perplexity([[1e-3]])


@pytest.mark.parametrize(
    "arguments",
    [{}, {"logits": [[0.0]]}, {"logprobs": [-1], "shift": True}, {"targets": [0], "base": 2}],
)
def test_an_accumulator_refuses_arguments_of_two_kinds(arguments):
    with pytest.raises(fb.InputError):
        fb.Accumulator(fb.Perplexity()).update(**arguments)


MODELS = {
    "nltk": lambda texts, **words: fb.NGramModel(**words).fit(texts),
    "kenlm": lambda texts, **words: fb.BackoffModel.estimate(
        texts, discount_fallback=True, **words
    ),
}


@pytest.mark.parametrize("fit", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize(
    ("wrong", "right", "message"),
    [
        (["a", "b", "c", "."], [["a", "b", "c"]], "put their list in a list"),
        (["<s> a b c </s>"], ["a b c"], "row 0: .*adds its own"),
        (["a b", "<S>a b c", "[CLS] a"], ["a b c"], "row 1: .*adds its own"),
        ([["<eos>"], ["a", "<eos>"]], ["a b c"], "row 0: .*adds its own"),
        ([["a b c", "a b d"]], ["a b c"], "contain spaces"),
        (["a b c<|endoftext|>"], ["a b c"], "adds its own"),
        (["a b c</s>"], ["a b c"], "adds its own"),
    ],
)
def test_texts_in_the_wrong_shape_are_refused(fit, wrong, right, message):
    model = fit(TRAIN, tokenize="13a")
    refused(message, model.perplexity, wrong)
    with pytest.raises(fb.InputError, match=message):
        fit(wrong, tokenize="13a")
    assert model.perplexity(right).score == model.perplexity(["a b c"]).score


@pytest.mark.parametrize("fit", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("ids", [["u1", "u2"], ["17-001", "17-002", "18-001"], ["a_1", "b_2", "c"]])
def test_texts_that_open_with_ids_are_refused(fit, ids):
    texts = [f"{name} a b" for name in ids]
    assert refused("keyed", fit(TRAIN, tokenize="none").perplexity, texts).unknown_words > 1


@pytest.mark.parametrize("fit", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize(
    "texts",
    [
        ["1. a b", "2. a c", "3. b"],
        ["1999 a", "2nd b", "12:30 c", "2024-01-31 d"],
        ["a <s>b</s>", "a b", "a c"],
        ["yes", "no", "yes", "12"],
        ["a b 北京大学", "a b c", "a d"],
        ["我们 走路 回家 了", "今天 天气 好"],
        ["A B C", *["a b c"] * 9],
        ["x1 = f(a);", "x1 += 1;"],
    ],
)
@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
def test_odd_texts_are_scored_as_they_stand(fit, texts):
    for model in fit(TRAIN, tokenize="none"), fit(texts, tokenize="none"):
        assert model.perplexity(texts).score == model.perplexity(texts, as_is=True).score


@pytest.mark.parametrize("fit", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("end", ["", " 你还好吗"])
def test_unspaced_text_is_told_a_tokenizer(fit, end):
    texts = [f"{text}{end}" for text in ("我们走路回家了", "猫坐在垫子上面", "今天天气非常好")]
    with pytest.raises(fb.InputError, match="tokenize='char'"):
        fit(texts)
    refused("tokenize='char'", fit(TRAIN).perplexity, texts)
    assert fit(texts, tokenize="char").perplexity(texts).tokens == 24 + 3 * len(end.strip())


@pytest.mark.parametrize("change", [list.pop, lambda row: row.append("d")])
def test_token_lists_may_change_size_while_they_are_read(monkeypatch, change):
    rows, measured = [["a", "b", "c"] for _ in range(60)], text_stream.word_chunks

    def changed_once_measured(*arguments):
        chunks = measured(*arguments)
        change(rows[-1])
        return chunks

    with monkeypatch.context() as patch:
        patch.setattr(text_stream, "word_chunks", changed_once_measured)
        model = fb.NGramModel().fit(rows)
    assert model.perplexity(rows).score == fb.NGramModel().fit(rows).perplexity(rows).score


def left_padded_batch(pads):
    """As GPT-2 gives without position_ids: the padded rows predict the token just read."""
    real = np.arange(20) >= np.array(pads)[:, None]
    ids = np.where(real, np.random.default_rng(0).integers(4, 900, real.shape), 999)
    return predicting(np.where(real[:, :1], np.roll(ids, -1, axis=1), ids)), ids, real


@pytest.mark.parametrize("shift", [False, True])
@pytest.mark.parametrize("pads", [[5, 0, 9, 3], [1, 0, 1]])
def test_a_model_that_repeats_after_left_padding_is_told_of_the_padding(pads, shift):
    logits, ids, real = left_padded_batch(pads)
    for targets, options in [
        (ids, {"mask": real}),
        (ids, {"mask": real & (real.cumsum(axis=1) > 1)}),
        (ids, {"ignore_id": 999}),
        (np.where(real, ids, -100), {}),
    ]:
        refused("on the left.*position_ids", from_logits, logits, targets, shift=shift, **options)
    refused("(on the left|fills the start)", from_logits, logits, ids, shift=shift)


def test_rows_that_are_all_padded_on_the_left_keep_their_shift():
    logits, ids, real = left_padded_batch([5, 3])
    for shift in False, True:
        refused("on the left.*position_ids", from_logits, logits, ids, mask=real, shift=shift)
    refused("keep the shift", from_logits, logits, np.where(real, ids, -100), shift=True)


def test_left_padding_that_was_mended_and_shifted_by_the_caller_is_scored():
    _, ids, real = left_padded_batch([5, 0, 1, 2])
    scored = (real & (real.cumsum(axis=1) > 1))[:, 1:]
    assert from_logits(predicting(ids[:, 1:]), ids[:, 1:], mask=scored).tokens == scored.sum()


@pytest.mark.parametrize("new", [[15] * 6, [15, 7, 8, 9, 10, 11], [7, 8, 9, 10, 11, 12]])
def test_a_window_may_open_in_a_run_of_one_token(new):
    ids, mask = np.array([[15] * 6 + new]), np.arange(12)[None] >= 6
    logits = predicting(np.array([[15] * 6 + new[1:] + [5]]))
    assert from_logits(logits, ids, mask=mask, shift=True).tokens == 6


def test_a_missing_shift_shows_in_a_few_easy_words_among_hard_ones():
    ids = np.arange(100, 116)[None]
    logits = np.zeros((1, 16, 50000), np.float32)
    logits[0, np.arange(0, 15, 3), ids[0, 1::3]] = 9
    refused("give shift=True", from_logits, logits, ids)
    assert from_logits(logits, ids, shift=True).tokens == 15


def test_a_single_pad_in_some_rows_gets_a_warning():
    ids = np.arange(100, 124).reshape(3, 8)
    logits = np.zeros((3, 8, 5000))
    ids[::2, -1] = 4999
    with pytest.warns(fb.InputWarning, match="4999 ends only some.*mask="):
        from_logits(logits, ids, shift=True)
    assert from_logits(logits, ids, mask=ids != 4999, shift=True).tokens == 19
    ids[:, -1] = 4999
    assert from_logits(logits, ids, shift=True).tokens == 21
