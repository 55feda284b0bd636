"""Threads, forks and signals: living inside somebody else's process."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import fastbleu as fb
from fastbleu import parallel
from fastbleu.limits import MAX_WORKERS
from fastbleu.tokenizers.units import Words
from tests.support.generated import edited, sentences
from tests.support.programs import output, start

REFERENCES = sentences(400)
HYPOTHESES = edited(REFERENCES)
METRICS = [fb.BLEU(), fb.ChrF(word_order=2), fb.Overlap()]


def everything(workers=None):
    results = fb.score(HYPOTHESES, REFERENCES, METRICS, workers=workers)
    return [(one.score, one.sentence_scores.tolist(), one.statistics.tolist()) for one in results]


@pytest.mark.parametrize("size", [1, 700, 20_000])
def test_results_are_the_same_for_any_workers_and_chunk_size(size, monkeypatch):
    expected = everything(workers=1)
    monkeypatch.setattr(parallel, "CHUNK_SIZE", size)
    assert everything(workers=1) == everything(workers=2) == everything(workers=7) == expected


@pytest.mark.usefixtures("small_chunks")
def test_calls_from_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(everything, [2] * 8)) == [everything()] * 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_scores_after_its_parent_did():
    program = """
        import multiprocessing, fastbleu as fb
        texts = ["a b c d e f"] * 200_000
        def score(_): return fb.bleu(texts, texts, workers=2).score
        with (score(0), multiprocessing.get_context("fork").Pool(2))[1] as pool:
            print(pool.map(score, range(2)))
    """
    assert output(start(program)) == "[100.0, 100.0]"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_scores_though_another_thread_held_a_lock_at_the_fork():
    program = """
        import os, signal, threading, fastbleu as fb
        held, done = threading.Semaphore(0), threading.Event()
        def stall(text):
            held.release(), done.wait()
            return text
        class Stalling(str):
            def __hash__(self): return len(stall(self))
        def score():
            ids = fb.Vocabulary().encode(["a b c d"], tokenize=str.split)
            return fb.bleu(ids, ids).score
        score()
        for work in (
            lambda: fb.bleu(["a b c d"], ["a b c d"], tokenize=stall),
            lambda: fb.Vocabulary().encode([[Stalling("a")]]),
        ):
            threading.Thread(target=work).start(), held.acquire()
        if not os.fork():
            signal.alarm(20)
            print(score(), flush=True)
            os._exit(0)
        os.wait(), done.set()
    """
    assert output(start(program)) == "100.0"


@pytest.mark.parametrize(
    "library",
    [
        "class Doomed:\n def __del__(self): signal.raise_signal(15)\nDoomed(); time.sleep(20)",
        "try: signal.raise_signal(15)\nexcept BaseException: raise ImportError",
    ],
    ids=["drops it", "turns it into another error"],
)
def test_a_signal_ends_the_command_whatever_a_library_does_with_it(library):
    program = f"""
        import signal, time
        from fastbleu import cli
        cli.main = lambda _: exec({library!r}) or print("ran on")
        cli.run()
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(program)], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (143, b"", b"")


def test_memory_that_runs_out_is_one_line(command, write_lines, monkeypatch):
    monkeypatch.setattr(Words, "cut", lambda *_: np.empty(1 << 60, np.uint8))
    lines = write_lines("lines.txt", REFERENCES)
    status, out, err = command(lines, "-i", lines)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "out of memory" in err


@pytest.mark.usefixtures("small_chunks")
def test_one_worker_scores_where_no_thread_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    expected = everything()
    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(fb.InputError, match="use workers=1"):
        everything(workers=2)
    assert everything(workers=1) == expected


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, MAX_WORKERS),
        ("0::/pod/job", {"pod/cpu.max": "300000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("2:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": 5, "cpu/cpu.cfs_period_us": 10}, 1),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 10}, MAX_WORKERS),
        ("", {}, MAX_WORKERS),
    ],
)
def test_threads_keep_to_a_containers_quota(
    write_lines, tmp_path, monkeypatch, groups, files, cores
):
    write_lines("proc/self/cgroup", [groups])
    for name, content in files.items():
        write_lines(f"sys/fs/cgroup/{name}", [content])
    monkeypatch.setattr(parallel, "_cpu_quota", partial(parallel._cpu_quota, tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(MAX_WORKERS), raising=False)
    assert (parallel.worker_count(None), parallel.worker_count(8)) == (cores, 8)


@pytest.mark.parametrize("interrupts_waits", [False, True])
def test_ctrl_c_does_not_wait_for_running_work(interrupts_waits):
    signal.siginterrupt(signal.SIGINT, interrupts_waits)
    release, started = threading.Event(), []

    def task(item):
        started.append(item)
        if item == 1:
            time.sleep(0.05)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(60)
        started.remove(item)

    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals reach only the main thread")
    with pytest.raises(KeyboardInterrupt):
        parallel.for_each(task, range(1000), workers=2)
    still_running = sorted(started)
    release.set()
    assert still_running == [0, 1]


def test_importing_and_help_load_no_kernel_and_no_peer():
    program = """
        import contextlib, io, sys, fastbleu
        from fastbleu import cli
        for name in fastbleu.__all__: getattr(fastbleu, name)
        for command in [[], *([name] for name in cli.COMMANDS)]:
            with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
                cli.main([*command, "--help"])
        heavy = {"numba", "torch", "pyarrow", "pandas", "dask", "matplotlib", "sacrebleu", "nltk"}
        print(sorted(heavy & set(sys.modules)))
    """
    assert output(start(program)) == "[]"
