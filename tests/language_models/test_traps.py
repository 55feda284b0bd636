"""Input that once gave a plausible wrong perplexity, and what servers send."""

import math
from types import SimpleNamespace as Object

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.language_models import text_stream

RNG = np.random.default_rng(0)
TRAIN = ["a b c", "a b d"]


def from_logits(logits, targets, **options):
    return fb.perplexity_from_logits(logits, targets, **options)


@pytest.mark.parametrize(
    ("ids", "options"),
    [
        ([[0, 0, 3, 4]], {"mask": [[0, 0, 1, 1]]}),
        ([[0, 0, 3, 4]], {"ignore_id": 0}),
        ([[1, 2, 3, 4], [0, 2, 3, 4]], {"mask": [[1, 1, 1, 1], [0, 1, 1, 1]]}),
    ],
)
def test_left_padding_warns_until_the_first_token_is_left_out(ids, options):
    logits, ids = RNG.normal(size=(len(ids), 4, 5)), np.array(ids)
    with pytest.warns(fb.InputWarning, match="padded on the left"):
        from_logits(logits, ids, shift=True, **options)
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
        with pytest.warns(fb.InputWarning, match="dim=1"):
            from_logits(logits, ids)
    with pytest.raises(fb.InputError, match="dim=1"):
        from_logits(steps[:2], ids[:, :2])
    assert from_logits(list(right), ids).score == from_logits(right, ids).score


@pytest.mark.parametrize("placeholder", [-9999.0, -1e4, -1e30])
def test_a_placeholder_warns_until_it_is_masked(placeholder, small_chunks):
    rows = np.full((10, 100), -0.5, np.float32)
    rows[8, 7] = placeholder
    for given in rows, rows.tolist():
        with pytest.warns(fb.InputWarning, match="row 8, position 7: .*not known.*mask="):
            fb.perplexity(given)
    assert fb.perplexity(rows, mask=rows > -9999).score == pytest.approx(math.exp(0.5))
    with pytest.warns(fb.InputWarning, match="not known"):
        fb.perplexity([placeholder - 5], counts=[11])
    assert fb.perplexity([-20000.0], counts=[10000]).cross_entropy == 2


def test_rounding_noise_counts_as_certainty():
    assert fb.perplexity([[1.2e-7, -2.0]]).cross_entropy == 1
    assert fb.perplexity(np.float32([[1.2e-7]])).score == 1
    assert fb.perplexity([3e-5, -11.0], counts=[10, 1]).cross_entropy == 1
    with pytest.raises(fb.InputError, match="positive"):
        fb.perplexity([[1e-3]])


CHAT = {"content": [{"token": "a", "logprob": -1, "top_logprobs": []}, {"logprob": -3.0}]}
CANDIDATES = [None, {"9": {"logprob": -0.1}, "7": {"logprob": -1}}, {"8": {"logprob": -3}}]


@pytest.mark.parametrize(
    "item",
    [
        CHAT,
        CHAT["content"],
        {"choices": [{"message": {"content": "a b"}, "logprobs": CHAT}], "prompt_logprobs": None},
        {"response": {"body": {"choices": [{"logprobs": {"token_logprobs": [None, -1, -3]}}]}}},
        {"prompt_token_ids": [1, 7, 8], "choices": [{"prompt_logprobs": CANDIDATES}]},
        [None, {"7": {"logprob": -1}}, {"8": {"logprob": -3}}],
        Object(
            outputs=[Object(token_ids=(7, 8), logprobs=[{7: -1, 9: -2}, {8: Object(logprob=-3)}])]
        ),
        Object(choices=[Object(logprobs=None, model_extra={"prompt_logprobs": [None, -1, -3]})]),
        "None -1\t-3e0 ",
    ],
)
def test_python_takes_what_servers_send(item):
    assert fb.perplexity([item, item]).statistics.tolist() == [[4, 2]] * 2
    if not isinstance(item, str):
        assert fb.perplexity(item).statistics.tolist() == [[4, 2]]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (CANDIDATES, "row 1, position 1: there are several candidates"),
        ({"prompt_logprobs": CANDIDATES, "token_ids": [1, 2, 3]}, "several candidates"),
        ({"choices": [{"logprobs": CHAT}] * 2}, "both choices.0.logprobs.content and choices.1"),
        ({"choices": [{"logprobs": None, "message": {"content": "a"}}]}, "row 1: .* no log-prob"),
        ([{"token": "a"}, {"logprob": -1}], "row 1, position 0: this token has no"),
        ("-1 -0,5", "row 1, position 1: '-0,5'"),
    ],
)
def test_an_unclear_response_is_refused(item, message):
    with pytest.raises(fb.InputError, match=message):
        fb.perplexity([[-1.0], item])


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
        (["a", "b", "c"], [["a", "b", "c"]], "put their list in a list"),
        (["<s> a b c </s>"], ["a b c"], "row 0: .*adds its own"),
        (["a b", "<S>a b c"], ["a b c"], "row 1: .*adds its own"),
        (["a b c<|endoftext|>"], ["a b c"], "adds its own"),
        (["a b c</s>"], ["a b c"], "adds its own"),
    ],
)
def test_texts_in_the_wrong_shape_warn(fit, wrong, right, message):
    model = fit(TRAIN, tokenize="13a")
    for call in model.perplexity, lambda texts: fit(texts, tokenize="13a"):
        with pytest.warns(fb.InputWarning, match=message):
            call(wrong)
    assert model.perplexity(right).score == model.perplexity(["a b c"]).score


@pytest.mark.parametrize("fit", MODELS.values(), ids=MODELS)
def test_unspaced_text_is_told_a_tokenizer(fit):
    texts = ["我们走路回家了", "猫坐在垫子上面", "今天天气非常好"]
    with pytest.warns(fb.InputWarning, match="tokenize='char'"):
        fit(texts)
    assert fit(texts, tokenize="char").perplexity(texts).tokens == 24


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
