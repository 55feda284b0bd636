"""Other libraries' columns, wherever a list of strings is accepted."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastbleu as fb
from fastbleu.inputs.containers import column_of
from tests.support.generated import edited, sentences

pytestmark = pytest.mark.filterwarnings("ignore:.*empty output")

REFERENCES = sentences(40)
HYPOTHESES = [*edited(REFERENCES[:-1]), ""]
SPARSE = [None if index % 3 else text for index, text in enumerate(edited(REFERENCES, seed=5))]


def dataset(items):
    return pytest.importorskip("datasets").Dataset.from_dict({"text": items})


CONTAINERS = {
    "pandas": pd.Series,
    "pandas objects": lambda items: pd.Series(items, dtype=object),
    "pandas NA": lambda items: pd.Series(items, dtype="string[python]"),
    "pandas arrow": lambda items: pd.Series(items, dtype=pd.ArrowDtype(pa.string())),
    "pandas categories": lambda items: pd.Series(items, dtype="category"),
    "pandas reordered": lambda items: pd.Series(items[::-1]).iloc[::-1],
    "pandas array": lambda items: pd.Series(items).array,
    "pandas index": pd.Index,
    "pandas values": lambda items: pd.Series(items).to_numpy(),
    "polars": pl.Series,
    "polars categories": lambda items: pl.Series(items, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow slice": lambda items: pa.array(["x", *items, "y"], pa.large_string())[1:-1],
    "arrow chunks": lambda items: pa.chunked_array([items[:7], [], items[7:]], pa.string()),
    "arrow views": lambda items: pa.array(items, pa.string_view()),
    "arrow dictionary": lambda items: pa.array(items).dictionary_encode(),
    "numpy": np.array,
    "numpy strings": lambda items: np.array(items, np.dtypes.StringDType(na_object=None)),
    "dataset": lambda items: dataset(items)["text"],
    "dataset reordered": lambda items: dataset(items[::-1]).select(range(39, -1, -1))["text"],
    "generator": lambda items: (item for item in items),
}


def assert_same(ours, theirs):
    assert np.array_equal(ours.statistics, theirs.statistics)
    assert ours.signature == theirs.signature


@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
def test_columns_of_strings(make):
    assert_same(fb.bleu(make(HYPOTHESES), make(REFERENCES)), fb.bleu(HYPOTHESES, REFERENCES))
    streams = fb.References.from_streams([make(REFERENCES), make(SPARSE)])
    cells = list(zip(REFERENCES, SPARSE, strict=True))
    assert_same(fb.chrf(make(HYPOTHESES), streams), fb.chrf(HYPOTHESES, cells))
    with pytest.raises(fb.InputError, match=r"hypotheses\[1\] is None"):
        fb.bleu(make(SPARSE), REFERENCES)


@pytest.mark.parametrize(
    "make",
    [
        pd.Series,
        pl.Series,
        pa.array,
        lambda cells: pa.array(cells).to_pandas(),
        lambda cells: pd.DataFrame(cells).to_numpy(),
        lambda cells: dataset(cells)["text"],
    ],
)
def test_cells_that_hold_lists(make):
    cells = [list(cell) for cell in zip(REFERENCES, SPARSE, strict=True)]
    assert_same(fb.bleu(HYPOTHESES, make(cells)), fb.bleu(HYPOTHESES, cells))


def test_a_column_left_empty_is_missing_throughout():
    streams = fb.References.from_streams([pd.Series(REFERENCES), pd.Series([np.nan] * 40)])
    assert_same(fb.bleu(HYPOTHESES, streams), fb.bleu(HYPOTHESES, REFERENCES))


def test_nan_among_numbers_stays():
    assert np.isnan(column_of(pd.Series([1.0, np.nan]), "sums")[1])


def test_arrow_memory_is_not_copied():
    strings = pa.array(REFERENCES, pa.large_string())
    for column in (strings[3:], pd.Series(strings, dtype=pd.ArrowDtype(strings.type))):
        data = column_of(column, "references").data
        assert np.shares_memory(data, np.frombuffer(strings.buffers()[2], np.uint8))


def test_a_dataset_keeps_its_transform():
    shouted = dataset(REFERENCES).with_transform(
        lambda rows: {"text": [text.upper() for text in rows["text"]]}
    )
    assert fb.bleu(shouted["text"], [text.upper() for text in REFERENCES]).score == 100


@pytest.mark.parametrize("column", [pa.chunked_array([], pa.string()), pd.Series([], dtype=str)])
def test_empty_columns(column):
    with pytest.raises(fb.InputError, match="no segments"):
        fb.bleu(column, column)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_whole_table_is_refused(make):
    with pytest.raises(fb.InputError, match="one of its columns"):
        fb.bleu(make({"text": HYPOTHESES}), REFERENCES)


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_other_entry_points(make):
    texts = HYPOTHESES[:8]
    assert fb.self_bleu(make(texts)).score == fb.self_bleu(texts).score
    pairwise = fb.pairwise(make(texts), make(texts), fb.ChrF())
    assert np.array_equal(pairwise, fb.pairwise(texts, texts, fb.ChrF()))
    lengths = fb.Vocabulary().encode(make(texts)).lengths
    assert np.array_equal(lengths, fb.Vocabulary().encode(texts).lengths)
    table = fb.sweep({"a": make(HYPOTHESES)}, make(REFERENCES), [fb.BLEU()])
    assert table["a"][0].score == fb.bleu(HYPOTHESES, REFERENCES).score


def test_the_labels_of_a_series_play_no_part():
    labels = ["columns", "column_names", *map(str, range(38))]
    expected = fb.bleu(HYPOTHESES, REFERENCES).score
    assert fb.bleu(pd.Series(HYPOTHESES, index=labels), REFERENCES).score == expected

    lists = [text.split() for text in REFERENCES]
    shifted = [pd.Series(words, index=range(3, 3 + len(words))) for words in lists]
    assert fb.bleu(shifted, shifted).score == 100


def test_an_empty_cell_may_come_before_a_token_list():
    lists = [text.split() for text in REFERENCES]
    assert fb.bleu(lists, [[np.nan, words] for words in lists]).score == 100
