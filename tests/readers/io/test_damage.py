"""Files that were joined, damaged, or saved in another encoding than their partner."""

import bz2
import gzip
import json
import lzma
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastbleu as fb
from fastbleu import parallel
from tests.support.files import HYPOTHESES, REFERENCES, assert_scores, save, save_table, score

pytestmark = pytest.mark.usefixtures("small_chunks", "here")

CLEAN = "".join(f"{text}\n" for text in HYPOTHESES).encode()
PAIRS = [{"h": h, "r": r} for h, r in zip(HYPOTHESES, REFERENCES, strict=True)]
COLUMNS = {"hyp_column": "h", "ref_column": "r"}


@pytest.fixture
def ref():
    return save("ref.txt", REFERENCES)


@pytest.mark.parametrize("side", ["hyp", "ref"])
def test_one_side_in_another_encoding(command, side):
    for name in "hyp", "ref":
        save(name, "le café a été fermé\n".encode("cp1252" if name == side else "utf-8"))
    for job in [], ["sweep"], ["explain", "--line", 1]:
        assert f"with --{side}-encoding" in command(*job, "ref", "-i", "hyp")[2]
        assert "100.0" in command(*job, "ref", "-i", "hyp", f"--{side}-encoding", "cp1252")[1]


def test_a_bad_byte_late_in_a_large_buffer(monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 20)
    with pytest.raises(fb.InputError, match="line 40,001 is not UTF-8"):
        score(save("a.txt", "un café noir\n".encode() * 40_000 + b"caf\xe9\n"), "a.txt")


def test_byte_order_marks_of_joined_files(ref):
    def marked(lines):
        return [f"\ufeff{line}" if i in (0, 20) else line for i, line in enumerate(lines)]

    with pytest.warns(fb.InputWarning, match="line 21 opens with a byte order mark"):
        result = score(save("hyp.txt", marked(HYPOTHESES)), ref)
    assert_scores(result)
    (literal,) = fb.score_files("hyp.txt", ref, [fb.BLEU(as_is=True)])
    assert (
        literal.score
        == fb.bleu([HYPOTHESES[0], *marked(HYPOTHESES)[1:]], REFERENCES, as_is=True).score
    )
    assert literal.score < result.score
    save("part-1.txt", marked(HYPOTHESES)[:20]), save("part-2.txt", marked(HYPOTHESES)[20:])
    assert_scores(score("part-*.txt", ref))
    assert_scores(score(save("a.jsonl", marked(map(json.dumps, PAIRS))), None, **COLUMNS))
    keyed = marked(f"{i} {text}" for i, text in enumerate(HYPOTHESES))
    assert_scores(score(save("a.txt", keyed), ref, hyp_format="keyed"))
    halves = (pd.DataFrame(rows).to_csv(index=False) for rows in (PAIRS[:20], PAIRS[20:]))
    path = save("a.csv", "".join(f"\ufeff{half}" for half in halves))
    assert fb.score_files(path, None, [fb.BLEU()], **COLUMNS)[0].score == score("part-*", ref).score


@pytest.mark.parametrize("end", [b"", b"\n", b"\r\n", b"\n\n"])
@pytest.mark.parametrize("lines", [b"a b\rc d", CLEAN.replace(b"\n", b"\r")], ids=["short", "long"])
def test_carriage_returns_with_any_last_line_end(lines, end):
    for name, options in ("a.txt", {}), ("a.csv", {"hyp_column": "a", "ref_column": "b"}):
        with pytest.raises(fb.InputError, match="carriage return"):
            score(save(name, lines + end), name, **options)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_several_compressed_streams(ref, suffix, module):
    first, second = module.compress(CLEAN[:999]), module.compress(CLEAN[999:])
    for padding in b"", bytes(4), bytes(1 << 17):
        assert_scores(score(save(f"a.{suffix}", first + padding + second + padding), ref))
    for damaged in b"?" + second[1:], second[:-5], second[:2]:
        with pytest.raises(fb.InputError, match="damaged"):
            score(save(f"a.{suffix}", first + damaged), ref)


def test_a_python_without_lzma(ref, monkeypatch):
    save("a.gz", gzip.compress(CLEAN)), save("a.xz", lzma.compress(CLEAN))
    monkeypatch.setitem(sys.modules, "lzma", None)
    assert_scores(score("a.gz", ref))
    with pytest.raises(fb.InputError, match=r"a\.xz needs the module lzma"):
        score("a.xz", ref)


def test_a_parquet_page_that_fails_its_checksum():
    plain = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.Table.from_pylist(PAIRS), "a.parquet", **plain)
    assert_scores(score("a.parquet", None, **COLUMNS))
    text = HYPOTHESES[5].encode()
    save("a.parquet", Path("a.parquet").read_bytes().replace(text, text.swapcase()))
    with pytest.raises(fb.InputError, match="damaged"):
        score("a.parquet", None, **COLUMNS)


@pytest.mark.parametrize("kind", [pa.string_view(), pa.list_(pa.string_view())], ids=str)
def test_string_views_with_nulls(kind):
    others = [None if i % 3 else text for i, text in enumerate(HYPOTHESES)]
    cells = others if kind == pa.string_view() else [[text] for text in others]
    pq.write_table(
        pa.Table.from_pylist(PAIRS).append_column("o", pa.array(cells, kind)), "a.parquet"
    )
    result = score("a.parquet", None, hyp_column="h", ref_column=["r", "o"])
    assert_scores(result, HYPOTHESES, list(zip(REFERENCES, others, strict=True)))


@pytest.mark.parametrize(
    "error", [pa.ArrowMemoryError("malloc"), OSError("thrift: std::bad_alloc")]
)
def test_a_lack_of_memory_is_no_damage(monkeypatch, error):
    def fail(*_, **__):
        raise error

    path = save_table("a.parquet", PAIRS)
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", fail)
    with pytest.raises(MemoryError):
        score(path, None, **COLUMNS)
