"""`fastbleu mbr` and `fastbleu self-bleu`."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import fastbleu as fb
from tests.support.command import fastbleu
from tests.support.generated import edited, sentences

POOLS = [["a dog", "the cat sat", "the cat sat down"], ["кот спит", "кот спит", "x"]]
LINES = [text for pool in POOLS for text in pool]
WINNERS = "the cat sat down\nкот спит\n"
REFERENCES, ORACLES = ["a dog ran", "x"], "a dog\nx\n"


@pytest.fixture
def capsys(capfd):
    """These commands write to the descriptor, so that their output is UTF-8 in any locale."""
    return capfd


@pytest.fixture
def write_json(write_lines):
    return lambda name, records: write_lines(name, map(json.dumps, records))


def test_every_layout_gives_the_same_winners(command, write_lines, write_json):
    lines = write_lines("lines.txt", LINES)
    for arguments in (
        [lines, "-n", 3],
        ["-n", 3, "-i", lines],
        [write_json("lists.jsonl", POOLS)],
        [write_json("lists.txt", POOLS)],
        [write_json("objects.jsonl", [{"Texts": pool} for pool in POOLS]), "--hyp-column", "texts"],
        [write_lines("rows.csv", ["text", *LINES]), "--hyp-column", "text", "-n", 3],
    ):
        assert command("mbr", *arguments) == (0, WINNERS, "")


def test_stdin_in_an_ascii_locale():
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    done = fastbleu("mbr", stdin="\n".join(map(json.dumps, POOLS)), env=ascii_only)
    assert (done.returncode, done.stdout, done.stderr) == (0, WINNERS, "")


def test_json_has_the_numbers_of_the_library(command, write_lines):
    pools = [edited([text] * 5) for text in sentences(4)]
    lines = write_lines("lines.txt", [text for pool in pools for text in pool])
    out = command("mbr", lines, "-n", 5, "-m", "bleu", "--max-order", 2, "-f", "json")[1]
    result = fb.mbr(pools, fb.BLEU(max_order=2))
    assert list(map(json.loads, out.splitlines())) == [
        {"index": index, "text": pool[index], "score": max(scores), "scores": scores.tolist()}
        | {"format": 1}
        for pool, index, scores in zip(pools, result.indices, result.utilities, strict=True)
    ]


def test_weights(command, write_json):
    records = [{"c": pool, "p": [9, 0.5, 0]} for pool in POOLS]
    path = write_json("pools.jsonl", records)
    assert (
        command("mbr", path, "--hyp-column", "c", "--weight-column", "p")[1] == "a dog\nкот спит\n"
    )


def test_references_pick_the_oracle(command, write_lines, write_json):
    lines, references = write_lines("lines.txt", LINES), write_lines("ref.txt", REFERENCES)
    records = [{"c": POOLS[0], "r": REFERENCES[0]}, {"c": POOLS[1], "r": [None, "y", "x"]}]
    table = write_json("both.jsonl", records)
    for arguments in (
        [lines, "-n", 3, "--references", references],
        [lines, "-n", 3, "--references", write_lines("other.txt", ["q", "q"]), references],
        [lines, "-n", 3, "--references", table, "--ref-column", "r"],
        [table, "--hyp-column", "c", "--ref-column", "r"],
    ):
        assert command("mbr", *arguments) == (0, ORACLES, "")


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
@pytest.mark.usefixtures("small_chunks")
def test_list_cells_serve_in_either_format(command, tmp_path, kind):
    columns = {
        "C": POOLS,
        "p": [[9, 0.5, 0]] * 2,
        "r": [["a dog ran"], [None, "x"]],
        "s": ["a", "b"],
    }
    frame, path = pd.concat([pd.DataFrame(columns)] * 50), tmp_path / f"pools.{kind}"
    if kind == "parquet":
        frame.to_parquet(path, row_group_size=33)
    else:
        frame.to_json(path, orient="records", lines=True)
    for flags, winners in [
        ([], WINNERS),
        (["--weight-column", "p"], "a dog\nкот спит\n"),
        (["--ref-column", "r"], ORACLES),
    ]:
        assert command("mbr", path, "--hyp-column", "c", *flags) == (0, winners * 50, "")
    for column, cause in ("r", "2 must give candidates"), ("s", "with -n"), ("x", "no column 'x'"):
        assert cause in command("mbr", path, "--hyp-column", column)[2]


@pytest.mark.parametrize(("after_lines", "after_references"), [(1, 0), (3, 0), (4, 0), (0, 2)])
def test_blank_lines_at_the_end_are_ignored(command, write_lines, after_lines, after_references):
    lines = write_lines("lines.txt", LINES + [""] * after_lines)
    references = write_lines("ref.txt", REFERENCES + [""] * after_references)
    status, out, err = command("mbr", lines, "-n", 3, "-r", references)
    assert (status, out) == (0, ORACLES)
    assert "after the last segment" in err


def test_an_empty_candidate_keeps_its_place(command, write_lines):
    lines = write_lines("lines.txt", ["", "", "b", ""])
    assert command("mbr", lines, "-n", 2) == (0, "\nb\n", "")


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_a_winner_stays_on_one_line(command, write_json, line_break):
    path = write_json("pools.jsonl", [[f"a{line_break}b"], ["c"]])
    status, out, err = command("mbr", path)
    assert (status, out) == (0, "a b\nc\n")
    assert "--format json" in err
    first = command("mbr", path, "-f", "json")[1].splitlines()[0]
    assert json.loads(first)["text"] == f"a{line_break}b"


def test_json_output_holds_any_text(command, write_json):
    texts = ["кот", "\ud83d", "a\u2028\x9bb"]
    out = command("mbr", write_json("pools.jsonl", [[text] for text in texts]), "-f", "json")[1]
    assert [json.loads(line)["text"] for line in out.split("\n")[:-1]] == texts
    assert "кот" in out


def test_control_characters_reach_a_file_but_not_a_terminal(command, write_lines):
    pty = pytest.importorskip("pty")
    lines = write_lines("lines.txt", ["a\x1b[2Jb"])
    assert command("mbr", lines, "-n", 1)[1] == "a\x1b[2Jb\n"
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "fastbleu", "mbr", lines, "-n", "1"]
    subprocess.run(arguments, stdout=theirs, check=True)
    assert os.read(ours, 100) == b"a\\x1b[2Jb\r\n"
    os.close(ours)
    os.close(theirs)


def test_output_never_replaces_an_input(command, write_lines, tmp_path):
    lines, references = write_lines("lines.txt", LINES), write_lines("ref.txt", REFERENCES)
    for taken in (lines, references):
        before = taken.read_bytes()
        status, _, err = command("mbr", lines, "-n", 3, "-r", references, "-o", taken)
        assert (status, taken.read_bytes()) == (1, before)
        assert "also an input" in err
    assert command("mbr", lines, "-n", 3, "-o", tmp_path / "best.txt") == (0, "", "")
    assert (tmp_path / "best.txt").read_text(encoding="utf-8") == WINNERS


@pytest.mark.parametrize(
    ("lines", "arguments", "message"),
    [
        (LINES, ["-n", 4], "6 lines, which is not a multiple of -n 4"),
        (LINES, ["-n", 10**30], "not a multiple"),
        (LINES, ["-n", 0], "-n must be"),
        (LINES, [], "give -n"),
        (["1", "2"], [], "line 1 must give candidates as a list of strings, not 1"),
        (LINES, ["--table-format", "lines"], "with -n"),
        (LINES, ["-n", 3, "-m", "bleu", "chrf"], "only one"),
        (LINES, ["-n", 3, "--weight-column", "p"], "needs JSON Lines"),
        (LINES, ["-n", 2, "-r", "REF"], "has 3 pools, but"),
        (LINES, ["-n", 6, "-r", "REF"], "has 1 pool, but"),
        ([], ["-n", 2], "is empty"),
        ([], [], "is empty"),
        (['["a", "b"]', '["c", "d"]'], ["-n", 2], "leave out -n"),
        (["0 ||| a ||| -1.5", "0 ||| b ||| -2"], ["-n", 3], "the ids make the pools"),
        (["a", "b", "", "c", "d", "", "e", "f"], ["-n", 2], "blank line between"),
        (['["a"]', "", "[]"], [], "line 3 must give candidates"),
        (['["a", null]'], [], 'not ["a", null]'),
        (['{"c": ["a"]}'], [], "--hyp-column"),
        (['["a"]'], ["--hyp-column", "c"], "line 1 holds a list, but"),
        (['{"c": "a"}'], ["--hyp-column", "c"], "as a list of strings"),
        (['{"c": ["a"], "p": [1, 2]}'], ["--hyp-column", "c", "--weight-column", "p"], "2 weights"),
        (['{"c": ["a"], "p": 1}'], ["--hyp-column", "c", "--weight-column", "p"], "pool 1 "),
        (['{"c": ["a"], "p": [-1]}'], ["--hyp-column", "c", "--weight-column", "p"], "log-prob"),
        (['{"c": ["a"], "r": null}'], ["--hyp-column", "c", "--ref-column", "r"], "no reference"),
        (['["a"]'], ["--weight-column", "p", "-r", "REF"], "give only one"),
    ],
)
def test_mistakes_get_one_message(command, write_lines, lines, arguments, message):
    references = write_lines("ref.txt", REFERENCES)
    arguments = [references if argument == "REF" else argument for argument in arguments]
    status, out, err = command("mbr", write_lines("pools.txt", lines), *arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


@pytest.mark.parametrize("suffix", ["txt", "csv"])
def test_systems_are_not_taken_for_shards(command, write_lines, tmp_path, suffix):
    header, flags = (["h"], ["--hyp-column", "h"]) if suffix == "csv" else ([], [])
    for name in "abc":
        write_lines(f"out/{name}.{suffix}", [*header, *LINES])
    status, out, err = command("mbr", tmp_path / "out/*", "-n", 3, *flags)
    assert (status, out, "mbr -i" in err) == (1, "", True)
    write_lines(f"out/c.{suffix}", [*header, *LINES, *LINES])
    assert command("mbr", tmp_path / "out/*", "-n", 3, *flags) == (0, WINNERS * 4, "")


GOLD = sentences(30)
SYSTEMS = {name: edited(GOLD, seed=seed) for seed, name in enumerate("abcd")}


def consensus(metric):
    pools = list(zip(*SYSTEMS.values(), strict=True))
    return [pool[at] for pool, at in zip(pools, fb.mbr(pools, metric).indices, strict=True)]


@pytest.mark.usefixtures("small_chunks")
def test_line_i_of_every_system_makes_pool_i(command, write_lines, write_json, tmp_path):
    lines = [write_lines(f"lines/{name}.txt", texts) for name, texts in SYSTEMS.items()]
    for turn, (name, texts) in enumerate(SYSTEMS.items()):
        records = [{"id": n, "h": text} for n, text in enumerate(texts)]
        write_json(f"tables/{name}.jsonl", records[turn:] + records[:turn])
    tables = "-i", tmp_path / "tables/*", "--hyp-column", "h"
    expected = "".join(f"{text}\n" for text in consensus(fb.ChrF()))
    for arguments in (
        ["-i", *lines],
        ["-i", *lines, "-n", 4],
        ["-i", tmp_path / "lines/*"],
        [*tables, "--id-column", "id"],
    ):
        assert command("mbr", *arguments) == (0, expected, "")
    assert "--id-column id" in command("mbr", *tables)[2]
    for line in command("mbr", "-i", *lines, "-f", "json")[1].split("\n")[:-1]:
        record = json.loads(line)
        assert record["system"] == str(lines[record["index"]])
    for arguments, message in [
        (lines, "after -i"),
        (["-i", *lines, write_lines("late.txt", GOLD[1:] + GOLD[:1])], "late.txt, with"),
        (["-i", *lines, "-n", 2], "leave out -n"),
        (["-i", *lines, write_lines("cut.txt", GOLD[:9])], "cut.txt has 9 lines"),
    ]:
        status, out, err = command("mbr", *arguments)
        assert (status, out, message in err) == (1, "", True)


def test_a_pattern_of_files_with_pools_is_one_file(command, write_json, tmp_path):
    write_json("out/1.jsonl", POOLS[:1]), write_json("out/2.jsonl", POOLS[1:])
    assert command("mbr", "-i", tmp_path / "out/*") == (0, WINNERS, "")


@pytest.mark.parametrize(
    ("name", "metric", "best"), [("chrf", fb.ChrF(), max), ("ter", fb.TER(), min)]
)
def test_references_show_the_gain_and_pick_nothing(command, write_lines, name, metric, best):
    paths = {one: write_lines(f"{one}.txt", texts) for one, texts in SYSTEMS.items()}
    references = write_lines("ref.txt", GOLD)
    status, out, err = command("mbr", "-i", *paths.values(), "-r", references, "-m", name)
    assert (status, out.split("\n")[:-1]) == (0, consensus(metric))
    scores = {one: fb.score(texts, GOLD, [metric])[0].score for one, texts in SYSTEMS.items()}
    ours, leader = (
        fb.score(consensus(metric), GOLD, [metric])[0].score,
        best(scores, key=scores.get),
    )
    word = "gain" if best(ours, scores[leader]) == ours else "loss"
    assert f"= {ours:.2f}, and the best single system, {paths[leader]}, {scores[leader]:.2f}" in err
    assert f"a {word} of {abs(ours - scores[leader]):.2f}" in err


def test_lines_that_look_like_another_layout_can_be_taken_as_they_are(command, write_lines):
    lines = write_lines("lines.txt", ['["a"]', '["a"]'])
    assert command("mbr", lines, "-n", 2, "--table-format", "lines") == (0, '["a"]\n', "")


def test_self_bleu_prints_the_numbers_of_the_library(command, write_lines):
    texts = sentences(30)
    path, result = write_lines("texts.txt", texts), fb.self_bleu(texts, smooth="floor")
    line = f"Self-BLEU|{result.signature} = {result.score:.1f}\n"
    assert command("self-bleu", path, "-s", "floor") == (0, line, "")
    record = json.loads(command("self-bleu", "-i", path, "-s", "floor", "-f", "json", "-w", 3)[1])
    assert (record["score"], record["signature"]) == (round(result.score, 3), result.signature)
    each = command("self-bleu", path, "-s", "floor", "-sl", "-b", "-w", 4)[1]
    assert each.split() == [f"{score:.4f}" for score in result.sentence_scores]


def test_self_bleu_of_a_table_and_of_blank_lines(command, write_lines, write_json):
    table = write_json("texts.jsonl", [{"text": "a b c d"}, {"text": "e f g h"}])
    assert command("self-bleu", table, "--hyp-column", "text", "-b") == (0, "0.0\n", "")
    _, out, err = command("self-bleu", write_lines("end.txt", ["a b", "a b", "", " "]), "-b")
    assert out == "100.0\n"
    assert "ignored 2 blank lines" in err
    _, out, err = command("self-bleu", write_lines("inner.txt", ["a b", "", "a b"]), "-b")
    assert out == "66.7\n"
    assert "text 2 is empty" in err


def test_self_bleu_needs_two_texts(command, write_lines):
    status, out, err = command("self-bleu", write_lines("one.txt", ["a b"]))
    assert (status, out) == (1, "")
    assert "2 or more" in err
