"""Line files as people have them: the clean file's score, or a message that names the cause."""

import bz2
import gzip
import io
import json
import lzma
import os
import sys
import threading
import tracemalloc
import warnings

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu import limits, parallel
from tests.support.files import assert_reads
from tests.support.generated import edited, odd_strings, sentences

pytestmark = pytest.mark.usefixtures("small_chunks")

REFERENCES = sentences(120)
HYPOTHESES = [text or "a" for text in edited(REFERENCES)]
OTHERS = [text or "a" for text in edited(REFERENCES, seed=2)]
CLEAN = "".join(f"{text}\n" for text in HYPOTHESES)
METRICS = [fb.BLEU(), fb.ChrF(whitespace=True), fb.Overlap()]


@pytest.fixture
def ref(write_lines):
    return write_lines("ref.txt", REFERENCES)


@pytest.fixture
def save(tmp_path):
    def write(content, name="hyp.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def assert_scores_as(hypothesis, references, expected=(HYPOTHESES, REFERENCES), **options):
    return assert_reads(hypothesis, references, expected, **options)


@pytest.mark.parametrize("workers", [1, 3])
def test_equals_sacrebleu(save, ref, write_lines, workers):
    references = [ref, write_lines("other.txt", OTHERS)]
    expected = HYPOTHESES, list(zip(REFERENCES, OTHERS, strict=True))
    bleu, *_ = assert_scores_as(save(CLEAN), references, expected, workers=workers)
    assert bleu.score == pytest.approx(
        sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES, OTHERS]).score
    )
    assert bleu.signature == fb.bleu(*expected).signature


def test_keeps_only_sums_unless_asked(save, ref):
    (result,) = fb.score_files(save(CLEAN), ref, [fb.BLEU()])
    assert result.score == fb.bleu(HYPOTHESES, REFERENCES).score
    with pytest.raises(fb.InputError, match="keep_sentences"):
        _ = result.sentence_scores


def test_chunks_number_their_lines(command, save, ref):
    out = command(ref, "-i", save(CLEAN), "-sl", "-f", "jsonl")[1]
    assert [json.loads(line)["line"] for line in out.splitlines()] == list(range(1, 121))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN[:-1],
        CLEAN.replace("\n", " \t\u00a0\n"),
    ],
    ids=["mark", "crlf", "crcrlf", "no final newline", "spaces"],
)
def test_harmless_differences(save, ref, content):
    assert_scores_as(save(content), ref)


@pytest.mark.parametrize("space", ["\r", "\u2028", "\f", "\x85", "\t"])
def test_only_lf_ends_a_line(save, ref, space):
    (result,) = fb.score_files(save(CLEAN.replace(" ", space)), ref, [fb.BLEU()])
    assert result.score == fb.bleu(HYPOTHESES, REFERENCES).score


@given(st.lists(odd_strings, min_size=1, max_size=8), st.sampled_from([1, 7, 64, 700]))
def test_any_text_at_any_buffer_size(save, monkeypatch, texts, size):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", size)
    lines = ["first", *(text.replace("\n", "").encode(errors="replace").decode() for text in texts)]
    lines = [line.lstrip("\ufeff") for line in lines]
    path = save("".join(f"{line}\n" for line in lines))
    expected = [line.rstrip() for line in lines]
    with warnings.catch_warnings(action="ignore"):
        assert_scores_as(path, path, (expected, expected), table_format="lines")


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_files_whose_lines_differ_much_in_length(write_lines):
    hypotheses = [""] * 900 + ["word " * 900 + "end"] + ["a"] * 99
    references = sentences(1000)
    files = write_lines("h.txt", hypotheses), write_lines("r.txt", references)
    assert_scores_as(*files, (hypotheses, references))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_compression(save, ref, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert_scores_as(save(packed, f"hyp.{suffix}"), ref)
    for faulty in (packed[:-20], packed[:40] + bytes(20) + packed[60:], CLEAN):
        with pytest.raises(fb.InputError, match=f"hyp.{suffix}"):
            fb.score_files(save(faulty, f"hyp.{suffix}"), ref, METRICS)
    with pytest.raises(fb.InputError, match=f"the suffix .{suffix.lower()}"):
        fb.score_files(save(packed), ref, METRICS)


def test_stdin_and_a_pipe(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    os.mkfifo(pipe := tmp_path / "pipe")
    text = "\n".join(REFERENCES).encode()
    threading.Thread(target=pipe.write_bytes, args=[text], daemon=True).start()
    assert_scores_as("-", pipe)
    with pytest.raises(fb.InputError, match="only once"):
        fb.score_files("-", "-", METRICS)


def test_shards_are_one_file_in_numerical_order(write_lines, ref, tmp_path):
    shards = [write_lines(f"part-{i}.txt", HYPOTHESES[10 * i : 10 * i + 10]) for i in range(12)]
    assert_scores_as(shards, [ref])
    assert_scores_as(tmp_path / "part-*.txt", [ref])
    with pytest.raises(FileNotFoundError):
        fb.score_files(tmp_path / "none-*.txt", ref, METRICS)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"])
def test_other_encodings_must_be_named(save, encoding):
    files = save(CLEAN.encode(encoding)), save("\n".join(REFERENCES).encode(encoding), "ref.txt")
    assert_scores_as(*files, encoding=encoding)
    with pytest.raises(fb.InputError, match=r"hyp.txt, line 1 .*hyp_encoding="):
        fb.score_files(*files, METRICS)


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize("fault", [b"caf\xe9 au lait", b"end\xa0", b"\xed\xa0\x80"])
def test_a_wrong_byte_is_reported_with_its_line(save, encoding, fault):
    path = save(b"some plain text here\n" * 5000 + fault + b"\nmore\n")
    with pytest.raises(fb.InputError, match=r"hyp.txt, line 5,001 .*hyp_encoding="):
        fb.score_files(path, save("a\n" * 5002, "ref.txt"), METRICS, encoding=encoding)
    lines = [line.rstrip() for line in path.read_bytes().decode("latin-1").split("\n")[:-1]]
    assert_scores_as(path, path, (lines, lines), encoding="latin-1")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("\n", "\r"), "carriage return"),
        (CLEAN + "more\n\n", r"hyp.txt has 122 lines, but .*ref.txt has 120 lines"),
        ("one\n", r"hyp.txt has 1 line, but .*ref.txt has 120 lines"),
        ("", "hyp.txt has 0 lines"),
        ('{"prediction": "a"}\n' * 120, "JSON Lines.*hyp_column="),
        (b"PK\x03\x04 sheet", "workbook"),
    ],
    ids=["cr", "longer", "shorter", "empty", "json", "workbook"],
)
def test_names_the_cause(save, ref, content, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.score_files(save(content), ref, METRICS)


@pytest.mark.parametrize(
    "options",
    [{"encoding": "hex"}, {"num_refs": 0}, {"blank_ref": "no"}, {"hyp_column": 0}, {"workers": 0}],
)
def test_bad_options(ref, options):
    with pytest.raises(fb.InputError):
        fb.score_files(ref, ref, METRICS, **options)


def test_sentences_in_place_of_a_path_or_nothing_to_score(save, ref):
    for hypothesis, references in [(3, ref), (ref, None), (ref, [[]]), (save(""), save(""))]:
        with pytest.raises(fb.InputError):
            fb.score_files(hypothesis, references, METRICS)


def test_blank_lines_after_the_last_segment_of_one_file(save, ref):
    with pytest.warns(fb.InputWarning, match="ignored 801 blank lines .*hyp.txt"):
        assert_scores_as(save(CLEAN + " \n" + "\n" * 800), ref)
    with pytest.warns(fb.InputWarning, match="ignored 1 blank line .*long.txt"):
        assert_scores_as(save(CLEAN), save(ref.read_text() + "\n", "long.txt"))


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_a_blank_last_hypothesis_is_a_segment(write_lines, ref):
    hypotheses = [*HYPOTHESES[:-1], ""]
    assert_scores_as(write_lines("h.txt", hypotheses), ref, (hypotheses, REFERENCES))


def test_a_blank_among_several_references(save, ref, write_lines):
    others = ["  " if index in (70, 119) else text for index, text in enumerate(OTHERS)]
    files = save(CLEAN), [ref, write_lines("other.txt", others)]
    with pytest.warns(fb.InputWarning, match="segment 71 .*taken as missing") as caught:
        assert "nrefs:var" in fb.score_files(*files, [fb.BLEU()])[0].signature
    assert len(caught) == 1
    (result,) = fb.score_files(*files, [fb.BLEU()], blank_ref="empty")
    assert result.score == pytest.approx(
        sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES, others]).score
    )
    assert "blank-ref" not in result.signature

    cells = [[one, other.strip() or None] for one, other in zip(REFERENCES, others, strict=True)]
    for result in assert_scores_as(*files, (HYPOTHESES, cells), blank_ref="missing"):
        assert "nrefs:var" in result.signature
        assert "blank-ref:missing" in result.signature
    with pytest.raises(fb.InputError, match=r"segment 71 .* no reference"):
        fb.score_files(files[0], files[1][1], METRICS, blank_ref="missing")


@pytest.mark.parametrize("name", ["refs.txt", "refs.tsv"])
def test_references_between_tabs(save, write_lines, name):
    cells = [[one, other, f"{one} {other}"] for one, other in zip(REFERENCES, OTHERS, strict=True)]
    cells[1][0] = cells[9][2] = None
    cells[50][2] = "the last\tkeeps its tabs"
    lines = ["\t".join(text or "" for text in cell) for cell in cells]
    tabbed = write_lines(name, lines)
    assert_scores_as(save(CLEAN), tabbed, (HYPOTHESES, cells), num_refs=3, blank_ref="missing")
    with pytest.raises(fb.InputError, match=r"line 1 has 3 tab-separated references.* 4"):
        fb.score_files(save(CLEAN), tabbed, METRICS, num_refs=4, blank_ref="missing")


def test_columns_of_references_need_num_refs(save, write_lines):
    lines = [f"{one or 'a'}\t{other}" for one, other in zip(REFERENCES, OTHERS, strict=True)]
    files = save(CLEAN), write_lines("refs.txt", lines)
    with pytest.raises(fb.InputError, match="num_refs=2"):
        fb.score_files(*files, METRICS)
    assert_scores_as(*files, (HYPOTHESES, lines), ref_format="lines")


def test_advice_on_the_text_is_given_once(write_lines, ref):
    with pytest.warns(fb.InputWarning, match="<unk>") as caught:
        fb.score_files(write_lines("h.txt", [f"{text}<unk>" for text in HYPOTHESES]), ref, METRICS)
    assert len(caught) == 1


@pytest.mark.parametrize("blank_ref", ["empty", "missing"])
@pytest.mark.parametrize("longer", ["hyp.txt", "ref.txt"])
def test_a_sweep_ignores_blank_lines_at_the_end(command, write_lines, blank_ref, longer):
    hyp, ref = (
        write_lines(name, texts + [""] * (name == longer))
        for name, texts in [("hyp.txt", HYPOTHESES), ("ref.txt", REFERENCES)]
    )
    _, out, err = command("sweep", ref, "-i", hyp, "-f", "json", "--blank-ref", blank_ref)
    assert json.loads(out)["rows"][0]["BLEU"] == fb.bleu(HYPOTHESES, REFERENCES).score
    assert "ignored 1 blank line" in err


def test_json_lines_are_numbered_with_the_blank_ones(save):
    path = save('\ufeff{"h": "é", "n": NaN}\r\n' + "\n" * 900 + "[" * 100_000, "rows.jsonl")
    with pytest.raises(fb.InputError, match="line 902 is not JSON"):
        fb.score_files(path, None, METRICS, hyp_column="h", ref_column="h")


def peak_memory(work):
    work()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_is_flat_while_the_vocabulary_grows(write_lines, monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 15)
    monkeypatch.setattr("fastbleu.parallel._LARGE_BLOCK", 0)

    def peak(count):
        path = write_lines("h.txt", (f"a{i} b{i} c{i} d{i} e{i}" for i in range(count)))
        return peak_memory(lambda: fb.score_files(path, path, METRICS, workers=1))

    assert peak(80_000) < 1.2 * peak(8_000)


@pytest.mark.parametrize("name", ["hyp.txt", "hyp.gz"])
def test_a_segment_past_the_limit_is_refused_unread(save, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_SEGMENT_SIZE", 100_000)
    monkeypatch.setattr("fastbleu.parallel._LARGE_BLOCK", 0)

    def read(size):
        content = b"short\n" + b"x" * size + b"\nlast"
        path = save(gzip.compress(content, 1) if name == "hyp.gz" else content, name)
        return lambda: fb.score_files(path, path, [fb.ChrF()], keep_sentences=True)[0]

    assert read(100_000)().statistics[:, 0].tolist() == [5, 100_000, 4]
    huge = read(20_000_000)

    def refuse():
        with pytest.raises(fb.InputError, match=r"line 2 .* limit of 100,000 bytes"):
            huge()

    assert peak_memory(refuse) < 4_000_000


def test_documents_of_one_repeated_token(write_lines, monkeypatch):
    """In quadratic time, this would not end."""
    size = 1_000_000
    path = write_lines("document.txt", ["a " * size])
    (result,) = fb.score_files(path, path, [fb.BLEU()])
    assert result.sums.tolist() == [size, size, *range(size, size - 4, -1)] + [
        size - order for order in range(4)
    ]


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_drawn_only_on_a_terminal(save, ref, monkeypatch, terminal):
    import tqdm.auto

    bar, screen = tqdm.auto.tqdm, io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    at_once = {"delay": 0, "mininterval": 0}
    monkeypatch.setattr(tqdm.auto, "tqdm", lambda **options: bar(**options | at_once))
    fb.score_files(save(CLEAN), ref, METRICS, progress=True)
    assert ("segments/s" in screen.getvalue()) if terminal else not screen.getvalue()
