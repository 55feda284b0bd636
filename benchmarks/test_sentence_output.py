"""Sentence scores from the command, as a whole process."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import workload
from tests.support.sacrebleu_command import without_version


@pytest.mark.parametrize(("flags", "output"), [([], "full lines"), (["-b"], "scores only")])
def test_sentence_scores(race, tmp_path, flags, output):
    sides = workload.pairs(workload.scaled(500_000))
    count = workload.scaled(10_000)
    whole, sliced = (
        [workload.write_lines(f"sentences-{size}-{k}", side[:size]) for k, side in enumerate(sides)]
        for size in (len(sides[0]), count)
    )

    def run(program, hypotheses, references):
        command = [Path(sys.executable).with_name(program), references, "-i", hypotheses, "-sl"]
        with (tmp_path / program).open("wb") as file:
            subprocess.run(command + flags, stdout=file, stderr=subprocess.DEVNULL, check=True)
        return tmp_path / program

    def agrees(theirs):
        ours = run("fastbleu", *sliced)
        return without_version(ours.read_text()) == without_version(theirs.read_text())

    one_word = workload.write_lines("sentences-one-word", ["word"])
    peer = race.peer(
        "the `sacrebleu` command",
        lambda: run("sacrebleu", *sliced),
        agrees,
        count / len(sides[0]),
        start_up=lambda: run("sacrebleu", one_word, one_word),
    )
    race(
        f"Sentence BLEU of 500,000-line files as text, {output}, whole process",
        lambda: run("fastbleu", *whole),
        reads=whole,
        peers=[peer],
    )
