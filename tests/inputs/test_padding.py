import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbleu as fb
from tests.support import twins

ROWS = [[5, 6, 7, 8, 9, 0, 0], [5, 6, 7, 4, 0, 0, 0]]


def rows_of(tokens):
    ids, lengths = tokens.to_padded(pad_id=0)
    return [row[:length] for row, length in zip(ids.tolist(), lengths, strict=True)]


runs = st.lists(
    st.tuples(st.integers(0, 5), st.sampled_from([1, 1, 2, 15, 16, 17, 40])), max_size=6
)
special = st.lists(st.integers(0, 3), max_size=2)


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@given(st.lists(runs, min_size=1, max_size=4), special, special, st.booleans(), st.integers(0, 2))
def test_rows_are_trimmed_as_the_twin_trims_them(rows, pad_ids, eos_ids, keep_eos, skip):
    rows = [[token for token, count in row for _ in range(count)] for row in rows]
    width = max(2, *map(len, rows))
    rows = [row + [0] * (width - len(row)) for row in rows]
    expected = [twins.unpadded(row, pad_ids, eos_ids, keep_eos, skip) for row in rows]
    for dtype in (np.int32, np.int64):
        tokens = fb.padded(
            np.array(rows, dtype), pad_id=pad_ids, eos_id=eos_ids, keep_eos=keep_eos, skip=skip
        )
        assert rows_of(tokens) == expected
        references = [[row[::-1]] for row in expected]
        assert fb.bleu(tokens, references, as_is=True).statistics.tolist() == twins.bleu_rows(
            expected, references
        )


@pytest.mark.parametrize("dtype", [*"bBhHiIqQ", ">i4", ">u8"])
@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda ids: np.repeat(ids, 2, 1)[:, ::2],
        lambda ids: np.broadcast_to(ids, ids.shape),
    ],
    ids=["fortran", "strided", "read-only"],
)
def test_any_integer_type_and_layout(dtype, layout):
    tokens = fb.padded(layout(np.array(ROWS, dtype)), pad_id=(0, -100, 2**70))
    result = fb.bleu(tokens, [[5, 6, 7, 8, 9], [5, 6, 7, 4]])
    assert result.score == 100
    assert "|tok:ids|" in result.signature


def test_ids_beyond_32_bits_stay_apart():
    hypotheses = np.array([[2**63 + 1, 2**32 + 1, 1, 0]], np.uint64)
    references = np.array([[1, 1, 2**32 + 1, 2**33 + 1]], np.int64)
    result = fb.overlap(fb.padded(hypotheses, pad_id=0), fb.padded(references, lengths=[4]))
    assert result.statistics.tolist() == [[3, 4, 2]]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_contiguous_ids_are_scored_without_a_copy(dtype):
    ids = np.zeros((2000, 4000), dtype)
    ids[:, :5] = np.arange(1, 6)
    fb.bleu(fb.padded(ids, pad_id=0), fb.padded(ids, pad_id=0))
    tracemalloc.start()
    score = fb.bleu(fb.padded(ids, pad_id=0), fb.padded(ids, pad_id=0)).score
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score == 100
    assert peak < ids.nbytes / 10


def test_each_side_has_its_own_padding():
    gold = [[-100, -100, 5, 6, 7, 8, 9], [5, 6, 7, 4, -100, -100, -100]]
    assert fb.bleu(fb.padded(ROWS, pad_id=0), fb.padded(gold, pad_id=-100)).score == 100


def test_lengths_count_from_the_first_column():
    assert rows_of(fb.padded(ROWS, lengths=[6, 1], skip=2)) == [[7, 8, 9, 0], []]
    with pytest.raises(fb.InputError, match="lengths= replaces eos_id="):
        fb.padded(ROWS, lengths=[3, 3], eos_id=6)
    assert rows_of(fb.padded(ROWS, lengths=[3, 3], eos_id=6, as_is=True)) == [[5, 6, 7]] * 2


@pytest.mark.parametrize("shape", [(0, 4), (0, 0), (2, 0)])
def test_lengths_of_an_array_without_ids(shape):
    tokens = fb.padded(np.zeros(shape, int), lengths=[0] * shape[0])
    assert tokens.lengths.tolist() == [0] * shape[0]


def test_a_negative_id_is_refused_until_it_is_named_as_padding():
    generated, gold = [[5, 6, 7, 8, 1, 1], [5, 6, 7, 8, 1, -100]], [[5, 6, 7, 8]] * 2
    with pytest.raises(fb.InputError, match=r"row 1, position 5: .*pad_id=\(1, -100\)"):
        fb.bleu(fb.padded(generated, pad_id=1), gold)
    assert fb.bleu(fb.padded(generated, pad_id=(1, -100)), gold).score == 100
    with pytest.raises(fb.InputError, match=r"hypotheses, row 1, position 5: .* -100"):
        fb.bleu(generated, gold)


@pytest.mark.parametrize("options", [{"pad_id": 0}, {"lengths": [[5, 4], [0, 7]]}])
def test_a_reference_row_of_padding_is_missing(options):
    references = np.array([ROWS, [[0] * 7, [5, 6, 7, 4, 3, 3, 3]]])
    result = fb.bleu(fb.padded(ROWS, pad_id=0), fb.padded(references, **options))
    assert result.statistics[:, 1].tolist() == [5, 7]
    assert result.signature.startswith("nrefs:var|")
    references[1] = 0
    with pytest.raises(fb.InputError, match=r"segment 2 .* has no reference"):
        fb.bleu(fb.padded(ROWS, pad_id=0), fb.padded(references, pad_id=0))


def test_padded_reference_streams():
    streams = fb.References.from_streams([fb.padded(ids, pad_id=0) for ids in (ROWS[::-1], ROWS)])
    assert fb.bleu(fb.padded(ROWS, pad_id=0), streams).score == 100


def test_cpu_tensors():
    torch = pytest.importorskip("torch")
    ids = torch.tensor(ROWS)
    by_mask = fb.padded(ids.to(torch.int16), lengths=(ids != 0).sum(1))
    assert fb.bleu(fb.padded(ids.T.contiguous().T, pad_id=torch.tensor(0)), by_mask).score == 100
    assert fb.bleu([ids[0, :5], list(ids[1, :4])], by_mask).score == 100
    with pytest.raises(fb.InputError, match=r"fb\.padded"):
        fb.bleu(ids, ids)
    with pytest.raises(fb.InputError, match=r"\.cpu\(\)"):
        fb.padded(ids.to("meta"), pad_id=0)
    with pytest.raises(fb.InputError, match="detach"):
        fb.padded([torch.ones(2, requires_grad=True)], pad_id=0)


@pytest.mark.parametrize(
    ("ids", "options", "cause"),
    [
        (SimpleNamespace(device=SimpleNamespace(type="cuda")), {}, r"\.cpu\(\)"),
        (np.zeros((2, 3)), {}, "integers, not float64"),
        (np.zeros((2, 3), bool), {}, "integers, not bool"),
        ([1, 2, 3], {}, r"shape \[N, L\]"),
        ([[1, 2], [3]], {}, "not a rectangular array"),
        (np.ma.masked_equal(ROWS, 0), {}, "masked array"),
        (ROWS, {"pad_id": "<pad>"}, "pad_id must be an integer"),
        (ROWS, {"eos_id": 2.0}, "eos_id must be an integer"),
        (ROWS, {"skip": 8}, "from 0 to 7"),
        (ROWS, {"lengths": [3]}, r"shape \[2\]"),
        (ROWS, {"lengths": [3, 8]}, r"lengths\[1\] is 8"),
        (ROWS, {"lengths": [-1, 2]}, r"lengths\[0\] is -1"),
    ],
)
def test_bad_arrays_and_options_are_named(ids, options, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.padded(ids, **options)
