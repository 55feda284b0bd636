import json
import os
import shlex
from pathlib import Path

import pytest

import fastbleu as fb
from tests.support.command import fastbleu
from tests.support.generated import edited, sentences

REFERENCES = sentences(40)
SYSTEMS = {f"step{step}": edited(REFERENCES, 0.5 - step / 50, step) for step in (1, 2, 10)}
RUNS = "ref.txt -i runs/*/hyp.txt"


@pytest.fixture
def sweep(command, write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    write_lines("ref.txt", REFERENCES)
    for name, hypotheses in SYSTEMS.items():
        write_lines(f"runs/{name}/hyp.txt", hypotheses)
    return lambda line: command("sweep", *shlex.split(line))


@pytest.fixture
def document(sweep):
    def run(line):
        status, out, err = sweep(f"{line} -f json")
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.mark.parametrize("kind", ["text", "csv", "json", "markdown", "latex", "html"])
def test_the_command_prints_what_python_gives(sweep, kind):
    options = {
        "confidence": True,
        "baseline": "step2",
        "correction": "holm",
        "trials": 99,
        "seed": 0,
    }
    table = fb.sweep(SYSTEMS, REFERENCES, [fb.ChrF(), fb.BLEU()], **options)
    line = (
        f"{RUNS} -m chrf bleu -ci --baseline step2 --correction holm --trials 99 --seed 0 -f {kind}"
    )
    assert sweep(line) == (0, table.format(kind), "")


def test_one_short_file_in_200_is_named_with_both_counts(sweep, write_lines):
    for step in range(200):
        write_lines(f"many/step{step}.txt", REFERENCES[: 39 if step == 137 else 40])
    cause = "many/step137.txt has 39 lines, but ref.txt has 40 lines"
    assert sweep("ref.txt -i many/*") == (1, "", f"fastbleu: error: {cause}\n")
    status, out, err = sweep("ref.txt -i many/* --keep-going -f json")
    assert (status, json.loads(out)["failures"]) == (1, {"step137": cause})
    assert [row["system"] for row in json.loads(out)["rows"]] == [
        f"step{step}" for step in range(200) if step != 137
    ]
    assert cause in err
    assert "1 of 200 systems" in err


def test_every_kind_of_bad_file_is_passed_over(sweep):
    Path("empty.txt").touch()
    Path("latin.txt").write_bytes("é\n".encode("latin-1") * 40)
    Path("cut.txt.gz").write_bytes(b"\x1f\x8b")
    bad = ["empty.txt", "latin.txt", "cut.txt.gz", "missing.txt", "runs"]
    status, _, err = sweep(f"ref.txt -i {' '.join(bad)} runs/*/hyp.txt --keep-going -o out.json")
    saved = json.loads(Path("out.json").read_text())
    assert (status, len(saved["rows"]), len(saved["failures"])) == (1, 3, 5)
    assert all(f"error: {name}" in err for name in bad)


@pytest.mark.parametrize("first", ["clean", "padded"])
def test_blank_lines_at_the_ends_leave_the_systems_paired(document, write_lines, first):
    write_lines("ref.txt", [*REFERENCES, "", ""])
    write_lines("clean.txt", SYSTEMS["step1"])
    write_lines("padded.txt", [*SYSTEMS["step1"], "", "", ""])
    rows = document(f"ref.txt -i clean.txt padded.txt --baseline {first} -ci")["rows"]
    assert {row["BLEU"] for row in rows} == {fb.bleu(SYSTEMS["step1"], REFERENCES).score}
    assert {row["BLEU p"] for row in rows} == {None, 1}


def test_a_baseline_is_a_name_a_path_or_a_further_file(document, write_lines):
    named = document(f"{RUNS} --baseline step2")
    assert document(f"{RUNS} --baseline ./runs/step2/hyp.txt") == named
    assert document("ref.txt -i runs/step1*/hyp.txt --baseline runs/step2/hyp.txt") == named


def test_patterns_and_repeats(document, write_lines):
    expected = document(RUNS)
    assert document("ref.txt -i **/hyp.txt -i ./runs/step1/hyp.txt") == expected
    write_lines("odd[1].txt", SYSTEMS["step1"])
    assert document("ref.txt -i odd[1].txt")["best"] == "odd[1].txt"


def test_a_reference_among_the_systems_is_pointed_out(sweep):
    assert "ref.txt is scored as a system" in sweep("ref.txt -i **/*.txt")[2]


def test_tables_and_missing_references(document, sweep, write_lines):
    second = ["" if index % 2 else text for index, text in enumerate(edited(REFERENCES))]
    write_lines("ref2.txt", second)
    write_lines("a.jsonl", [json.dumps({"text": text}) for text in SYSTEMS["step1"]])
    found = document("ref.txt ref2.txt -i a.jsonl --hyp-column text --blank-ref missing")
    references = [[one, other or None] for one, other in zip(REFERENCES, second, strict=True)]
    assert found["rows"][0]["BLEU"] == fb.bleu(SYSTEMS["step1"], references).score
    assert "blank-ref:missing" in found["signatures"]["BLEU"]
    assert sweep(f"ref2.txt {RUNS}")[2].count("taken as missing") == 1


def test_a_grid(sweep):
    line = (
        f"{RUNS} -m bleu chrf --grid smooth-method exp floor --grid smooth_value 0.1 0.5 "
        "--grid weights 0.5,0.5 1 --grid chrf-beta 1 3 --grid chrf-lowercase no yes -f json"
    )
    smoothings = [{}, *({"smooth": "floor", "smooth_value": value} for value in (0.1, 0.5))]
    metrics = [
        *(fb.BLEU(weights=w, **smoothing) for smoothing in smoothings for w in ([0.5, 0.5], [1])),
        *(fb.ChrF(beta=beta, lowercase=case) for beta in (1, 3) for case in (False, True)),
    ]
    assert sweep(line) == (0, fb.sweep(SYSTEMS, REFERENCES, metrics).format("json"), "")


def test_all_pairs(document):
    rows = document(f"{RUNS} --all-pairs -m bleu chrf --test bootstrap --correction holm")["rows"]
    assert rows == [
        record
        for metric in (fb.BLEU(), fb.ChrF())
        for record in fb.compare(
            SYSTEMS, REFERENCES, metric, test="bootstrap", correction="holm"
        ).records()
    ]


def test_changes_quote_the_segments(document, sweep):
    line = "ref.txt -i runs/step?/hyp.txt --baseline step2 --changes 2"
    changes = fb.compare(SYSTEMS, REFERENCES).changes("step2", "step1", count=2)
    rows = document(line)["rows"]
    assert [row["index"] for row in rows] == changes.gains + changes.losses
    for row in rows:
        texts = [side[row["index"]] for side in (REFERENCES, SYSTEMS["step2"], SYSTEMS["step1"])]
        assert [row["reference"], row["first text"], row["second text"]] == texts
        assert all(text in sweep(line)[1] for text in texts)


def test_the_seed_comes_from_sacrebleus_variable(document, monkeypatch):
    monkeypatch.setenv("SACREBLEU_SEED", "7")
    assert "|seed:7|" in document(f"{RUNS} -ci")["signatures"]["BLEU"]
    assert "|seed:8|" in document(f"{RUNS} -ci --seed 8")["signatures"]["BLEU"]


def test_files_take_their_format_from_the_suffix(sweep):
    assert sweep(f"{RUNS} -o out.TEX --plot out.png") == (0, "", "")
    assert Path("out.TEX").read_text() == sweep(f"{RUNS} -f latex")[1]
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-i nothing/*", "no file matches nothing/*"),
        ("-i - -o runs/step1/hyp.txt", "also an input"),
        ("-o ./ref.txt", "also an input"),
        ("-o out.xlsx", "not written as .xlsx"),
        ("-o missing/out.csv", "missing/out.csv: No such file"),
        ("-o out.csv -i missing.txt", "missing.txt: No such file"),
        ("--plot out", "must end in one of .png"),
        ("--plot a.png -o a.png", "both name"),
        ("--baseline step3", "'step3' is not among the 3 systems"),
        ("--correction holm", "name a baseline"),
        ("--all-pairs --baseline step1", "neither"),
        ("--changes 3", "two systems, not 3"),
        ("--seed x", "whole number or none"),
        ("-w -1", "--width"),
        ("--grid max-order=1,2", "as in --grid max-order 1 2 4"),
        ("--grid beta 1 2", "language-pair, tokenize"),
        ("--grid max-order 1 x", "invalid int value: 'x'"),
        ("--grid max-order 1 0", "max_order must be"),
        ("--grid max-order 1 --grid max-order 2", "twice"),
        ("--grid chrf-beta 1 2", "changes none of the metrics"),
        ("--grid smooth-value 1 2", "changes none of the metrics"),
        ("--grid lowercase maybe", "yes and no"),
        pytest.param(
            f"--grid max-order{' 1' * 101} --grid chrf-beta{' 1' * 101}", "limit", id="huge"
        ),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(sweep, options, cause):
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    status, out, err = sweep(f"{RUNS} {options}")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_a_process_with_stdin_an_odd_file_name_and_an_ascii_terminal(sweep, write_lines):
    write_lines(os.fsdecode(b"caf\xe9.txt"), SYSTEMS["step2"])
    stdin, env = "\n".join(SYSTEMS["step1"]), {"PYTHONIOENCODING": "ascii"}
    done = fastbleu("sweep", "ref.txt", "-i", "-", "caf*", "-ci", stdin=stdin, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    assert "caf\\udce9" in done.stdout
    assert f"{fb.bleu(SYSTEMS['step1'], REFERENCES).score:.2f}" in done.stdout


def test_tables_that_hold_their_references(sweep, write_lines):
    def save(name, pairs):
        write_lines(f"{name}.jsonl", (json.dumps({"h": h, "r": [r]}) for h, r in pairs))

    for name, hypotheses in SYSTEMS.items():
        save(name, zip(hypotheses, REFERENCES, strict=True))
    tables = "-i *.jsonl --hyp-column h --ref-column r"
    ranked = sweep(f"{RUNS} --baseline step2")
    assert sweep(f"{tables} --baseline step2") == ranked
    save("turned", zip(SYSTEMS["step1"][::-1], REFERENCES[::-1], strict=True))
    save("unfinished", [("a", REFERENCES[0])])
    status, out, err = sweep(f"{tables} --baseline step2 --keep-going")
    notes = "not scored: turned\nnot scored: unfinished\n"
    assert (status, out.replace(notes, "")) == (1, ranked[1])
    assert "turned.jsonl has other references than step1.jsonl" in err
    assert "step1.jsonl has 40 rows, but unfinished.jsonl has 1 row" in err
    assert "no references were given" in sweep("-i runs/*/hyp.txt ref.txt")[2]


@pytest.mark.parametrize("name", ["test.de", "test.detok.en", "test"])
def test_a_pattern_that_takes_in_the_references_gets_a_warning(sweep, write_lines, name):
    write_lines(name, REFERENCES)
    assert f"{name} is scored as a system" in sweep(f"{name} -i test* runs/*/hyp.txt")[2]
