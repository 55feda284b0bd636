"""Perplexity from logits, judged by a plain float64 twin and by torch."""

import math
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import fastbleu as fb

DTYPES = [np.float16, np.float32, np.float64]


def twin(row, target):
    row = list(map(float, row))
    peak = max(row)
    return peak - row[target] + math.log(math.fsum(math.exp(logit - peak) for logit in row))


def losses(rows, targets, **options):
    result = fb.perplexity_from_logits(rows[:, None], np.asarray(targets)[:, None], **options)
    return result.statistics[:, 0]


def assert_equals_twin(rows, targets):
    tolerance = 1e-11 if rows.dtype == np.float64 else 1e-6
    expected = [twin(row, target) for row, target in zip(rows, targets, strict=True)]
    assert losses(rows, targets) == pytest.approx(expected, abs=tolerance, rel=1e-15)


def batch(shape, dtype=np.float32):
    rng = np.random.default_rng(0)
    return (4 * rng.standard_normal(shape)).astype(dtype), rng.integers(0, shape[-1], shape[:-1])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", [1, 2, 15, 63, 64, 65, 511, 512, 513, 1024, 1500, 50257])
def test_equals_the_twin_at_every_edge_of_a_block(dtype, size):
    rows, targets = batch((8, size), dtype)
    rows[1] *= 30
    rows[2] += 3000
    rows[3] -= 3000
    rows[4].sort()  # every block raises the peak
    rows[5, : size // 2] = -np.inf
    targets[5:] = size - 1, 0, size - 1
    assert_equals_twin(rows, targets)


@pytest.mark.parametrize("size", [512, 50257])
def test_equal_logits_below_a_peak_do_not_add_up_their_rounding(size):
    rng = np.random.default_rng(1)
    rows = np.empty((150, size), np.float32)
    rows[:] = -rng.uniform(0, 22, (150, 1))
    rows[:, 0] = rng.uniform(0, 1, 150)
    peaks, rest = rows[:, :2].astype(np.float64).T
    expected = np.log1p((size - 1) * np.exp(rest - peaks))
    assert losses(rows, [0] * 150) == pytest.approx(expected, abs=1e-6, rel=0)


def test_every_finite_float16_is_read_exactly():
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values)]
    rows = np.column_stack([values, np.full_like(values, 65504)])
    assert np.array_equal(
        losses(rows, [0] * len(rows)), losses(rows.astype(np.float32), [0] * len(rows))
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", [1, 7, 50257])
def test_a_uniform_choice_has_the_perplexity_of_its_size(dtype, size):
    result = fb.perplexity_from_logits(np.full((2, 3, size), 2.5, dtype), np.zeros((2, 3), int))
    assert result.score == pytest.approx(size, rel=1e-12)
    assert result.cross_entropy == pytest.approx(math.log(size), abs=1e-12)


@pytest.mark.parametrize("dtype", DTYPES)
def test_extremes_keep_their_meaning(dtype):
    def loss(row, target):
        return fb.perplexity_from_logits(np.array(row, dtype), target).cross_entropy

    limits = np.finfo(dtype)
    assert loss([0, -110], 1) == 110
    assert loss([0, -np.inf], 1) == math.inf
    assert loss([-np.inf, 3], 1) == 0
    assert loss([limits.min, limits.max], 1) == 0
    assert loss([limits.min, limits.min], 1) == math.log(2)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("column", [0, 17, 511, 512, 1099, slice(None)])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_logits_that_are_no_distribution_matter_only_where_scored(dtype, column, value):
    logits, targets = batch((2, 3, 1100), dtype)
    logits[1, 2, column] = -np.inf if (column, value) == (slice(None), np.inf) else value
    with pytest.raises(fb.InputError, match="row 1, position 2 are no distribution"):
        fb.perplexity_from_logits(logits, targets)
    targets[1, 2] = -100
    assert fb.perplexity_from_logits(logits, targets).tokens == 5


@pytest.mark.parametrize("dtype", DTYPES)
def test_views_chunks_and_workers_change_no_bit(dtype, request):
    logits, targets = batch((4, 9, 600), dtype)
    expected = fb.perplexity_from_logits(logits, targets).statistics
    request.getfixturevalue("small_chunks")
    wide = np.full((8, 11, 1200), np.nan, dtype)
    views = [wide[::2, 1:-1, 3:603], wide[:0:-2, 9:0:-1, :600], wide[1::2, :9, :599:-1]]
    unaligned = np.empty(logits.nbytes + 1, np.uint8)[1:].view(dtype).reshape(logits.shape)
    swapped = logits.astype(logits.dtype.newbyteorder())
    for view in (*views, unaligned, swapped, np.asfortranarray(logits)):
        view[:] = logits
        view.flags.writeable = False
        for workers in (1, 3):
            found = fb.perplexity_from_logits(view, targets, workers=workers)
            assert np.array_equal(found.statistics, expected)


def test_shift_mask_and_ignore_id_select_targets():
    logits, targets = batch((3, 6, 20))
    mask = np.ones((3, 6), bool)
    mask[0, :3], targets[1, 4:], targets[0, 1] = False, -1, 999
    expected = [
        [-twin(logits[row, at - 1], targets[row, at]) for at in scored]
        for row, scored in enumerate([(3, 4, 5), (1, 2, 3), (1, 2, 3, 4, 5)])
    ]
    result = fb.perplexity_from_logits(logits, targets, ignore_id=-1, mask=mask, shift=True)
    assert result.statistics == pytest.approx(fb.perplexity(expected).statistics, abs=5e-6)
    assert mask[1:].all()


def test_other_shapes_and_id_types():
    logits, targets = batch((5, 9))
    expected = fb.perplexity_from_logits(logits[None], targets[None]).statistics
    for ids in (targets.tolist(), targets.astype(np.uint8), targets.astype(np.uint64)):
        assert np.array_equal(fb.perplexity_from_logits(logits, ids).statistics, expected)
    assert fb.perplexity_from_logits([[0, -110]], [1], texts=["ab"]).statistics.tolist() == [
        [110, 1, 1, 2]
    ]


def test_an_accumulator_takes_logits_in_any_batch_size():
    logits, targets = batch((7, 5, 30))
    targets[2] = targets[4, 2:] = -100
    whole = fb.perplexity_from_logits(logits, targets, shift=True)
    total = fb.Accumulator(fb.Perplexity(), keep_sentences=True)
    for row in range(7):
        total.update(logits=logits[row : row + 1], targets=targets[row : row + 1], shift=True)
    assert np.array_equal(total.result().statistics, whole.statistics)
    with pytest.raises(fb.InputError, match="name them"):
        total.update(logits, targets)


ZEROS = np.zeros((2, 2, 5), np.float32)


@pytest.mark.parametrize(
    ("logits", "targets", "options", "message"),
    [
        (ZEROS, [[0, 0], [0, 5]], {}, "target 5 in row 1, position 1 is outside the vocabulary"),
        (ZEROS, [[0, -1], [0, 0]], {"shift": True}, "target -1 in row 0, position 1"),
        (ZEROS, [[-100, 0], [0, 0]], {"ignore_id": None}, "target -100 in row 0, position 0"),
        (ZEROS, np.full((2, 2), 2**64 - 1, np.uint64), {}, "outside the vocabulary"),
        (ZEROS[..., :0], [[0, 0], [0, 0]], {}, "vocabulary of 0"),
        (ZEROS, np.full((2, 2), -100), {}, "nothing is left to score.*rows 0 to 1"),
        (ZEROS[:, :1], [[0], [0]], {"shift": True}, "nothing is left to score"),
        (ZEROS[:0], np.zeros((0, 2), int), {}, "no segments"),
        (ZEROS, np.zeros((2, 5), int), {}, r"need targets of shape \[2, 2\]"),
        (ZEROS, np.zeros((2, 2)), {}, "integer ids"),
        (ZEROS, [[0, 0], [0, 0]], {"mask": [1, 1]}, "mask must have"),
        (ZEROS, [[0, 0], [0, 0]], {"mask": [[1, 2], [1, 1]]}, "only 1 or True"),
        (ZEROS, [[0, 0], [0, 0]], {"ignore_id": "pad"}, "ignore_id"),
        (ZEROS.astype(np.int16), [[0, 0], [0, 0]], {}, "logits must be float16"),
        (ZEROS[None], [[[0, 0], [0, 0]]], {}, r"shape \[N, L, V\]"),
    ],
)
def test_bad_input_is_named(logits, targets, options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.perplexity_from_logits(logits, targets, **options)


def test_probabilities_given_as_logits_are_refused():
    with pytest.raises(fb.InputError, match="probably probabilities"):
        fb.perplexity_from_logits([[0.25, 0.75]], [1])


@pytest.mark.parametrize("step", [1, 2])
def test_extra_memory_is_far_below_the_size_of_the_logits(step):
    row = np.zeros(50_000 * step, np.float32)[::step]
    logits, targets = np.broadcast_to(row, (4, 250, 50_000)), np.zeros((4, 250), int)
    fb.perplexity_from_logits(logits[:1, :1], targets[:1, :1])
    tracemalloc.start()
    try:
        fb.perplexity_from_logits(logits, targets, shift=True, workers=1)
        assert tracemalloc.get_traced_memory()[1] < logits.nbytes / 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64"])
def test_equals_torch(name):
    torch = pytest.importorskip("torch")
    logits, targets = map(torch.from_numpy, batch((3, 6, 3000)))
    logits = logits.to(getattr(torch, name)).requires_grad_()
    targets[0, 3:] = -100
    by_class = logits[:, :-1].transpose(1, 2)
    expected = torch.nn.functional.cross_entropy(by_class.double(), targets[:, 1:]).item()
    for result in (
        fb.perplexity_from_logits(logits, targets, shift=True),
        fb.perplexity_from_logits(logits[:, :-1], targets[:, 1:]),
        fb.perplexity_from_logits(by_class.contiguous().transpose(1, 2), targets[:, 1:]),
    ):
        assert result.cross_entropy == pytest.approx(expected, abs=1e-6)
    with pytest.raises(fb.InputError, match=r"\.cpu\(\)"):
        fb.perplexity_from_logits(logits.to("meta"), targets)


def test_a_cpu_without_fused_multiply_add_or_half_floats_is_right_too():
    wanted = "edge or rounding or float16_is_read or extremes or no_distribution"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", __file__, "-q", "-p", "no:cacheprovider", "-k", wanted],
        env=os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
