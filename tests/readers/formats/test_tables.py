"""JSON Lines, CSV, TSV and Parquet, as programs and spreadsheets write them."""

import csv
import datetime
import gzip
import io
import json
import sys
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu import parallel
from tests.support.files import assert_reads
from tests.support.generated import edited, sentences

pytestmark = pytest.mark.usefixtures("small_chunks")

AWKWARD = ["NA", "null", "007", "1.50", "a,b;c", 'say "no"', '"Hello," she said', "a\ufeffmark"]
REFERENCES = sentences(60) + AWKWARD
HYPOTHESES = edited(sentences(60)) + AWKWARD
NAMES = ["id", "prediction", "reference"]
ROWS = [[str(i), *pair] for i, pair in enumerate(zip(HYPOTHESES, REFERENCES, strict=True))]
FORMATS = ["jsonl", "csv", "tsv", "parquet"]


@pytest.fixture
def save(tmp_path):
    def write(content, name="rows.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def csv_of(rows=ROWS, names=NAMES, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([names, *rows])
    return text.getvalue()


def parquet_of(columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, row_group_size=25)
    return sink.getvalue()


def table_of(kind, rows=ROWS, names=NAMES):
    if kind == "jsonl":
        return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)
    if kind == "parquet":
        return parquet_of(dict(zip(names, zip(*rows, strict=True), strict=True)))
    return csv_of(rows, names) if kind == "csv" else "\n".join(map("\t".join, [names, *rows]))


def check(path, expected=None, ref_column="reference", **options):
    """Score a table, which must hold the `expected` hypotheses and references."""
    assert_reads(
        path, None, expected or EXPECTED, hyp_column="prediction", ref_column=ref_column, **options
    )


EXPECTED = HYPOTHESES, [[text] for text in REFERENCES]


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_score_of_the_lists(save, write_lines, kind):
    table = save(table_of(kind), f"ROWS.{kind.upper()}")
    check(table)
    expected = fb.bleu(HYPOTHESES, REFERENCES).statistics
    hyp, ref = {"hyp_column": "prediction"}, {"ref_column": "reference"}
    for *files, columns in [
        (table, None, hyp | ref),
        (table, table, hyp | ref),
        (table, write_lines("ref.txt", REFERENCES), hyp),
        (write_lines("hyp.txt", HYPOTHESES), [table], ref),
    ]:
        (result,) = fb.score_files(*files, [fb.BLEU()], keep_sentences=True, **columns)
        assert np.array_equal(result.statistics, expected)


@pytest.mark.parametrize("kind", FORMATS)
def test_column_names(save, kind):
    path = save(table_of(kind, names=["id", " Prediction", "REFERENCE "]), f"rows.{kind}")
    check(path)
    path = save(table_of(kind), f"rows.{kind}")
    check(path, (HYPOTHESES, [[row[2], row[0]] for row in ROWS]), ("reference", "id"))
    listed = "'id', 'prediction', 'reference'"
    with pytest.raises(fb.InputError, match=f"no column 'gold'; its columns are {listed}"):
        check(path, ref_column=("reference", "gold"))
    with pytest.raises(fb.InputError, match=f"{listed}: choose one with hyp_column="):
        fb.score_files(path, None, [fb.BLEU()])
    with pytest.raises(fb.InputError, match="more than one column 'prediction'"):
        check(save(table_of(kind, names=["PREDICTION", "Prediction", "reference"]), f"rows.{kind}"))


def kept(command, path, *columns):
    flags = [word for column in columns for word in ("--keep-column", column)]
    named = "--hyp-column", "prediction", "--ref-column", "reference"
    rows = command("-i", path, *named, *flags, "-sl", "-f", "jsonl")[1].splitlines()
    return [[row[column] for column in columns] for row in map(json.loads, rows)]


@pytest.mark.parametrize("kind", FORMATS)
def test_kept_columns(command, save, kind):
    path = save(table_of(kind), f"rows.{kind}")
    assert kept(command, path, "id", "prediction") == [row[:2] for row in ROWS]


def test_kept_values_have_a_form_in_json(command, save):
    day = datetime.date(2020, 1, 2)
    columns = {"prediction": ["a"], "reference": ["a"], "n": [3], "days": [[day]]}
    path = save(parquet_of(columns), "a.parquet")
    assert kept(command, path, "n", "days") == [[3, ["2020-01-02"]]]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "tsv"])
def test_compressed_encoded_and_piped(save, monkeypatch, kind):
    packed = gzip.compress(table_of(kind).encode("utf-16"))
    check(save(packed, f"rows.{kind}.gz"), encoding="utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table_of(kind).encode())))
    check("-", table_format=kind)


cells = st.lists(st.sampled_from([*'a é,;\t"\n\r\0', "\r\n", "x" * 40]), max_size=8).map("".join)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([3, 64, 700]),
)
def test_any_quoted_cell_at_any_buffer_size(save, monkeypatch, pairs, delimiter, size):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", size)
    text = csv_of([["1", *pair] for pair in pairs], delimiter=delimiter, lineterminator="\r\n")
    with warnings.catch_warnings(action="ignore"):
        check(save(text), ([h.rstrip() for h, _ in pairs], [r.rstrip() for _, r in pairs]))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + csv_of(lineterminator="\r\n"),
        csv_of(lineterminator="\r\r\n"),
        csv_of(delimiter=";"),
        csv_of(delimiter="\t"),
        csv_of(quoting=csv.QUOTE_ALL),
        "sep=;\n" + csv_of(delimiter=";"),
        'Results, "run 3\n\n,,\n' + csv_of(),
        csv_of([*ROWS[:9], [], ["", "", ""], [" "], *ROWS[9:], *[["", "", ""]] * 500]),
        csv_of(ROWS[:30]) + csv_of(ROWS[30:]),
        csv_of([[*row, ""] for row in ROWS], [*NAMES, ""])[:-1],
    ],
    ids=[
        *("excel", "doubled returns", "semicolons", "tabs", "all quoted", "sep line", "title"),
        *("empty rows", "joined files", "empty column"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*holds no data")
def test_csv_as_it_is_saved(save, text):
    check(save(text))


def test_skipped_rows_are_noted_where_segments_are_numbered(save):
    path = save(csv_of([*ROWS[:3], ["", "", ""], *ROWS[3:]]))
    columns = {"hyp_column": "prediction", "ref_column": "reference"}
    fb.score_files(path, None, [fb.BLEU()], **columns)
    with pytest.warns(fb.InputWarning, match="line 5 holds no data"):
        fb.score_files(path, None, [fb.BLEU()], keep_sentences=True, **columns)


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_an_empty_row_of_one_column_is_an_empty_cell(save):
    path = save('prediction\na b c d\n\n""\r\n\r\nb\n')
    check(path, (["a b c d", "", "", "", "b"],) * 2, "prediction")


@pytest.mark.parametrize("kind", ["csv", "tsv"])
def test_a_lone_carriage_return_is_whitespace(save, kind):
    text = table_of(kind, [["1", "a_b", "c"]]).replace("_", "\r")
    check(save(text, f"rows.{kind}"), (["a b"], ["c"]))


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('1,a,"never closes\n2,b,c\n', "line 72: a cell opens with a quote"),
        ('1,a,"closed by the next\n2,b,"c"\n', "line 72: a cell opens with a quote"),
        ('1,"Hello" she said,c\n', "line 72: .*quoting='none'"),
        ("\n1,a, b,c\n", "line 73 has 4 cells, but the header has 3"),
        ("Total\n", "line 72 has 1 cell"),
        (b'1,"a\nb\xe9",c\n', "line 73 is not UTF-8"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(save, rest, cause):
    sound = csv_of([["0", "two\nlines", "x"], *ROWS]).encode()
    with pytest.raises(fb.InputError, match=cause):
        check(save(sound + (rest.encode() if isinstance(rest, str) else rest)))


def test_a_space_before_an_opening_quote(save):
    with pytest.raises(fb.InputError, match="line 2 has a space before"):
        check(save('prediction, reference\na, "b c"\n'))


@pytest.mark.parametrize("cell", ['say "no"', "two\nlines", "a\ttab"])
@pytest.mark.parametrize("column", NAMES[1:])
def test_tsv_quoted_by_pandas_needs_the_flag(save, cell, column):
    frame = pd.DataFrame({"prediction": ["a", "b"], "reference": ["c", "d"]})
    frame.loc[1, column] = cell
    path = save(frame.to_csv(sep="\t"), "rows.tsv")
    with pytest.raises(fb.InputError, match=r"line \d.*quoting='csv'"):
        check(path)
    check(path, (list(frame.prediction), list(frame.reference)), quoting="csv")


def test_quotes_in_tsv(save):
    def tsv(*rows):
        return save(table_of("tsv", [["1", *row] for row in rows]), "rows.tsv")

    check(
        tsv(['"Yes."', '"No, no."'], ['"opens', 'closes"']),
        (['"Yes."', '"opens'], [['"No, no."'], ['closes"']]),
    )
    excel = tsv(['"Yes, yes."', "Yes."], ["No.", '"No, no."'])
    with pytest.raises(fb.InputError, match=r"line 2 .*quoting='csv'"):
        check(excel)
    check(excel, (['"Yes, yes."', "No."], ["Yes.", '"No, no."']), quoting="none")
    with pytest.raises(fb.InputError, match="quoted header"):
        check(save(csv_of(delimiter="\t", quoting=csv.QUOTE_ALL), "rows.tsv"))
    check(save(csv_of(), "commas.tsv"))


def test_json_lines_as_they_are_written(save):
    lines = [
        '{"prediction": "two\\nlines", "reference": "a", "loss": NaN}',
        "",
        '{"reference": ["b", null, "c"], "prediction": 1.50}',
        '{"Prediction": "\\ud83d", "reference": 1e3}',
    ]
    check(
        save("\r\n".join(lines), "rows.json"),
        (["two\nlines", "1.50", "\ud83d"], [["a"], ["b", "c"], ["1e3"]]),
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"prediction": null, "reference": "a"}', "line 70 has null in the column 'prediction'"),
        ('{"prediction": ["a", "b"], "reference": "a"}', "line 70 has a list"),
        ('{"prediction": "a", "reference": [1, 2]}', "line 70 has a number"),
        ('{"prediction": "a", "reference": {"b": 1}}', "line 70 has an object"),
        ('{"prediction": "a", "reference": NaN}', "segment 69 .* no reference"),
        ('{"prediction": "a"}', "line 70 has no column 'reference'"),
        ('{"prediction": "a", "refer', "line 70 is not JSON"),
        ('["a", "b"]', "line 70 holds a list"),
    ],
)
def test_a_faulty_record_is_named(save, line, cause):
    with pytest.raises(fb.InputError, match=cause):
        check(save(f"{table_of('jsonl')}\n{line}", "rows.jsonl"))


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_lists_and_nulls_are_references(save, kind):
    rows = [["a", ["b", None, "c"], None], ["d", None, "e"], ["f", [], "g"], ["h", [" "], "i"]] * 20
    path = save(table_of(kind, rows, ["prediction", "many", "one"]), f"rows.{kind}")
    expected = [["b", "c"], ["e"], ["g"], ["i"]] * 20
    check(path, (list("adfh") * 20, expected), ("many", "one"), blank_ref="missing")


@pytest.mark.parametrize(
    "kind",
    [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())],
)
def test_parquet_string_types(save, kind):
    columns = {
        "prediction": pa.array(HYPOTHESES).cast(kind),
        "reference": pa.array([[text] for text in REFERENCES], pa.large_list(pa.large_string())),
        "unfilled": pa.nulls(len(ROWS), pa.float64()),
    }
    check(save(parquet_of(columns), "a.parquet"), ref_column=("reference", "unfilled"))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"prediction": ["a"] * 39 + [None]}, "row 40 has null in the column 'prediction'"),
        ({"prediction": [1.5] * 40}, "double in the column 'prediction'"),
        ({"prediction": [["a", "b"]] * 40}, "list.* in the column 'prediction'"),
        ({"reference": [[1, 2]] * 40}, "list.* in the column 'reference'"),
        ({"reference": [b"\xe9"] * 40}, "not UTF-8 in the column 'reference'"),
    ],
)
def test_parquet_that_is_not_text(save, columns, cause):
    content = parquet_of({"prediction": range(40), "reference": ["a"] * 40} | columns)
    with pytest.raises(fb.InputError, match=cause):
        check(save(content, "rows.parquet"))


def test_damaged_or_piped_parquet(save):
    content = table_of("parquet")
    for faulty in (content[:-9], b"", content[:4] + bytes(1500) + content[1504:]):
        with pytest.raises(fb.InputError, match="damaged"):
            check(save(faulty, "rows.parquet"))
    with pytest.raises(fb.InputError, match="plain file"):
        check("-", table_format="parquet")


@pytest.mark.parametrize("text", ["", "\n\n", "id,prediction,reference\n"])
def test_a_table_with_no_rows(save, text):
    with pytest.raises(fb.InputError, match="no segments"):
        check(save(text))


def test_options_that_do_not_suit_the_files(save, write_lines):
    table, lines = save(csv_of()), write_lines("ref.txt", REFERENCES)
    for *files, options, cause in [
        (lines, lines, {"hyp_column": "a"}, "needs a table.* hyp_column="),
        (lines, lines, {"ref_column": "a"}, "needs a table.* ref_column="),
        (table, None, {"hyp_column": "prediction"}, "ref_column="),
        (save(csv_of(), "rows.txt"), lines, {"table_format": "csv"}, "with hyp_column="),
        (lines, table, {}, "choose one with ref_column="),
        (save(csv_of(), "rows"), lines, {"hyp_column": "a"}, "table_format="),
        (save(csv_of(ROWS[1:]), "a.csv"), lines, {"hyp_column": "id"}, "67 rows, but .* 68 lines"),
    ]:
        with pytest.raises(fb.InputError, match=cause):
            fb.score_files(*files, [fb.BLEU()], **options)
    assert fb.score_files(table, table, [fb.BLEU()], table_format="lines")[0].segments == 69


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_without_pyarrow_the_extra_is_named(save, monkeypatch, kind):
    path = save(table_of(kind), f"rows.{kind}")
    monkeypatch.setitem(sys.modules, f"pyarrow.{kind}", None)
    with pytest.raises(fb.InputError, match=r"\[tables\]"):
        check(path)


@pytest.mark.parametrize(
    "text",
    [
        "id,type,content\n1,text,the cat\n2,text,a dog\n",
        "Run 3\n\nid;type;content;\n1;image;a.png;\n2;text;a dog;\n",
        ",type,content\n0,text,the cat\n1,text,a dog\n",
        "id,content\n1,a;text;b\n2,c;d;e\n",
    ],
)
def test_a_row_of_data_is_no_header(save, text):
    with pytest.raises(fb.InputError, match=r"no column 'text'; its columns are .*'content'"):
        fb.score_files(save(text), None, [fb.WER()], hyp_column="text", ref_column="text")


@pytest.mark.parametrize("title", ["Run 3,,", "Model,small,", "Results, run 3", ",,Run 3"])
def test_a_row_with_empty_cells_is_a_title(save, title):
    check(save(f"{title}\n{csv_of()}"))


def test_the_id_is_found_among_very_many_columns_like_it(save, monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 21)

    def table(name, order):
        rows = ({f"key{n}_id": 0 for n in range(20_000)} | {"id": i, "t": "a b"} for i in order)
        return save("\n".join(map(json.dumps, rows)), name)

    files = table("a.jsonl", [1, 2]), table("b.jsonl", [2, 1])
    with pytest.raises(fb.InputError, match="id_column='id'"):
        fb.score_files(*files, [fb.WER()], hyp_column="t", ref_column="t")
