"""Groups, outside scores, names and plots, from the command line."""

import csv
import io
import json
import shlex
from pathlib import Path

import pytest

import fastbleu as fb
from tests.support.command import fastbleu
from tests.support.generated import edited, sentences

REFERENCES = sentences(40)
SYSTEMS = {f"step{step}": edited(REFERENCES, 0.5 - step / 50, step) for step in (1, 2, 10)}
NUMBERS = {
    name: [(at * 7 % 11 - step) / 3 for at in range(40)] for step, name in enumerate(SYSTEMS)
}
LABELS = ["news", "social", "news", None] * 10
SWEEP = "sweep ref.txt -i step*.txt"


@pytest.fixture
def run(command, write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    write_lines("ref.txt", REFERENCES)
    write_lines("labels.txt", [label or "" for label in LABELS[:-1]] + [""])
    for name, hypotheses in SYSTEMS.items():
        write_lines(f"{name}.txt", hypotheses)
        write_lines(f"judge/{name}.txt", NUMBERS[name])
        rows = zip(hypotheses, REFERENCES, LABELS, strict=True)
        write_lines(f"{name}.jsonl", (json.dumps({"h": h, "r": r, "g": g}) for h, r, g in rows))
    return lambda line: command(*shlex.split(line))


@pytest.mark.parametrize("kind", ["text", "json", "booktabs"])
@pytest.mark.parametrize(
    "inputs",
    [f"{SWEEP} --groups labels.txt", "sweep -i *.jsonl --hyp-column h --ref-column r --group-by g"],
)
def test_the_whole_table_is_pythons(run, inputs, kind):
    names = dict(zip(SYSTEMS, ["Base", "+ data", "Ours"], strict=True))
    systems, numbers = ({names[key]: own[key] for key in own} for own in (SYSTEMS, NUMBERS))
    metrics = [fb.Scores("MetricX", numbers, higher_is_better=False), fb.BLEU(), fb.TER()]
    options = {"baseline": "Base", "ranks": True, "lengths": True, "trials": 200}
    table = fb.sweep(systems, REFERENCES, metrics, groups=LABELS, **options)
    assert run(
        f"{inputs} --names Base '+ data' Ours -m metricx bleu ter --scores MetricX judge/* "
        f"--lower-is-better MetricX --baseline Base --ranks --lengths --trials 200 -f {kind}"
    ) == (0, table.format(kind), "")


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ("", ["BLEU", "J"]),
        ("-m j", ["J"]),
        ("-m chrf J bleu", ["chrF2", "J", "BLEU"]),
        ("-m bleu J --grid max-order 1 2", ["BLEU order:1", "BLEU order:2", "J"]),
        ("-m J bleu --grid max-order 1 2", ["J", "BLEU order:1", "BLEU order:2"]),
    ],
)
def test_m_places_the_scores(run, options, labels):
    out = run(f"{SWEEP} --scores J judge/* {options} -f json")[1]
    assert list(json.loads(out)["signatures"]) == labels


def test_a_file_of_scores_as_programs_save_it(run):
    line = f"{SWEEP} --scores J judge/* -f csv"
    expected = run(line)
    lines = "".join(f" {value:.17e}\t\r\n" for value in NUMBERS["step2"])
    Path("judge/step2.txt").write_text(f"\ufeff{lines}\r\n\r\n", encoding="utf-8")
    assert run(line) == expected


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([1] * 39, "judge/step2.txt: 39 scores for 40 segments"),
        ([1, "nan"], "judge/step2.txt, line 2: 'nan' is not a finite number"),
        ([1, "", 1], "judge/step2.txt, line 2: '' is not"),
        (["score", 1], "judge/step2.txt, line 1: 'score' is not"),
        (["0,5"], "judge/step2.txt, line 1: '0,5' is not"),
    ],
)
def test_a_bad_file_of_scores_is_named_and_can_be_passed_over(run, write_lines, lines, cause):
    write_lines("judge/step2.txt", lines)
    status, out, err = run(f"{SWEEP} --scores J judge/*")
    assert (status, out, cause in err) == (1, "", True)
    status, out, _ = run(f"{SWEEP} --scores J judge/* --keep-going -f json")
    assert (status, len(json.loads(out)["rows"])) == (1, 2)
    assert cause in json.loads(out)["failures"]["step2"]


def test_scores_in_the_shells_order_beside_systems_in_ours_are_refused(run):
    files = " ".join(sorted(map(str, Path("judge").iterdir())))
    assert (
        "judge/step10.txt is taken as the J of step2.txt" in run(f"{SWEEP} --scores J {files}")[2]
    )
    assert run(f"{SWEEP} --scores J judge/*")[2] == ""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{SWEEP} --names a b", "2 names, but -i has 3"),
        (f"{SWEEP} --names a b a", "a name of its own"),
        (f"{SWEEP} --scores J judge/step1.txt", "1 file for 3 systems"),
        (f"{SWEEP} --baseline judge/step1.txt --scores J judge/*", "one for the baseline"),
        (f"{SWEEP} --group-by labels.txt", "use --groups"),
        ("-i step1.jsonl --hyp-column h --ref-column r --groups g", "use --group-by"),
        ("ref.txt -i step1.txt --scores J judge/step1.txt", "use it with `fastbleu sweep`"),
        ("ref.txt -i step*.txt --ranks", "use it with `fastbleu sweep`"),
        (f"{SWEEP} --scores bleu judge/*", "another metric has that name"),
        (f"{SWEEP} --lower-is-better J", "no --scores have that name"),
        (f"{SWEEP} --scores J judge/* -o judge/step1.txt", "also an input"),
        (f"{SWEEP} --groups labels.txt -o labels.txt", "also an input"),
        (f"{SWEEP} --ranks --all-pairs", "--all-pairs and --changes replace"),
        (f"{SWEEP} --changes-by corpus", "add --changes"),
        (f"{SWEEP} --trials 5", "name a baseline with --baseline"),
        (f"{SWEEP} --baseline step1 --resamples 5", "set --trials"),
        ("sweep ref.txt -i step?.txt --changes 1 --groups labels.txt", "takes no groups"),
        ("ref.txt -i step1.txt --groups labels.txt -sl", "--keep-column"),
        ("ref.txt -i step1.txt --groups labels.txt -o labels.txt", "also an input"),
    ],
)
def test_mistakes(run, line, cause):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


@pytest.mark.parametrize("line", [SWEEP, "ref.txt -i step1.txt"])
def test_labels_of_the_wrong_length_get_both_counts(run, write_lines, line):
    write_lines("labels.txt", ["news"] * 39)
    status, _, err = run(f"{line} --groups labels.txt")
    assert (status, "39" in err, "40" in err, "labels.txt" in err) == (1, True, True, True)


def test_failures_reach_the_shell_in_the_words_of_flags(run):
    Path("latin.txt").write_bytes("é\n".encode("cp1252") * 40)
    _, out, err = run(f"{SWEEP} latin.txt --keep-going -f json")
    for text in (
        err,
        json.loads(out)["failures"]["latin"],
        run("sweep ref.txt -i latin.txt --keep-going")[2],
    ):
        assert "--hyp-encoding" in text
        assert "encoding=" not in text


def test_all_pairs_and_changes_take_the_new_flags(run):
    rows = json.loads(run(f"{SWEEP} --all-pairs --groups labels.txt -f json")[1])["rows"]
    social = fb.compare({name: own[1::4] for name, own in SYSTEMS.items()}, REFERENCES[1::4])
    assert [row["group"] for row in rows[::3]] == [None, "news", "social", "(no label)"]
    assert rows[6:9] == [{"group": "social", "segments": 10} | row for row in social.records()]
    out = run("sweep ref.txt -i step?.txt --changes 2 --changes-by corpus -f json")[1]
    changes = fb.compare(SYSTEMS, REFERENCES).changes("step1", "step2", count=2, by="corpus")
    assert [row["index"] for row in json.loads(out)["rows"]] == changes.gains + changes.losses


@pytest.mark.parametrize(
    ("systems", "options"),
    [(1, "-m bleu wer"), (1, "-ci"), (2, "-m bleu wer"), (2, "--paired-bs"), (2, "--paired-ar")],
)
def test_the_main_commands_json_gains_each_groups_own_rows(run, write_lines, systems, options):
    def rows(more=""):
        found = json.loads(run(f"ref.txt -i {' '.join(files)} {options} -w 6 {more}")[1])
        return found if isinstance(found, list) else [found]

    files = ["step1.txt", "step2.txt"][:systems]
    grouped, plain = rows("--groups labels.txt"), rows()
    whole = [row for row in grouped if row["group"] is None]
    assert all(row.items() >= own.items() for row, own in zip(whole, plain, strict=True))
    result = fb.bleu(SYSTEMS["step1"], REFERENCES)
    mean = sum(group.score for group in result.by(LABELS).values()) / 3
    assert whole[0]["mean_of_groups" if systems == 1 else "BLEU mean of groups"] == pytest.approx(
        mean
    )
    for name, texts in (SYSTEMS | {"ref": REFERENCES}).items():
        write_lines(f"{name}.txt", texts[1::4])
    social = [row for row in grouped if row["group"] == "social"]
    assert social == [{"group": "social", "segments": 10, "format": 1} | row for row in rows()]


def test_the_main_commands_other_formats(run):
    result = fb.bleu(SYSTEMS["step1"], REFERENCES)
    scores = [result.score, *(group.score for group in result.by(LABELS).values())]
    line = "-i step1.jsonl --hyp-column h --ref-column r --group-by g"
    rows = list(csv.DictReader(io.StringIO(run(f"{line} -f csv")[1])))
    assert [float(row["BLEU"]) for row in rows] == scores
    titles = ["All segments", "news", "social", "(no label)", "Mean of groups"]
    numbers = [f"{score:.1f}" for score in [*scores, sum(scores[1:]) / 3]]
    assert run(f"{line} -b")[1].splitlines() == list(
        map("\t".join, zip(titles, numbers, strict=True))
    )
    assert f"news 20 {numbers[1]}" in " ".join(run(f"{line} -f text")[1].split())
    assert rf"news & 20 & {numbers[1]} \\" in run(f"{line} -f latex")[1]


@pytest.mark.parametrize("fault", ["no folder", "full disk"])
def test_a_plot_that_cannot_be_written_leaves_the_table(run, fault):
    plot = "missing/plot.png"
    if fault == "full disk":
        if not Path("/dev/full").exists():
            pytest.skip("needs /dev/full")
        Path(plot := "plot.png").symlink_to("/dev/full")
    status, _, err = run(f"{SWEEP} -o table.csv --plot {plot}")
    assert (status, err.count("\n"), plot in err) == (1, 1, True)
    assert Path("table.csv").read_text() == run(f"{SWEEP} -f csv")[1]
    assert not list(Path().glob(".*"))


def test_a_backend_that_only_a_notebook_has_is_no_obstacle(run):
    done = fastbleu(*SWEEP.split(), "--plot", "plot.svg", env={"MPLBACKEND": "notebook_only"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "<svg" in Path("plot.svg").read_text()


@pytest.mark.parametrize(
    ("line", "labels"),
    [("", ["other"] * 40), ("--paired-ar", LABELS[::-1]), ("sweep", LABELS[::-1])],
)
def test_tables_that_disagree_on_the_groups_are_refused(run, write_lines, line, labels):
    rows = zip(SYSTEMS["step2"], REFERENCES, labels, strict=True)
    write_lines("odd.jsonl", (json.dumps({"h": h, "r": r, "g": g}) for h, r, g in rows))
    line += " --hyp-column h --ref-column r --group-by g -i step1.jsonl"
    status, out, err = run(f"{line} odd.jsonl")
    assert (status, out, "odd.jsonl" in err) == (1, "", True)
    assert run(f"{line} step2.jsonl")[0] == 0


@pytest.mark.parametrize("references", ["--ref-column r", "refs.jsonl --ref-column r"])
@pytest.mark.parametrize("by_id", [False, True])
def test_a_sweep_holds_every_tables_labels_against_the_first(run, write_lines, references, by_id):
    def save(name, labels, rows=range(40)):
        table = [{"id": at, "h": SYSTEMS["step2"][at], "r": REFERENCES[at]} for at in rows]
        for row in table if labels else []:
            row["g"] = labels[row["id"]]
        write_lines(f"{name}.jsonl", map(json.dumps, table))

    numbers = [at % 3 for at in range(40)]
    rows = range(39, 0, -1) if by_id else range(40)
    save("refs", None)
    save("first", numbers)
    save("spelled", list(map(str, numbers)), rows)
    save("bare", None, rows)
    save("odd", [*numbers[:6], None, *numbers[7:]], rows)
    write_lines("numbers.txt", numbers)
    line = f"sweep {references} --hyp-column h -f json -i first.jsonl spelled.jsonl bare.jsonl"
    options = "-q --id-column id --missing empty" if by_id else ""
    assert run(f"{line} {options} --group-by g")[0] == 0
    status, _, err = run(f"{line} odd.jsonl {options} --group-by g")
    assert status == 1
    assert "odd.jsonl has no label for segment 7, but first.jsonl has the label 0" in err
    assert "--groups" in err
    status, out, _ = run(f"{line} odd.jsonl {options} --groups numbers.txt")
    assert (status, [row["segments"] for row in json.loads(out)["rows"][::4]]) == (
        0,
        [40, 14, 13, 13],
    )


@pytest.mark.parametrize("start", ["", "sweep"])
def test_a_second_grouping_does_not_replace_the_first(run, start):
    line = f"{start} -i step1.jsonl --hyp-column h --ref-column r --group-by g --group-by h"
    status, out, err = run(line)
    assert (status, out, "run once for each" in err) == (2, "", True)


@pytest.mark.parametrize(
    ("names", "order"), [("wer cer", ["WER", "CER"]), ("ter chrf bleu", ["BLEU", "chrF2", "TER"])]
)
def test_only_sacrebleus_metrics_are_sorted(run, names, order):
    assert [row["name"] for row in json.loads(run(f"ref.txt -i step1.txt -m {names}")[1])] == order
