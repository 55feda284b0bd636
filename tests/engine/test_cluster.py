"""Files scored on a Dask cluster of this machine's own processes, reached through 127.0.0.1."""

import gzip
import json
import os
import signal
import socket
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu import parallel
from fastbleu.checks.review import Review
from fastbleu.cli.options import reading as reading_options
from fastbleu.engine import cluster
from fastbleu.engine.files import count_pass
from fastbleu.readers import Reading
from fastbleu.readers.align import sharding
from fastbleu.readers.align.aligned import chunks_of_files
from fastbleu.readers.align.passes import single_pass
from fastbleu.readers.formats.sources import sources_of
from tests.support.generated import edited, sentences

REFERENCES = sentences(300)
HYPOTHESES = edited(REFERENCES)
OTHERS = ["" if i % 7 == 3 else f"{text} and more" for i, text in enumerate(REFERENCES)]
METRICS = [fb.BLEU(), fb.ChrF(word_order=2), fb.Overlap()]
COLUMNS = {"hyp_column": "prediction", "ref_column": "reference"}


def counted(sources, client, keep):
    options = {"keep": keep, "workers": None, "progress": False, "client": client}
    counted = count_pass(single_pass(sources, None), Review(METRICS), **options)
    return (chunk for _, chunk in counted)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as local,
        Client(local, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 700)
    monkeypatch.setattr(cluster, "CHUNKS_IN_SHARD", 5)


@pytest.fixture
def files(write_lines):
    return write_lines("hyp.txt", HYPOTHESES), [write_lines("ref.txt", REFERENCES)]


def assert_as_local(client, *files, metrics=METRICS, **options):
    ours = fb.score_files(*files, metrics, keep_sentences=True, client=client, **options)
    local = fb.score_files(*files, metrics, keep_sentences=True, **options)
    for result, expected in zip(ours, local, strict=True):
        assert (result.score, result.signature) == (expected.score, expected.signature)
        assert np.array_equal(result.statistics, expected.statistics)


lines = st.sampled_from(["", "a", "é b", "long " * 9 + "line"])


@settings(max_examples=60)
@given(st.lists(st.tuples(lines, lines), min_size=1, max_size=12), st.integers(1, 60))
def test_windows_pair_the_same_lines_wherever_files_are_cut(write_lines, pairs, size):
    paths = [write_lines(f"{side}.txt", [pair[side] for pair in pairs]) for side in (0, 1)]
    sources, surveys = sources_of(paths[0], paths[1:], Reading()), []
    for source in sources:
        surveys.append([])
        for shard in sharding.split(source, source.shards[0], size):
            surveys[-1].append(sharding.survey(source, sharding.placed(shard, surveys[-1])))
    found, numbers = [], []
    for narrowed, assignment in sharding.assignments(sources, surveys, len(pairs)):
        for run in chunks_of_files(narrowed, assignment):
            corpus = run.segments().corpus
            found += zip(corpus.hypotheses.strings(), corpus.references.strings(), strict=True)
            numbers += run.blocks[1].rows.numbers.tolist()
    assert found == pairs
    assert numbers == list(range(1, len(pairs) + 1))


def test_line_files(client, files, write_lines, monkeypatch, tmp_path):
    other = write_lines("other.txt", OTHERS)
    assert_as_local(client, files[0], [*files[1], other], blank_ref="missing")
    monkeypatch.chdir(tmp_path)
    (summed,) = fb.score_files("hyp.txt", "ref.txt", [fb.BLEU()], client=client)
    assert summed.score == fb.bleu(HYPOTHESES, REFERENCES).score


def test_the_client_reads_no_file(client, files, monkeypatch):
    monkeypatch.setattr(
        "fastbleu.readers.io.line_reader.LineReader.__init__", None
    )  # only in this process
    chunks = list(counted(sources_of(*files, Reading()), client, keep=False))
    assert len(chunks) > 5
    assert sum(map(len, chunks)) == 300
    assert not any(tally.blocks or chunk.kept for chunk in chunks for tally in chunk.tallies)


def test_shards_that_break_at_different_lines(client, files, tmp_path):
    for number, start in enumerate(range(0, 300, 27)):
        text = "".join(f"{line}\n" for line in HYPOTHESES[start : start + 27])
        (tmp_path / f"part-{number}.gz").write_bytes(gzip.compress(text.encode()))
    assert_as_local(client, tmp_path / "part-*.gz", files[1])


@pytest.mark.parametrize("kind", ["parquet", "jsonl", "csv"])
def test_tables(client, files, tmp_path, kind):
    frame = pd.DataFrame({"prediction": HYPOTHESES, "reference": REFERENCES, "id": range(300)})
    path = tmp_path / f"rows.{kind}"
    if kind == "parquet":
        frame.to_parquet(path, row_group_size=13)
    elif kind == "jsonl":
        path.write_text("\n\n".join(map(json.dumps, frame.to_dict("records"))))
    else:
        frame.to_csv(path)
    assert_as_local(client, path, None, **COLUMNS)
    assert_as_local(client, files[0], path, ref_column="reference")
    reading = Reading(hyp_column="prediction", ref_columns=("reference",), keep_columns=("id",))
    chunks = list(counted(sources_of(path, [], reading), client, keep=True))
    assert [int(value) for chunk in chunks for value in chunk.kept["id"]] == list(range(300))
    assert np.concatenate([chunk.lines for chunk in chunks]).tolist() == list(range(1, 301))


def test_paths_ids_and_decoders(client, files, write_lines, tmp_path):
    order = [*range(1, 300, 2), *range(0, 300, 2)]
    records = [{"id": i, "out": [{"text": HYPOTHESES[i]}], "gold": REFERENCES[i]} for i in order]
    dump, path = write_lines("dump.jsonl", map(json.dumps, records)), {"hyp_column": "out.0.text"}
    array = write_lines("dump.json", [json.dumps(records, indent=1)])
    for table in dump, array:
        assert_as_local(client, table, None, ref_column="gold", remove_bpe=True, **path)
    assert_as_local(client, dump, files[1], id_column="id", **path)
    log = write_lines("log", (f"T-{i}\t{REFERENCES[i]}\nH-{i}\t0\t{HYPOTHESES[i]}" for i in order))
    assert_as_local(client, log, None, hyp_format="fairseq")
    with pytest.warns(fb.InputWarning, match="read in the format fairseq"):
        assert_as_local(client, log, files[1])
    lists = write_lines("lists.txt", ([text, "it's"] for text in REFERENCES))
    with pytest.warns(fb.InputWarning, match="saved as text"):
        assert_as_local(client, files[0], lists)

    records[7]["out"] = records[290]["out"] = []
    dump = write_lines("dump.jsonl", map(json.dumps, records))
    with pytest.warns(fb.InputWarning, match="left out 2 of 300"):
        assert_as_local(client, dump, None, ref_column="gold", missing="skip", **path)
    with pytest.warns(fb.InputWarning, match="scored 2 missing"):
        fb.score_files(
            dump, None, METRICS, ref_column="gold", missing="empty", client=client, **path
        )

    with pytest.raises(fb.InputError, match="no column 'typo'"):
        fb.score_files(dump, files[1], METRICS, hyp_column="typo", missing="empty", client=client)

    labels = ["ab"[i % 2] for i in range(300)]
    (ours,) = fb.score_files(*files, METRICS[:1], groups=write_lines("g", labels), client=client)
    assert ours.by()["b"].score == fb.bleu(HYPOTHESES[1::2], REFERENCES[1::2]).score


def test_a_worker_with_another_tokenizer_model_is_refused(client, files, tmp_path, monkeypatch):
    sentencepiece = pytest.importorskip("sentencepiece")
    for folder, size in ("ours", 60), ("theirs", 70):
        (tmp_path / folder).mkdir()
        with (tmp_path / folder / "m.model").open("wb") as model:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(REFERENCES),
                model_writer=model,
                vocab_size=size,
                minloglevel=2,
            )
    client.run(os.chdir, tmp_path / "theirs")
    monkeypatch.chdir(tmp_path / "ours")
    with pytest.raises(fb.InputError, match="another model"):
        fb.score_files(*files, [fb.BLEU(tokenize="spm:m.model")], client=client)
    assert_as_local(client, *files, metrics=[fb.BLEU(tokenize=f"spm:{tmp_path}/ours/m.model")])


def test_errors_and_warnings_reach_the_client(client, files, write_lines):
    def score(hypothesis, references=files[1], **options):
        return fb.score_files(hypothesis, references, METRICS, client=client, **options)

    with pytest.raises(fb.InputError, match=r"has 299 lines, but .* has 300 lines"):
        score(write_lines("short.txt", HYPOTHESES[1:]))
    with pytest.warns(fb.InputWarning, match="ignored 5,000 blank lines"):
        assert score(write_lines("long.txt", HYPOTHESES + [""] * 5000))[0].segments == 300
    with pytest.warns(fb.InputWarning, match="segment 4 has a blank reference"):
        score(files[0], [*files[1], write_lines("other.txt", OTHERS)])
    records = [json.dumps({"prediction": text, "reference": text}) + "\n" for text in REFERENCES]
    with pytest.raises(fb.InputError, match="line 601 is not JSON"):
        score(write_lines("rows.jsonl", [*records, "{"]), None, **COLUMNS)
    with pytest.raises(fb.InputError, match="cannot read stdin"):
        score("-")
    with pytest.raises(FileNotFoundError):
        score(files[0].with_name("absent.txt"))
    with pytest.raises(fb.InputError, match="Client"):
        fb.score_files(*files, METRICS, client="an address")


def test_a_worker_with_another_release_is_refused(client, files, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "0")
    with pytest.raises(fb.InputError, match="the same release"):
        fb.score_files(*files, METRICS, client=client)


def test_the_command(client, files, command):
    arguments = *files[1], "-i", files[0], "-m", "bleu", "chrf"
    local = command(*arguments)
    assert local[0] == 0
    assert command(*arguments, "--scheduler", client.scheduler.address) == local


def test_a_closed_port_gets_one_message(command, files, monkeypatch):
    monkeypatch.setattr(reading_options, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound, so that nobody else listens there
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        status, out, err = command(*files[1], "-i", files[0], "--scheduler", address)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert f"no Dask scheduler answers at '{address}'" in err
    assert "after 0.2 s" in err


def test_the_command_says_that_it_waits_for_a_worker(command, files, monkeypatch):
    here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, **here) as empty:
        notes = []

        def start_one(note):
            notes.append(note)
            empty.scale(1)

        monkeypatch.setattr(reading_options, "tell", start_one)
        scored = command(*files[1], "-i", files[0], "--scheduler", empty.scheduler_address)
    assert scored[:2] == command(*files[1], "-i", files[0])[:2]
    assert "no worker yet" in notes[0]


def test_a_worker_killed_in_the_middle_of_a_task(client, write_lines, files, tmp_path):
    killed, this_process = tmp_path / "killed", os.getpid()

    def tokenize(text):
        if text == "fatal" and os.getpid() != this_process and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return text

    hypothesis = write_lines("fatal.txt", [*HYPOTHESES[:150], "fatal", *HYPOTHESES[151:]])
    assert_as_local(client, hypothesis, files[1], metrics=[replace(METRICS[0], tokenize=tokenize)])
    assert killed.exists()
