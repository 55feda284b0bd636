"""What a sweep leaves out, what it tests against, and when it fails a job."""

import json
import shlex

import pytest

import fastbleu as fb
from fastbleu.compat import sacrebleu
from fastbleu.compat.sacrebleu.significance import PairedTest
from fastbleu.reports.sheet import FORMATS
from tests.support.generated import edited, sentences

REFERENCES = sentences(41)
RATES = {"good": 0.05, "old": 0.3, "twin": 0.3, "poor": 0.7}
SYSTEMS = {name: edited(REFERENCES, rate, seed) for seed, (name, rate) in enumerate(RATES.items())}
LABELS = ["canary", *["news", "chat"] * 20]
SWEEP = "sweep ref -i good old twin poor"


@pytest.fixture
def run(command, write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    for name, lines in {"ref": REFERENCES, "labels": LABELS, **SYSTEMS}.items():
        write_lines(name, lines)
    return lambda line: command(*shlex.split(line))


def rows(outcome):
    status, out, err = outcome
    assert status == 0, err
    return json.loads(out)["rows"]


def test_an_excluded_group_leaves_every_figure(run, write_lines):
    numbers = {name: [1000, *range(at, at + 40)] for at, name in enumerate(SYSTEMS)}
    for name, own in numbers.items():
        write_lines(f"{name}.judged", own)
    systems, judged = ({key: own[key][1:] for key in own} for own in (SYSTEMS, numbers))
    options = {"baseline": "old", "trials": 99, "confidence": True, "lengths": True}
    metrics = [fb.BLEU(), fb.Scores("J", judged)]
    table = fb.sweep(systems, REFERENCES[1:], metrics, groups=LABELS[1:], **options)
    line = f"{SWEEP} --groups labels --exclude-group canary --scores J {{system}}.judged"
    found = run(f"{line} --baseline old --trials 99 -ci --lengths -f json")
    assert (rows(found), json.loads(found[1])["excluded"]) == (table.records(), {"canary": 1})
    assert "left out of every figure: canary (1 segment)" in run(line)[1]


def test_top_hides_rows_and_changes_no_number(run):
    line = f"{SWEEP} --groups labels --baseline poor --ranks --correction holm --trials 199"
    expected = [row for row in rows(run(f"{line} -f json")) if row["system"] in ("good", "poor")]
    assert rows(run(f"{line} --top 1 -f json")) == expected
    assert "2 of 4 systems are shown" in run(f"{line} --top 1")[1]
    assert "1  good" in run(f"{SWEEP} --groups labels --top 1")[1]
    assert len(rows(run(f"{SWEEP} --all-pairs --trials 9 --top 3 -f json"))) == 3


def test_the_best_system_as_the_baseline(run, write_lines):
    line = "sweep ref -i poor old good -m wer --groups labels --trials 99"
    assert run(f"{line} --baseline best") == run(f"{line} --baseline good")
    write_lines("best", SYSTEMS["poor"])
    assert "worse than best at" in run("sweep ref -i old best --trials 99 --baseline best")[1]
    assert fb.compare(SYSTEMS, REFERENCES, baseline="best").records()[0]["first"] == "good"


def test_a_default_name_that_changed_is_explained(run, write_lines):
    for path in "runs/a/hyp", "runs/b/hyp", "other/c/hyp":
        write_lines(path, SYSTEMS["old"])
    assert run("sweep ref -i runs/*/hyp --baseline a")[0] == 0
    assert "changes when a file is added" in run("sweep ref -i */*/hyp --baseline a")[2]
    assert "changes when" not in run("sweep ref -i runs/{system}/hyp --baseline c")[2]


@pytest.mark.parametrize(("metric", "label"), [(fb.BLEU(), "BLEU"), (fb.WER(), "WER")])
def test_the_gate_fails_on_a_significant_loss_beyond_the_margin(run, metric, label):
    options = f"-m {label} --baseline old --trials 199"
    table = fb.sweep(SYSTEMS, REFERENCES, metric, baseline="old", trials=199)
    loss = abs(table["old"][0].score - table["poor"][0].score)
    status, out, err = run(f"{SWEEP} {options} --fail-if-worse")
    assert (status, out, err.count("\n")) == (3, table.format(), 1)
    assert f"poor is worse than old on {label} by {loss:.2f}" in err
    assert run(f"{SWEEP} {options} --top 1 --fail-if-worse {loss - 0.01}")[0] == 3
    assert run(f"{SWEEP} {options} --fail-if-worse {loss + 0.01}") == (0, out, "")
    for baseline in "old", "twin":  # one of them is behind, but not significantly
        line = f"sweep ref -i good old twin -m {label} --baseline {baseline} --trials 199"
        assert run(f"{line} --fail-if-worse")[0] == 0


@pytest.mark.parametrize(("segments", "status"), [(5, 1), (6, 3)])
def test_the_gate_refuses_a_test_set_on_which_nothing_can_fail(run, write_lines, segments, status):
    for name, texts in ("ref", REFERENCES), ("old", REFERENCES), ("poor", SYSTEMS["poor"]):
        write_lines(name, texts[:segments])
    found, _, err = run("sweep ref -i poor --baseline old --fail-if-worse")
    assert (found, "could never fail" in err) == (status, status == 1)


def test_the_gate_watches_every_metric(run, write_lines):
    write_lines("good.judged", [0] * 41)
    write_lines("old.judged", [1] * 41)
    line = "sweep ref -i good old --baseline old --scores J {system}.judged --fail-if-worse"
    status, _, err = run(line)
    assert (status, "on J by 1.0000" in err, "BLEU" in err) == (3, True, False)
    assert run(f"{line} --lower-is-better J")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{SWEEP} --fail-if-worse", "add --baseline"),
        (f"{SWEEP} --baseline old --fail-if-worse nan", "finite number"),
        (f"{SWEEP} --baseline old --fail-if-worse --trials 10", "could never fail"),
        ("sweep ref -i old --baseline old --fail-if-worse", "a system beside the baseline"),
        (f"{SWEEP} --top 0", "--top must be"),
        (f"{SWEEP} --exclude-group canary", "needs labels"),
        (f"{SWEEP} --groups labels --exclude-group canry", "'canary', 'chat', 'news'"),
        (f"{SWEEP} --groups labels --exclude-group canary news chat", "leaves no segments"),
    ],
)
def test_mistakes(run, line, cause):
    status, out, err = run(line)
    assert (status, out) == (1, "")
    assert cause in err


@pytest.mark.parametrize(
    "line",
    ["r -i a -ci", "r -i a b -pbs", "sweep r -i a b --ranks", "sweep r -i a b --baseline a -ci"],
)
def test_one_segment_gets_no_interval_and_no_test(run, write_lines, line):
    for name, texts in ("r", REFERENCES), ("a", SYSTEMS["old"]), ("b", SYSTEMS["poor"]):
        write_lines(name, texts[:1])
    status, out, err = run(line)
    assert (status, out, "takes several segments" in err) == (1, "", True)
    assert run(f"{line} --as-is")[0] == run("sweep r -i a b --changes 1")[0] == 0


def test_one_segment_in_python_and_in_the_adapter():
    systems, references = {name: texts[:1] for name, texts in SYSTEMS.items()}, REFERENCES[:1]
    with pytest.raises(fb.InputError, match="takes several segments"):
        fb.compare(systems, references)
    with pytest.warns(fb.InputWarning, match="takes several segments"):
        PairedTest(list(systems.items()), {"": sacrebleu.BLEU()}, [references], n_samples=9)()
    with pytest.warns(fb.InputWarning, match="takes several segments"):
        sacrebleu.BLEU().corpus_score(systems["old"], [references], n_bootstrap=9)


def test_a_group_of_one_shows_no_interval_and_no_test(run):
    options = {"baseline": "old", "trials": 99, "confidence": True, "ranks": True}
    table = fb.sweep(SYSTEMS, REFERENCES, groups=LABELS, **options)
    for record in table.records():
        estimates = [record[key] for key in ("BLEU low", "BLEU high", "best rank")]
        assert [value is None for value in estimates] == [record["group"] == "canary"] * 3
        assert record["group"] != "canary" or record["BLEU p"] is None
    for kind in set(FORMATS) - {"csv", "json"}:
        assert "a group of one segment has no interval" in table.format(kind)
    for row in json.loads(run("ref -i old poor --groups labels -pbs")[1]):
        assert (row["BLEU"]["ci"] is None) == (row["group"] == "canary")
    pairs = rows(run(f"{SWEEP} --groups labels --all-pairs --trials 9 -f json"))
    assert {row["group"] for row in pairs} == {None, "news", "chat"}
