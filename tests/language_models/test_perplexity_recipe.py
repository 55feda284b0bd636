"""The recipe in the docs, run as written, against the model's own loss on each text alone."""

import re
from pathlib import Path

import pytest

import fastbleu as fb

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

PAGE = Path(__file__).parents[2] / "docs/perplexity-recipe.md"
TEXTS = [
    "The river runs quietly under the old stone bridge, as it always has.",
    "Hello there",
    "Yes",  # one token, so nothing to score
    "One story ends.<|endoftext|>Another begins.",  # the pad id as a real token
    "Кот спит.",
]


@pytest.fixture(scope="module")
def recipe():
    namespace = {}
    for code in re.findall(r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S):
        exec(code, namespace)
    namespace["model"].to("cpu")
    return namespace


@pytest.fixture(scope="module")
def alone(recipe):
    """Each text's summed loss and number of scored tokens."""
    rows = []
    for text in TEXTS:
        ids = recipe["tokenizer"](text, return_tensors="pt").input_ids
        scored = ids.shape[1] - 1
        with torch.inference_mode():
            rows.append((scored and scored * recipe["model"](ids, labels=ids).loss.item(), scored))
    return list(zip(*rows, strict=True))


@pytest.mark.parametrize("function", ["perplexity", "perplexity_on_device"])
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("batch_size", [1, 2, 5])
def test_equals_the_models_own_loss(recipe, alone, function, side, batch_size):
    losses, counts = alone
    recipe["tokenizer"].padding_side = side
    result = recipe[function](TEXTS, batch_size)
    assert result.statistics[:, 1].tolist() == list(counts)
    assert result.statistics[:, 0] == pytest.approx(losses, rel=1e-5)
    assert result.cross_entropy == pytest.approx(sum(losses) / sum(counts), rel=1e-5)


@pytest.mark.parametrize(("window", "stride"), [(1024, 512), (24, 12), (16, 15), (30, 7)])
def test_a_sliding_window_equals_the_models_own_loss(recipe, window, stride):
    text = " ".join(TEXTS)
    ids = recipe["tokenizer"](text, return_tensors="pt").input_ids
    loss, count = 0, ids.shape[1] - 1
    # A token belongs to the first window that holds it.
    starts = torch.tensor([max(0, at - window + stride) // stride for at in range(count + 1)])
    for start in (starts * stride).unique().tolist():
        span = slice(start, start + window)
        labels = torch.where(starts * stride == start, ids, -100)[:, span]
        with torch.inference_mode():
            mean = recipe["model"](ids[:, span], labels=labels).loss.item()
        loss += mean * int((labels[:, 1:] >= 0).sum())
    result = recipe["sliding_perplexity"](text, window, stride)
    assert (result.tokens, result.cross_entropy) == (count, pytest.approx(loss / count, rel=1e-5))


@torch.inference_mode()
def test_a_real_models_mistakes_are_refused(recipe):
    tokenizer = recipe["tokenizer"]
    right, left = (
        tokenizer(TEXTS[:2], padding=True, padding_side=side, return_tensors="pt")
        for side in ("right", "left")
    )
    (ids, mask), logits = (right.input_ids, right.attention_mask), recipe["model"](**right).logits
    for arguments, options, cure in [
        ((logits, ids), {"mask": mask}, "give shift=True"),
        ((logits[:, :-1], ids[:, 1:]), {"mask": mask[:, 1:], "shift": True}, "leave out shift"),
        ((logits, ids), {"shift": True}, "mask="),
        (
            (recipe["model"](**left).logits, left.input_ids),
            {"mask": left.attention_mask, "shift": True},
            "position_ids",
        ),
    ]:
        with pytest.raises(fb.InputError, match=cure):
            fb.perplexity_from_logits(*arguments, **options)
    with pytest.raises(fb.InputError, match="perplexity_from_logits"):
        fb.perplexity(logits[0].log_softmax(dim=-1))


@pytest.mark.parametrize("width", [32, 512])
@torch.inference_mode()
def test_an_untrained_model_that_echoes_its_input_is_scored(width):
    torch.manual_seed(0)
    sizes = {"n_embd": width, "n_layer": 1, "n_head": 4, "vocab_size": 256, "n_positions": 99}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).eval()
    ids = torch.tensor([list(TEXTS[0].encode())])
    output = model(ids, labels=ids)
    result = fb.perplexity_from_logits(output.logits, ids, shift=True)
    assert result.cross_entropy == pytest.approx(output.loss.item(), rel=1e-5)
