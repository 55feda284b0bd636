"""What the settings of every metric share."""

import numpy as np
import pytest

import fastbleu as fb
from tests.support.generated import edited, sentences

REFERENCES = sentences(20)
HYPOTHESES = edited(REFERENCES)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (fb.BLEU, {"max_order": np.int64(2), "tokenize": np.str_("intl"), "lowercase": np.True_}),
        (fb.BLEU, {"max_order": np.int8(100), "effective_order": np.True_}),
        (fb.ChrF, {"char_order": np.int8(50), "word_order": np.int64(2), "beta": np.float64(1)}),
        (fb.Overlap, {"order": np.int32(2), "normalize": np.str_("NFC")}),
    ],
)
def test_numpy_scalars_are_the_same_settings(kind, options):
    plain = kind(**{name: value.item() for name, value in options.items()})
    state = fb.Accumulator(kind(**options)).update(HYPOTHESES, REFERENCES).state()
    (expected,) = fb.score(HYPOTHESES, REFERENCES, [plain])
    assert fb.Accumulator.from_state(plain, state).result().score == expected.score


def test_a_models_order_may_be_a_narrow_integer():
    narrow, plain = (fb.NGramModel(order=order).fit(REFERENCES) for order in (np.int8(100), 100))
    assert repr(narrow) == repr(plain)
    assert narrow.perplexity(HYPOTHESES).score == plain.perplexity(HYPOTHESES).score


@pytest.mark.parametrize("weights", [{1: 0.5, 2: 0.5}, {0.4, 0.6}, np.array(1.0), 1.0])
def test_weights_come_in_order(weights):
    with pytest.raises(fb.InputError, match="a number for each order"):
        fb.BLEU(weights=weights)


@pytest.mark.parametrize(
    ("metric", "row", "swapped"),
    [
        (fb.BLEU(max_order=2), [5, 5, 4, 2, 5, 4], [5, 5, 5, 4, 4, 2]),
        (fb.ChrF(char_order=2), [5, 6, 4, 4, 5, 2], [5, 6, 4, 2, 4, 5]),
        (fb.Overlap(), [6, 4, 3], [6, 3, 4]),
        (fb.Perplexity(), [7.5, 3], [3, 7.5]),
    ],
)
def test_statistics_with_their_columns_swapped_are_refused(metric, row, swapped):
    assert 0 < metric.from_statistics(row).score < 100
    with pytest.raises(fb.InputError, match="no input gives row 1"):
        metric.from_statistics([row, swapped])


@pytest.mark.parametrize("value", ["no", None])
def test_a_switch_is_true_or_false(value):
    with pytest.raises(fb.InputError, match="keep_sentences must be one of False, True"):
        fb.Accumulator(fb.BLEU(), keep_sentences=value)
    for switch in "keep_going", "keep_sentences":
        with pytest.raises(fb.InputError, match=f"{switch} must be one of False, True"):
            fb.sweep({"one": HYPOTHESES}, REFERENCES, **{switch: value})
