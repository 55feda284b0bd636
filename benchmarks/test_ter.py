"""TER against sacrebleu, which is so slow that it is timed on a small slice."""

import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu

import fastbleu as fb
from benchmarks import workload
from benchmarks.corpora import paragraphs
from benchmarks.measures import sacrebleu_peer


@pytest.mark.parametrize(
    ("title", "corpus", "count", "options", "sliced", "target"),
    [
        ("TER, 200,000 pairs of strings", workload.pairs, 200_000, {}, 600, 1500),
        ("TER, the same, `normalized`", workload.pairs, 200_000, {"normalized": True}, 300, 750),
        ("TER, 20,000 paragraphs", lambda count: paragraphs(count, 2, 4), 20_000, {}, 40, 750),
    ],
    ids=["sentences", "normalized", "paragraphs"],
)
def test_ter_of_strings(race, title, corpus, count, options, sliced, target):
    hypotheses, references = corpus(workload.scaled(count))

    def theirs():
        return sacrebleu.TER(**options)

    race(
        title,
        lambda: fb.ter(hypotheses, references, **options).score,
        reads=[hypotheses, references],
        peers=[
            sacrebleu_peer(
                race, fb.TER(**options), theirs, hypotheses, [references], sliced, target
            )
        ],
    )


def test_three_metrics_on_one_test_set(race):
    sides = paragraphs(workload.scaled(1000), 1, 4)

    def files_of(count):
        return [
            workload.write_lines(f"ter-{count}-{side}.txt", lines[:count])
            for side, lines in enumerate(sides)
        ]

    def printed(program, hypotheses, references):
        command = [Path(sys.executable).with_name(program), references, "-i", hypotheses, "-bw9"]
        command += ["-m", "bleu", "chrf", "ter"]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout

    count, sliced = len(sides[0]), workload.scaled(40, least=10)
    whole, sample = files_of(count), files_of(sliced)
    one_word = workload.write_lines("ter-one-word.txt", ["word"])
    peer = race.peer(
        "the `sacrebleu` command",
        lambda: printed("sacrebleu", *sample),
        printed("fastbleu", *sample).__eq__,
        sliced / count,
        50,
        start_up=lambda: printed("sacrebleu", one_word, one_word),
    )
    race(
        "BLEU, chrF and TER, 1,000 paragraphs, whole process",
        lambda: printed("fastbleu", *whole),
        reads=whole,
        peers=[peer],
    )
