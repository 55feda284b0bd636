"""Paths into records, arrays of JSON, folders of Parquet, and tables without a header."""

import json
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu import limits, parallel
from fastbleu.readers import Reading
from fastbleu.readers.align.aligned import chunks_of_files
from fastbleu.readers.formats import arrow_json, json_lines
from fastbleu.readers.formats.sources import sources_of
from tests.support.files import HYPOTHESES, REFERENCES, assert_scores, save, save_table, score

pytestmark = pytest.mark.usefixtures("small_chunks", "here")

PAIRS = list(zip(HYPOTHESES, REFERENCES, strict=True))
RECORDS = [
    {
        "doc": {"translation": {"de": reference, "en": "source"}},
        "resps": [[hypothesis]],
        "filtered_resps": [hypothesis],
        "response": {"body": {"choices": [{"message": {"content": hypothesis}}]}},
        "messages": [{"content": "a question"}] * (i % 3) + [{"content": hypothesis}],
        "a.b": hypothesis,
        "a": {"b": "not this one"},
    }
    for i, (hypothesis, reference) in enumerate(PAIRS)
]
REFERENCE = {"ref_column": "doc.translation.de"}
FLAT = {"hyp_column": "h", "ref_column": "r"}


@pytest.fixture(params=["json", "arrow", "array", "parquet"])
def dump(request, monkeypatch):
    """Saves records for each of the parsers."""
    if request.param == "arrow":
        monkeypatch.setattr(arrow_json, "SMALLEST_BLOCK", 0)
    suffix = {"array": "json", "parquet": "parquet"}.get(request.param, "jsonl")
    return lambda records=RECORDS: save_table(f"dump.{suffix}", records)


def test_paths(dump):
    path, chat = dump(), "response.body.choices.0.message.content"
    for column in "filtered_resps", "resps", "resps.0.0", chat, "Messages.-1.content", "a.b":
        assert_scores(score(path, None, hyp_column=column, **REFERENCE))


@pytest.mark.parametrize("missing", ["error", "empty"])
@pytest.mark.parametrize("column", ["response.choices.0.text", "response.body", "messages.x"])
def test_a_wrong_path_shows_the_right_ones(dump, column, missing):
    if column == "response.body":
        pattern = r"choices.*where text belongs|where text belongs.*choices\.0\.message\.content"
    else:
        pattern = r"no column .* 'response\.body\.choices\.0\.message\.content'"
    with pytest.raises(fb.InputError, match=pattern):
        score(dump(), None, hyp_column=column, missing=missing, **REFERENCE)


@pytest.mark.parametrize("failure", [None, {"body": None}, {"body": {"choices": []}}])
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_failed_requests(dump, failure):
    path = dump(
        [row | {"response": failure} if i in (0, 30) else row for i, row in enumerate(RECORDS)]
    )
    columns = {"hyp_column": "response.body.choices.0.message.content"} | REFERENCE
    with pytest.raises(
        fb.InputError, match=r"(line 1|record 1|row 1) has (null|no column).*missing='empty'"
    ):
        score(path, None, **columns)
    with pytest.warns(fb.InputWarning, match="scored 2 missing hypotheses"):
        result = score(path, None, missing="empty", **columns)
    assert_scores(result, ["" if i in (0, 30) else text for i, text in enumerate(HYPOTHESES)])


def test_several_samples_need_an_index(dump):
    path = dump({"h": [h, "another"], "r": r} for h, r in PAIRS)
    with pytest.raises(fb.InputError, match=r"a list of 2 strings.*'h\.0'"):
        score(path, None, **FLAT)
    assert_scores(score(path, None, hyp_column="h.0", ref_column="r"))


def test_a_string_is_not_indexed():
    path = save_table("a.jsonl", [{"h": ["a"], "r": "a"}, {"h": "b", "r": "b"}])
    with pytest.raises(fb.InputError, match=r"line 2 has no column 'h\.0'"):
        score(path, None, hyp_column="h.0", ref_column="r")


def test_paths_to_keep_and_to_group_by(dump, command):
    options = "-i", dump(), "--hyp-column", "resps", "--ref-column", "doc.translation.de"
    _, out, _ = command(*options, "-sl", "-f", "jsonl", "--keep-column", "messages.-1")
    assert [json.loads(line)["messages.-1"] for line in out.splitlines()] == [
        {"content": text} for text in HYPOTHESES
    ]
    result = score(options[1], None, hyp_column="resps", group_by="doc.translation.en", **REFERENCE)
    assert result.by()["source"].score == result.score
    result = score(options[1], None, hyp_column="resps", group_by="filtered_resps", **REFERENCE)
    assert list(result.by()) == list(dict.fromkeys(HYPOTHESES))


@pytest.mark.parametrize("kind", [pa.list_(pa.string(), 2), pa.large_list(pa.string_view())])
def test_other_kinds_of_list_in_parquet(kind):
    lists = pa.array([[reference, hypothesis] for hypothesis, reference in PAIRS], kind)
    pq.write_table(pa.table({"pair": lists}), "a.parquet", row_group_size=15)
    assert_scores(score("a.parquet", None, hyp_column="pair.-1", ref_column="pair.0"))


def test_pyarrow_parses_regular_blocks_and_is_not_needed(monkeypatch):
    monkeypatch.setattr(arrow_json, "SMALLEST_BLOCK", 0)
    path, columns = (
        save_table("a.jsonl", RECORDS),
        {"hyp_column": "messages.-1.content"} | REFERENCE,
    )
    with monkeypatch.context() as patch:
        patch.setattr(json_lines, "_Records", None)
        assert_scores(score(path, None, **columns))
    monkeypatch.setitem(sys.modules, "pyarrow.json", None)
    monkeypatch.setattr(arrow_json, "_is_usable", arrow_json._is_usable.__wrapped__)
    assert_scores(score(path, None, **columns))


ODD_VALUES = [
    *('"a "', '"é\\n\\u0000"', '"\\ud83d"', '"\\ude00"', '"raw\ttab"', '"2020-01-01"'),
    *("7", "-0", "1.50"),
    *("null", "NaN", "Inf", "true", "[]", '["a"]', '["a", null]', '[["a"]]', "[1]", "{}", "1" * 30),
    *('"a", "h": "twice"', '"a"} {"h": "b", "r": "c", "k": "d"', "[{}\n,{}]", '"a",'),
]  # fmt: skip
cells = st.one_of(st.just('"plain"'), st.just('"plain"'), st.sampled_from(ODD_VALUES))


@settings(max_examples=150)
@given(st.tuples(cells, cells, cells), st.lists(st.tuples(st.integers(0, 2), cells), max_size=2))
def test_pyarrow_reads_as_json_does(monkeypatch, first, changes):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 10_000)
    rows = [first, *((*first[:i], cell, *first[i + 1 :]) for i, cell in changes)]
    path = save("a.jsonl", ('{{"h": {}, "r": {}, "k": {}}}'.format(*row) for row in rows))
    reading = Reading(hyp_column="h", ref_columns=("r",), keep_columns=("k",))

    def read(smallest):
        monkeypatch.setattr(arrow_json, "SMALLEST_BLOCK", smallest)
        try:
            (parsed,) = (chunk.parsed() for chunk in chunks_of_files(sources_of(path, [], reading)))
        except fb.InputError as error:
            return str(error)
        return repr([(c.texts.strings(), c.lengths) for c in parsed.columns] + [parsed.kept])

    assert read(0) == read(1 << 30)


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_an_array_of_records(indent):
    text = json.dumps([{"h": h, "r": r} for h, r in PAIRS], indent=indent)
    assert_scores(score(save("a.json", f"\ufeff\n {text}\n\n".replace("\n", "\r\n")), None, **FLAT))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"h": "a", "r": "a"}, {"h": "b"}]', "record 2 has no column 'r'"),
        ('[\n{"h": "a",\n"r": "a"},\n{"h": "b"}]', "record 2 has no column 'r'"),
        ('[\n{"h": "a", "r": "a"},\n{"h": "b", ', "line 3 is not JSON|line 4 is not JSON"),
        ('[\n{"h": "a", "r": "a"}\n{"h": "b", "r": "b"}]', "line 3 is not JSON"),
        ('[\n{"h": "a", "r": "a"}]\n[]', "line 3 is not JSON"),
        (b'[\n{"h": "a",\n"r": "\xe9"}]', "line 3 is not UTF-8"),
        ('["a", "b"]', "record 1 holds a string"),
        ("[" * 100_000, "not JSON"),
        ("[]", "no segments"),
    ],
    ids=range(9),
)
def test_a_faulty_array(text, cause):
    with pytest.raises(fb.InputError, match=cause):
        score(save("a.json", text), None, **FLAT)


@pytest.mark.parametrize("indent", [None, 1])
def test_only_an_array_has_a_limit(monkeypatch, indent):
    records = [{"h": h, "r": r} for h, r in PAIRS]
    text = json.dumps(records, indent=indent)
    monkeypatch.setattr(limits, "MAX_DOCUMENT_SIZE", len(text))
    assert_scores(score(save("a.json", text), None, **FLAT))
    monkeypatch.setattr(limits, "MAX_DOCUMENT_SIZE", 1000)
    with pytest.raises(fb.InputError, match=r"limit of 1,000 bytes.*JSON Lines"):
        score("a.json", None, **FLAT)
    assert_scores(score(save("a.json", map(json.dumps, records)), None, **FLAT))


def test_one_list_is_still_one_pool(command):
    assert command("mbr", save("a.json", '["x", "a b", "a b"]'))[1] == "a b\n"
    assert command("mbr", save("a.json", '[["x", "a b", "a b"], ["c"]]'))[1] == "a b\nc\n"


def test_a_folder_of_parquet():
    for number in range(20):
        rows = ({"h": h} for h in HYPOTHESES[2 * number : 2 * number + 2])
        save_table(f"out/day={number // 10}/part-{number}.parquet", rows)
    save("out/_SUCCESS", ""), save("out/_temporary/a.parquet", ""), save("out/README.md", "")
    assert_scores(score("out", save("ref.txt", REFERENCES), hyp_column="h"))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", ","), ("a.csv", ";")])
def test_no_header(name, separator, first):
    frame = pd.DataFrame([(i, *pair) for i, pair in enumerate(PAIRS, first)])
    frame.to_csv(name, sep=separator, header=False, index=False)
    references = save("ref.txt", REFERENCES)
    for column in "1", "2":
        with pytest.raises(fb.InputError, match="no_header=True"):
            score(name, references, hyp_column=column)
    assert_scores(score(name, None, hyp_column="2", ref_column="3", no_header=True, quoting="csv"))
    with pytest.raises(fb.InputError, match="no column '4'; its columns are '1', '2', '3'"):
        score(name, references, hyp_column="4", no_header=True, quoting="csv")


def test_a_title_needs_a_header():
    path = save("a.csv", "Run 3\n" + pd.DataFrame(PAIRS).to_csv(header=False))
    with pytest.raises(fb.InputError, match=r"line 1 has 1 cell, but other rows have 3.*title"):
        score(path, None, hyp_column="2", ref_column="3", no_header=True)


@pytest.mark.parametrize("title", ["", "Run 3\n\n"])
@pytest.mark.parametrize("names", [["0", "1"], ["2023", "2024"]])
def test_numbers_may_be_names(title, names):
    path = save("a.csv", title + pd.DataFrame(PAIRS, columns=names).to_csv())
    assert_scores(score(path, None, hyp_column=names[0], ref_column=names[1]))


@pytest.mark.filterwarnings("ignore:.*line 12 holds no data")
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("place", [0, 2])
def test_a_line_break_in_a_header_cell(place, end):
    frame = pd.DataFrame(PAIRS, columns=["h", "r"])
    frame.insert(place, f"Notes{end}h, r, c", "x")
    halves = (part.to_csv(index=False, lineterminator=end) for part in (frame[:9], frame[9:]))
    assert_scores(score(save("a.csv", "".join(halves)), None, **FLAT))
    path = save("a.tsv", frame.to_csv(index=False, sep="\t", lineterminator=end))
    with pytest.raises(fb.InputError, match="quoting='csv'"):
        score(path, None, **FLAT)
    assert_scores(score(path, None, quoting="csv", **FLAT))


def test_a_star_is_every_item_of_a_list(dump, command):
    several = [[f"{text} {n}" for n in range(1 + i % 3)] for i, text in enumerate(REFERENCES)]
    records = (
        {
            "h": ours,
            "answers": [{"text": None}, *({"text": text} for text in texts)],
            "groups": [{"names": []}, *({"names": [text]} for text in texts)],
        }
        for ours, texts in zip(HYPOTHESES, several, strict=True)
    )
    path = dump(records)
    for column in "answers.*.text", "groups.*.names.*", "groups.*.names.0":
        assert_scores(score(path, None, hyp_column="h", ref_column=column), HYPOTHESES, several)
    with pytest.raises(fb.InputError, match=r"list of 2 strings.*'answers\.0\.text'"):
        score(path, None, hyp_column="answers.*.text", ref_column="h")
    with pytest.raises(fb.InputError, match=r"no column 'answers\.\*\.txt'"):
        score(path, None, hyp_column="h", ref_column="answers.*.txt")
    winners = command("mbr", path, "--hyp-column", "groups.*.names.*")[1].splitlines()
    assert all(map(list.__contains__, several, winners))
    assert len(winners) == 40


BY_COLUMNS = {"id": list(range(40)), "h": HYPOTHESES, "r": REFERENCES}


@pytest.mark.parametrize(
    ("text", "prefix"),
    [
        (json.dumps(BY_COLUMNS | {"model": "small"}), ""),
        (json.dumps({"data": BY_COLUMNS}, indent=2), "data."),
        (pd.DataFrame(BY_COLUMNS).to_json(), ""),
        (json.dumps({"rows": pd.DataFrame(BY_COLUMNS).to_dict("records")}), "rows.*."),
    ],
    ids=["lists", "nested", "pandas", "records"],
)
def test_one_object_with_a_list_for_each_column(text, prefix):
    path, columns = save("a.json", text), {key: prefix + name for key, name in FLAT.items()}
    assert_scores(score(path, None, **columns))
    assert_scores(score(path, path, **columns, id_column=f"{prefix}id"))
    assert_scores(score(save("hyp.txt", HYPOTHESES), path, ref_column=columns["ref_column"]))


@pytest.mark.parametrize("hypothesis", ["a b", ["a b"]])
def test_one_record_with_several_references_is_one_segment(hypothesis):
    path = save("a.json", json.dumps({"h": hypothesis, "r": ["c d", "a b"]}))
    (result,) = fb.score_files(path, None, [fb.ChrF()], **FLAT)
    assert (result.segments, result.score) == (1, 100)


def test_pyarrow_is_left_out_under_a_small_limit_on_address_space(monkeypatch):
    resource = pytest.importorskip("resource")
    for limit, usable in (500_000 << 10, False), (resource.RLIM_INFINITY, True):
        monkeypatch.setattr(resource, "getrlimit", lambda _, limit=limit: (limit, limit))
        assert arrow_json._is_usable.__wrapped__() == usable
