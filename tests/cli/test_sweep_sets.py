"""Several test sets, from files and from Python."""

import csv
import io
import json
import pickle
import shlex
from pathlib import Path

import pytest

import fastbleu as fb
from fastbleu.readers.io.placeholders import named_files
from tests.support.generated import edited, sentences

REFERENCES = {"dev": sentences(40)[:20], "dev-2": sentences(40)[20:]}
RATES = {
    "dev": {"a": 0.1, "b-1.5": 0.3, "c": 0.7, "part": 0},
    "dev-2": {"a": 0.3, "b-1.5": 0.1, "c": 0.7},
}
SETS = {
    title: ({name: edited(texts, rate) for name, rate in RATES[title].items()}, texts)
    for title, texts in REFERENCES.items()
}
SWEEP = "sweep refs/{set}.txt -i out/{set}/{system}.txt"


@pytest.fixture
def run(command, write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    for title, (systems, references) in SETS.items():
        write_lines(f"refs/{title}.txt", references)
        for name, texts in systems.items():
            for path in f"out/{title}/{name}.txt", f"flat/{title}-{name}.{title}":
                write_lines(path, texts)
    return lambda line: command(*shlex.split(line))


def test_each_set_is_its_own_sweep_and_a_missing_set_shows():
    table = fb.sweep_sets(SETS, [fb.BLEU(), fb.WER()], baseline="c", trials=99)
    records = table.records()
    assert [(r["set"], r["rank"], r["system"], r["mean rank"], r["sets"]) for r in records[:4]] == [
        (None, 1, "a", 2, 2),
        (None, 1, "b-1.5", 2, 2),
        (None, 3, "c", 3.5, 2),
        (None, 4, "part", 1, 1),
    ]
    assert len({tuple(record) for record in records}) == 1
    for title, given in SETS.items():
        alone = fb.sweep(*given, [fb.BLEU(), fb.WER()], baseline="c", trials=99)
        assert table.sets[title].format() == alone.format()
        own = [record for record in records if record["set"] == title]
        assert all(a.items() >= b.items() for a, b in zip(own, alone.records(), strict=True))
    assert str(table).split("\n\n")[0].split()[-4:] == ["-", "-", "1.00", "1/2"]
    assert pickle.loads(pickle.dumps(table)).format() == table.format()


@pytest.mark.parametrize("kind", ["text", "csv", "json", "html"])
@pytest.mark.parametrize(
    "systems", ["out/{set}/{system}.txt", "flat/{set}-{system}.{set}", "./out//{set}/*.txt"]
)
def test_the_command_prints_what_python_gives(run, systems, kind):
    table = fb.sweep_sets(SETS, baseline="best", trials=99)
    line = f"sweep refs/{{set}}.txt -i {systems} --baseline best --trials 99 -f {kind}"
    assert run(line) == (0, table.format(kind), "")
    assert [own.table.baseline for own in table.sets.values()] == ["part", "b-1.5"]


def test_each_row_has_the_signature_of_its_own_set(run, write_lines):
    write_lines("more/dev-2.txt", edited(REFERENCES["dev-2"]))
    out = run("sweep refs/{set}.txt more/{set}.txt -i out/{set}/{system}.txt -f csv")[1]
    signed = {row["set"]: row["BLEU signature"][:7] for row in csv.DictReader(io.StringIO(out))}
    assert signed == {"": "", "dev": "nrefs:1", "dev-2": "nrefs:2"}


def test_groups_and_outside_scores_take_the_placeholders(run, write_lines):
    labels, metrics = ["x", "y"] * 10, {}
    for title, (systems, _) in SETS.items():
        write_lines(f"labels/{title}", labels)
        numbers = {name: [len(name + title)] * 20 for name in systems}
        metrics[title] = [fb.BLEU(), fb.Scores("J", numbers)]
        for name, own in numbers.items():
            write_lines(f"judged/{name}/{title}", own)
    table = fb.sweep_sets({title: (*own, labels) for title, own in SETS.items()}, metrics)
    options = "--groups labels/{set} --scores J judged/{system}/{set} -f json"
    assert run(f"{SWEEP} {options}") == (0, table.format("json"), "")


def test_a_set_without_the_baseline_has_no_tests(run):
    found = json.loads(run(f"{SWEEP} --baseline part --trials 99 -f json")[1])
    assert [own["baseline"] for own in found["sets"].values()] == ["part", None]
    assert "(dev: part, dev-2: none)" in run(f"{SWEEP} --baseline part --trials 99")[1]


def test_a_baseline_may_be_a_further_pattern(run):
    line = "sweep refs/{set}.txt --baseline out/{set}/c.txt --trials 99 -i out/{set}/a.txt"
    assert run(line) == run(f"{line} out/{{set}}/c.txt")
    assert "worse than c" in run(line)[1]


def test_top_and_a_plot(run):
    out = run(f"{SWEEP} --top 1 --baseline c --trials 99 -f json --plot plot.svg")[1]
    assert [row["system"] for row in json.loads(out)["rows"]] == ["a", "c"] * 3
    assert "dev-2 (n=20)" in Path("plot.svg").read_text()
    assert "best shown: a" in Path("plot.svg").read_text()
    panels = fb.sweep_sets(SETS).plot().axes
    assert [len([one for one in panel.lines if len(one.get_xdata())]) for panel in panels] == [4, 3]


def test_a_set_on_one_side_only_is_pointed_out(run, write_lines):
    write_lines("refs/unused.txt", ["x"])
    write_lines("out/typo/a.txt", ["x"])
    status, out, err = run(SWEEP)
    assert (status, out) == (0, fb.sweep_sets(SETS).format())
    assert "no references: typo" in err
    assert "no system: unused" in err


def test_placeholders_match_as_a_star_does(run, write_lines):
    write_lines("odd/x.[1].Claude-3.5.de", [])
    (file,) = named_files("odd/?.{set}.{system}.*", ["[1]"])
    assert file[1:] == ("[1]", "Claude-3.5", "odd/x.{set}.Claude-3.5.de")
    assert {file.system for file in named_files("**/dev/{system}.txt")} == set(RATES["dev"])
    write_lines("{set}.txt", [])
    assert named_files("{set}.txt")[0].test_set is None


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sweep refs/{set}.txt -i out/dev/a.txt", "put {set} in every pattern"),
        ("sweep refs/{set}.txt -i nowhere/{set}/*", "no file matches nowhere/{set}/*"),
        ("sweep refs/{set} -i out/{set}/*", "the sets dev-2.txt, dev.txt, but the systems dev"),
        ("sweep refs/{system}.txt -i out/dev/*", "take no {system}"),
        ("sweep refs/dev.txt -i out/*/{system}.txt", "both named 'a'"),
        (f"{SWEEP} --all-pairs", "for one test set"),
        (f"{SWEEP} --baseline nobody", "'nobody' is not among the 4 systems"),
        (f"{SWEEP} --baseline c --fail-if-worse", "dev-2 lacks part"),
        (f"{SWEEP} -o refs/dev.txt", "also an input"),
        (f"{SWEEP} -o out/dev-2/c.txt", "also an input"),
    ],
)
def test_mistakes(run, line, cause):
    status, out, err = run(line)
    assert (status, out) == (1, "")
    assert cause in err


@pytest.mark.parametrize(
    ("sets", "options", "cause"),
    [
        ({}, {}, "must be a dict"),
        ({"dev": SETS["dev"][0]}, {}, r"set 'dev': expected \(systems, references\)"),
        ({"dev": (SETS["dev"][0], ["x"])}, {}, "set 'dev': system 'a'"),
        ({"": SETS["dev"]}, {}, "a name of its own"),
        (SETS, {"baseline": "nobody"}, "not among the 4 systems"),
        (SETS, {"metrics": {"dev": fb.BLEU()}}, "every set the same"),
    ],
)
def test_mistakes_in_python(sets, options, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.sweep_sets(sets, **options)
