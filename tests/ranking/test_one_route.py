"""The same systems give one answer through every door, in any order and any format."""

import csv
import json
import random
import shlex
from pathlib import Path

import pandas as pd
import pytest

import fastbleu as fb
from tests.support.generated import edited, sentences

REFERENCES = sentences(30)
SYSTEMS = {name: edited(REFERENCES, 0.3, seed) for seed, name in enumerate(["a", "b", "c"])}
LABELS = [at % 3 for at in range(30)]
JUDGED = {name: [(at * 7 + ord(name)) % 11 for at in range(30)] for name in SYSTEMS}
COLUMNS = "--hyp-column h --ref-column r --id-column id"
DOORS = ["", "--paired-ar", "sweep"]


def shuffled(seed):
    return random.Random(seed).sample(range(30), 30)


def save(path, order, **columns):
    rows = [{"id": at} | {key: cells[at] for key, cells in columns.items()} for at in order]
    if path.endswith(".csv"):
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    elif path.endswith(".parquet"):
        pd.DataFrame(rows).to_parquet(path)
    else:
        Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def save_log(path, order, hypotheses):
    lines = (f"S-{at}\tx\nT-{at}\t{REFERENCES[at]}\nH-{at}\t-1\t{hypotheses[at]}\n" for at in order)
    Path(path).write_text("".join(lines), encoding="utf-8")


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    return lambda line: command(*shlex.split(line))


@pytest.fixture
def document(run):
    def parsed(line):
        status, out, err = run(line)
        assert status == 0, err
        return json.loads(out)

    return parsed


def in_order(values, order):
    return [values[at] for at in order]


@pytest.mark.parametrize("labels", ["--groups labels.txt", "--group-by g"])
@pytest.mark.parametrize("references", ["", "refs.csv"])
@pytest.mark.parametrize("files", ["a.csv b.jsonl c.parquet", "c.jsonl a.parquet b.csv"])
@pytest.mark.usefixtures("small_chunks")
def test_every_door_gives_one_answer(document, write_lines, files, references, labels):
    names = [path[0] for path in files.split()]
    for seed, path in enumerate(files.split()):
        save(path, shuffled(seed), h=SYSTEMS[path[0]], r=REFERENCES, g=LABELS)
    order = shuffled(9 if references else 0)
    save("refs.csv", order, r=REFERENCES)
    write_lines("labels.txt", in_order(LABELS, order))
    systems = {name: in_order(SYSTEMS[name], order) for name in names}
    gold, groups = in_order(REFERENCES, order), list(map(str, in_order(LABELS, order)))
    inputs = f"{references} -i {files} {COLUMNS} {labels} -m wer"

    for baseline in names:
        options = {"baseline": baseline, "trials": 99}
        table = fb.sweep(systems, gold, fb.WER(), groups=groups, **options)
        line = f"sweep {inputs} --names {' '.join(names)} --baseline {baseline} --trials 99 -f json"
        assert document(line)["rows"] == table.records()
        comparison = fb.compare(systems, gold, fb.WER(), **options)
        for row in table.records()[:3]:
            assert comparison[row["system"]].score == row["WER"]
            assert comparison.p_value(baseline, row["system"]) == (row["WER p"] or 1)

    table = fb.sweep(systems, gold, fb.WER(), groups=groups, baseline=names[0], trials=99)
    expected = {
        (row["group"], row["system"]): (row["WER"], row["WER p"]) for row in table.records()
    }
    assert expected == {
        (row["group"], row["system"].split()[-1][0]): (row["WER"]["score"], row["WER"]["p_value"])
        for row in document(f"{inputs} --paired-ar -parn 99")
    }
    assert {key: f"{score:.9f}" for key, (score, _) in expected.items()} == {
        (row["group"], row["system"][0]): row["WER"] for row in document(f"{inputs} -w 9")
    }


def test_a_baseline_that_the_inputs_lack_does_not_set_the_order(document, write_lines):
    for seed, name in enumerate("ab"):
        save(f"{name}.csv", shuffled(seed), h=SYSTEMS[name], r=REFERENCES)
    write_lines("labels.txt", LABELS)
    line = f"{COLUMNS} --groups labels.txt --baseline b.csv -f json"
    assert document(f"sweep -i a.csv {line}") == document(f"sweep -i a.csv b.csv {line}")


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("files", ["whole cut", "cut whole"])
@pytest.mark.parametrize(
    "options", [COLUMNS, "--hyp-column h --ref-column r", "--table-format fairseq"]
)
def test_a_system_that_was_cut_short_is_refused(run, door, files, options):
    for name, rows in ("whole", range(30)), ("cut", range(29)):
        if "fairseq" in options:
            save_log(name, rows, SYSTEMS["a"])
        else:
            save(name, rows, h=SYSTEMS["a"], r=REFERENCES)
    status, out, err = run(f"{door} -i {files} {options}")
    assert (status, out, "cut" in err, "29" in err) == (1, "", True, True)


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(("column", "cause"), [("r", "other references"), ("g", "for segment 28")])
@pytest.mark.usefixtures("small_chunks")
def test_every_table_is_held_against_the_first(run, door, column, cause):
    columns = {"h": SYSTEMS["a"], "r": REFERENCES, "g": LABELS}
    for number in range(9):  # more than one pass takes
        save(f"{number}.csv", range(30), **columns)
    columns[column] = [*columns[column][:27], "odd", *columns[column][28:]]
    save("odd.csv", shuffled(1), **columns)
    files = " ".join(f"{number}.csv" for number in range(9))
    assert run(f"{door} -i {files} {COLUMNS} --group-by g")[0] == 0
    status, out, err = run(f"{door} -i {files} odd.csv {COLUMNS} --group-by g")
    assert (status, out, "odd.csv" in err, cause in err) == (1, "", True, True)


def test_labels_and_outside_scores_follow_the_ids_of_a_log(document, write_lines):
    for seed, name in enumerate(SYSTEMS):
        save_log(f"{name}.log", shuffled(seed), SYSTEMS[name])
        write_lines(f"{name}.judged", JUDGED[name])
    write_lines("labels.txt", LABELS)
    inputs = "-i a.log b.log c.log --table-format fairseq --groups labels.txt"
    rows = document(f"sweep {inputs} --scores J *.judged -f json")["rows"]
    table = fb.sweep(SYSTEMS, REFERENCES, [fb.BLEU(), fb.Scores("J", JUDGED)], groups=LABELS)
    expected = {(row["group"], row["system"]): (row["BLEU"], row["J"]) for row in table.records()}
    assert {(row["group"], row["system"]): (row["BLEU"], row["J"]) for row in rows} == expected
    for row in document(f"{inputs} -w 9"):
        assert row["BLEU"] == f"{expected[row['group'], row['system'][0]][0]:.9f}"


@pytest.mark.parametrize("files", ["clean padded", "padded clean"])
@pytest.mark.filterwarnings("ignore:.*empty outputs")
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_the_first_system_settles_whether_blank_ends_are_segments(document, write_lines, files):
    write_lines("ref", [*REFERENCES, "", ""])
    write_lines("clean", SYSTEMS["a"])
    write_lines("padded", [*SYSTEMS["a"], "", ""])
    blanks = [""] * 2 * files.startswith("padded")
    score = fb.score(SYSTEMS["a"] + blanks, REFERENCES + blanks, [fb.ROUGE(variant=1)])[0].score
    swept = document(f"sweep ref -i {files} -m rouge1 -f json")["rows"]
    paired = document(f"ref -i {files} -m rouge1 --paired-ar")
    assert [row["ROUGE-1"] for row in swept] == [score, score]
    assert [row["ROUGE-1"]["score"] for row in paired] == [score, score]


@pytest.mark.parametrize("references", ["", "refs.csv", "twice.csv"])
@pytest.mark.usefixtures("small_chunks")
def test_skipping_scores_every_system_on_the_shared_ids(run, write_lines, references):
    lacking = {"a": {3, 4}, "b": {4, 29}, "c": {0}}
    for seed, (name, gaps) in enumerate(lacking.items()):
        rows = [at for at in shuffled(seed) if at not in gaps]
        save(f"{name}.jsonl", rows, h=SYSTEMS[name], r=REFERENCES)
    listed = shuffled(9) if references else [at for at in shuffled(0) if at not in lacking["a"]]
    save("refs.csv", listed, r=REFERENCES)
    save("twice.csv", [at for at in listed for _ in range(2)], r=REFERENCES)
    write_lines("labels.txt", in_order(LABELS, listed))
    for name, numbers in JUDGED.items():
        write_lines(f"{name}.judged", in_order(numbers, listed))
    shared = [at for at in listed if at not in (0, 3, 4, 29)]
    systems, judged = (
        {key: in_order(own[key], shared) for key in own} for own in (SYSTEMS, JUDGED)
    )
    measures, groups = [fb.BLEU(), fb.Scores("J", judged)], in_order(LABELS, shared)
    options = {"groups": groups, "baseline": "b", "trials": 99}
    expected = fb.sweep(systems, in_order(REFERENCES, shared), measures, **options).records()

    inputs = f"{references} -i a.jsonl b.jsonl c.jsonl {COLUMNS} --missing skip --groups labels.txt"
    _, out, err = run(f"sweep {inputs} --scores J *.judged --baseline b --trials 99 -f json")
    assert json.loads(out)["rows"] == expected
    assert f"left out {len(listed) - 26} of {len(listed)} segments" in err
    assert {(row["group"], row["system"]): f"{row['BLEU']:.9f}" for row in expected} == {
        (row["group"], row["system"][0]): row["BLEU"]
        for row in json.loads(run(f"{inputs} -w 9")[1])
    }


def test_a_bad_file_takes_no_ids_from_the_others(run):
    save("a.csv", range(28), h=SYSTEMS["a"], r=REFERENCES)
    save("bad.csv", range(5), other=SYSTEMS["a"])
    status, out, _ = run(f"sweep -i bad.csv a.csv {COLUMNS} --missing skip --keep-going -f json")
    found = json.loads(out)
    assert (status, list(found["failures"])) == (1, ["bad"])
    assert found["rows"][0]["BLEU"] == fb.bleu(SYSTEMS["a"][:28], REFERENCES[:28]).score
