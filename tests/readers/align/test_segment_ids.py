"""Segments joined on their ids, in any order."""

import csv
import io
import json
import os
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu import parallel
from fastbleu.readers import Reading
from fastbleu.readers.align.aligned import chunks_of_files
from fastbleu.readers.formats.sources import sources_of
from fastbleu.readers.io.cells import whole_numbers
from fastbleu.text.texts import Texts
from tests.support.files import (
    HYPOTHESES,
    REFERENCES,
    SHUFFLED,
    assert_reads,
    assert_scores,
    save,
    save_table,
    score,
)

pytestmark = pytest.mark.usefixtures("small_chunks", "here")

JOIN = {"hyp_column": "h", "ref_column": "r", "id_column": "id"}
FLAGS = "--hyp-column", "h", "--ref-column", "r", "--id-column", "id"
BLEU = fb.bleu(HYPOTHESES, REFERENCES)


def hypotheses(order=SHUFFLED, name="hyp.jsonl", key="id"):
    return save_table(name, ({key: i, "h": HYPOTHESES[i % 40], "seed": -i} for i in order))


def references(order=range(40), name="ref.jsonl", key="id"):
    return save_table(name, ({key: i, "r": REFERENCES[i], "domain": "ab"[i % 2]} for i in order))


def test_whole_numbers():
    ids = Texts.of(["0", "007", "12", "", "-1", "1a", "٣", "9" * 30])
    assert whole_numbers(ids).tolist() == [0, 7, 12, -1, -1, -1, -1, -1]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("jsonl", "csv"), ("csv", "parquet"), ("parquet", "json")]
)
def test_tables_join_in_any_order(ours, theirs):
    files = hypotheses(name=f"hyp.{ours}"), references(name=f"ref.{theirs}")
    assert_scores(score(*files, **JOIN))
    assert_scores(score(files[0], save("ref.txt", REFERENCES), hyp_column="h", id_column="id"))
    assert_scores(score(save("hyp.txt", HYPOTHESES), files[1], ref_column="r", id_column="id"))


@settings(max_examples=40)
@given(st.lists(st.permutations(range(9)), min_size=3, max_size=3), st.sampled_from([1, 90, 900]))
def test_any_orders_at_any_buffer_size(monkeypatch, orders, size):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", size)

    def cell(side, i):
        return [f"{REFERENCES[i]} {side} {n}" for n in range(i % 3 or 1)]

    files = [
        save_table(
            f"{side}.jsonl",
            ({"id": f"é{i}", "h": HYPOTHESES[i], "r": cell(side, i)} for i in order),
        )
        for side, order in enumerate(orders)
    ]
    theirs = [cell(1, i) + cell(2, i) for i in orders[1]]
    assert_reads(files[0], files[1:], ([HYPOTHESES[i] for i in orders[1]], theirs), **JOIN)


@pytest.mark.parametrize("order", [list(range(40)), SHUFFLED], ids=["same", "shuffled"])
def test_an_id_that_does_not_pair_is_named(order):
    less = [i for i in order if i != 17]
    for ours, theirs, cause in [
        (less, range(40), r"hyp.jsonl lacks the id '17', which ref.jsonl has.*missing='empty'"),
        ([*order, 99], range(40), "hyp.jsonl has the id '99', which ref.jsonl lacks"),
        (order, less, "hyp.jsonl has the id '17', which ref.jsonl lacks"),
        ([*order, 17], range(40), "hyp.jsonl has the id '17' more than once"),
        ([17, 17, *less], range(40), "hyp.jsonl has the id '17' more than once"),
    ]:
        with pytest.raises(fb.InputError, match=cause):
            score(hypotheses(ours), references(theirs), **JOIN)
    with pytest.raises(fb.InputError, match="'99'"):
        score(hypotheses([*less, 99]), references(), missing="empty", **JOIN)


def test_ids_that_are_spelled_differently_are_both_shown():
    ours = save_table("hyp.csv", ({"id": float(i), "h": h} for i, h in enumerate(HYPOTHESES)))
    with pytest.raises(fb.InputError, match=r"lacks the id '0'.* unknown id '0\.0'$"):
        score(ours, references(), **JOIN)


def test_one_table_may_not_repeat_or_lack_an_id():
    rows = [{"id": 1, "h": "a", "r": "a"}] * 2
    with pytest.raises(fb.InputError, match="'1' more than once"):
        score(save_table("a.csv", rows), None, **JOIN)
    with pytest.raises(fb.InputError, match="line 2 has no id"):
        score(save_table("a.jsonl", [rows[0], rows[0] | {"id": None}]), None, **JOIN)


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_missing_hypotheses_are_empty_and_counted(command):
    rows = [{"id": i, "h": None if i == 3 else HYPOTHESES[i]} for i in SHUFFLED if i not in (0, 39)]
    files = save_table("hyp.jsonl", rows), references()
    with pytest.warns(fb.InputWarning, match="scored 3 missing hypotheses of hyp.jsonl as empty"):
        result = score(*files, missing="empty", **JOIN)
    assert_scores(result, ["" if i in (0, 3, 39) else text for i, text in enumerate(HYPOTHESES)])
    _, out, err = command(
        "sweep", files[1], "-i", files[0], *FLAGS, "--missing", "empty", "-f", "json"
    )
    assert json.loads(out)["rows"][0]["BLEU"] == result.score
    assert "scored 3 missing" in err
    with pytest.raises(fb.InputError, match="lacks the id '0'"):
        score(
            hypotheses(), [files[1], references(range(1, 40), "b.jsonl")], missing="empty", **JOIN
        )


@pytest.mark.filterwarnings("ignore:.*out of step")
@pytest.mark.parametrize(
    ("key", "suffix"), [("id", "jsonl"), ("doc_id", "csv"), ("idx", "parquet")]
)
def test_tables_that_disagree_in_an_id_are_refused(command, key, suffix):
    columns = {"hyp_column": "h", "ref_column": "r"}
    theirs = references(name=f"ref.{suffix}", key=key)
    assert_scores(score(hypotheses(range(40), key=key), theirs, **columns))
    ours = hypotheses([*range(37), 38, 37, 39], key=key)
    with pytest.raises(fb.InputError, match=f"row 38 .* '38' and '37'.*id_column='{key}'"):
        score(ours, theirs, **columns)
    assert f"--id-column {key}" in command("sweep", theirs, "-i", ours, *FLAGS[:4])[2]
    assert_scores(score(ours, theirs, id_column=key, **columns))
    assert fb.score_files(ours, theirs, [fb.BLEU(as_is=True)], **columns)[0].score < BLEU.score


def test_ids_of_other_things_get_no_warning():
    ours = ({"id": f"call-{i}", "doc_id": i, "run_id": 1, "h": h} for i, h in enumerate(HYPOTHESES))
    theirs = ({"id": i, "doc_id": i, "run_id": 2, "r": r} for i, r in enumerate(REFERENCES))
    files = save_table("hyp.jsonl", ours), save_table("ref.jsonl", theirs)
    assert_scores(score(*files, hyp_column="h", ref_column="r"))


def test_sentences_follow_the_references_and_carry_the_id(command):
    order = SHUFFLED[::-1]
    files = references(order), "-i", hypotheses()
    kept = "--keep-column", "domain", "--keep-column", "seed"
    rows = list(
        map(json.loads, command(*files, *FLAGS, "-sl", "-f", "jsonl", *kept)[1].splitlines())
    )
    assert [(r["id"], r["domain"], r["seed"]) for r in rows] == [
        (i, "ab"[i % 2], -i) for i in order
    ]
    assert [row["BLEU"] for row in rows] == pytest.approx(BLEU.sentence_scores[order])


def test_groups_come_from_either_table_or_from_a_file():
    files, labels = (hypotheses(), references()), ["ab"[i % 2] for i in range(40)]
    expected = {label: result.score for label, result in BLEU.by(labels).items()}
    for option in {"group_by": "domain"}, {"groups": save("groups.txt", labels)}:
        assert {k: r.score for k, r in score(*files, **JOIN, **option).by().items()} == expected
    assert list(score(*files, **JOIN, group_by="seed").by()) == [-i for i in range(40)]
    for count in 39, 41:
        with pytest.raises(fb.InputError, match=f"has 40 rows, but groups.txt has {count} lines"):
            score(*files, **JOIN, groups=save("groups.txt", ["a"] * count))


def test_a_bad_id_leaves_no_output(command):
    status, _, err = command(
        references(), "-i", hypotheses([*range(40), 99]), *FLAGS, "-sl", "-o", "o.csv"
    )
    assert (status, "'99'" in err) == (1, True)
    assert sorted(path.name for path in Path().iterdir()) == ["hyp.jsonl", "ref.jsonl"]


def test_every_command_joins(command, monkeypatch):
    systems = hypotheses(), hypotheses(SHUFFLED[::-1], "b.csv")
    rows = json.loads(command("sweep", references(), "-i", *systems, *FLAGS, "-f", "json")[1])[
        "rows"
    ]
    assert [row["BLEU"] for row in rows] == [BLEU.score] * 2
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("ref.jsonl").read_bytes())))
    assert command("-", "-i", *systems, *FLAGS, "-f", "text")[1].count(f"{BLEU.score:.1f}") == 2
    explained = command("explain", "ref.jsonl", "-i", systems[0], "--line", 3, *FLAGS)
    assert explained == command("explain", HYPOTHESES[2], REFERENCES[2])
    pools = save_table("pools.jsonl", ({"id": i, "h": ["x", HYPOTHESES[i]]} for i in SHUFFLED))
    assert command("mbr", pools, "-r", "ref.jsonl", *FLAGS)[1].splitlines() == HYPOTHESES


def test_tables_with_their_own_references_are_compared_by_id(command):
    def table(name, order, theirs=REFERENCES):
        return save_table(name, ({"id": i, "h": HYPOTHESES[i], "r": theirs[i]} for i in order))

    systems = "-i", table("a.jsonl", range(40)), table("b.jsonl", SHUFFLED)
    assert "--id-column" in command(*systems, *FLAGS[:4], "--paired-ar")[2]
    assert json.loads(command(*systems, *FLAGS, "--paired-ar")[1])[1]["BLEU"]["p_value"] == 1
    swept = json.loads(command("sweep", *systems, *FLAGS, "--baseline", "a", "-f", "json")[1])
    assert {row["BLEU p"] for row in swept["rows"]} == {None, 1}
    other = table("c.jsonl", SHUFFLED, [*REFERENCES[:-1], "another"])
    assert "other references" in command("sweep", *systems, other, *FLAGS)[2]


@pytest.mark.parametrize(("step", "most"), [(1, 0.4), (-1, 2)], ids=["same order", "reversed"])
def test_memory(monkeypatch, step, most):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 15)
    monkeypatch.setattr(parallel, "_LARGE_BLOCK", 0)
    lines = [f"utt-{i} {'word ' * 40}" for i in range(20_000)]
    files = save("hyp.txt", lines[::step]), [save("ref.txt", lines)]
    sources = sources_of(*files, Reading(table_format="keyed"))
    next(chunks_of_files(sources, workers=1))
    tracemalloc.start()
    try:
        assert sum(map(len, chunks_of_files(sources, workers=1))) == 20_000
        assert tracemalloc.get_traced_memory()[1] < most * Path("hyp.txt").stat().st_size
    finally:
        tracemalloc.stop()


def test_a_servers_own_ids_say_nothing_of_the_order():
    ours = save_table("hyp.jsonl", ({"id": f"call-{i}", "h": h} for i, h in enumerate(HYPOTHESES)))
    with pytest.warns(fb.InputWarning, match="same order"):
        assert_scores(score(ours, references(), hyp_column="h", ref_column="r"))


def test_only_the_shared_ids_are_scored_if_asked(command):
    rows = [{"id": i, "h": None if i == 33 else HYPOTHESES[i]} for i in SHUFFLED if i >= 25]
    files, kept = (save_table("hyp.jsonl", rows), references()), [*range(25, 33), *range(34, 40)]
    assert "--missing skip" in command(files[1], "-i", hypotheses(kept, "some.jsonl"), *FLAGS)[2]
    labels = save("groups.txt", range(40))
    with pytest.warns(fb.InputWarning, match="left out 26 of 40 segments"):
        result = score(*files, missing="skip", groups=labels, **JOIN)
    assert_scores(result, *([side[i] for i in kept] for side in (HYPOTHESES, REFERENCES)))
    assert list(result.by()) == list(map(str, kept))
    with pytest.warns(fb.InputWarning, match="left out 2 ids of hyp.jsonl, which ref.jsonl lacks"):
        assert_scores(score(hypotheses([98, *SHUFFLED, 99]), files[1], missing="skip", **JOIN))
    with pytest.warns(fb.InputWarning), pytest.raises(fb.InputError, match="none of the 40"):
        score(hypotheses([99]), files[1], missing="skip", **JOIN)


def test_null_hypotheses_are_skipped_without_ids():
    rows = ({"h": h if i % 2 else None, "r": REFERENCES[i]} for i, h in enumerate(HYPOTHESES))
    with pytest.warns(fb.InputWarning, match="left out 20 of 40"):
        result = score(
            save_table("a.jsonl", rows), None, hyp_column="h", ref_column="r", missing="skip"
        )
    assert_scores(result, HYPOTHESES[1::2], REFERENCES[1::2])


SEVERAL = [[f"{text} {n}" for n in range(1 + i % 3)] for i, text in enumerate(REFERENCES)]


@pytest.mark.parametrize("name", ["ref.csv", "ref.parquet", "ref.trn"])
@pytest.mark.parametrize("in_sets", [False, True])
def test_rows_that_repeat_an_id_are_its_references(command, monkeypatch, name, in_sets):
    rows = [(n, i, text) for i, texts in enumerate(SEVERAL) for n, text in enumerate(texts)]
    if in_sets:
        rows.sort()
        monkeypatch.setattr(parallel, "CHUNK_SIZE", 3000)
    if name == "ref.trn":
        save(name, (f"{text} ({i})" for _, i, text in rows))
    else:
        save_table(name, ({"id": i, "r": text} for _, i, text in rows))
        plain = save("hyp.txt", HYPOTHESES)
        assert_scores(score(plain, name, ref_column="r", id_column="id"), HYPOTHESES, SEVERAL)
    options = JOIN | ({"ref_column": ()} if name == "ref.trn" else {})
    assert_scores(score(hypotheses(), name, **options), HYPOTHESES, SEVERAL)
    twice = [[*texts, *texts] for texts in SEVERAL]
    assert_scores(score(hypotheses(), [name, name], **options), HYPOTHESES, twice)


def test_references_that_stream_may_repeat_an_id_only_nearby(monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 50)
    expected = [[text] * (1 + (i == 39)) for i, text in enumerate(REFERENCES)]
    assert_scores(score(hypotheses(), references([*range(40), 39]), **JOIN), HYPOTHESES, expected)
    with pytest.raises(fb.InputError, match=r"'0' more than once, far apart.*sort"):
        score(hypotheses(), references([*range(40), 0]), **JOIN)


@pytest.mark.skipif("FASTBLEU_E2E" not in os.environ, reason="needs the E2E data")
def test_the_e2e_set(monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 21)
    path, sets = Path(os.environ["FASTBLEU_E2E"]) / "devset.csv", {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            sets.setdefault(row["mr"], []).append(row["ref"])
    ours = [" ".join(texts[0].split()[1:]) for texts in sets.values()]
    result = score(save("hyp.txt", ours), path, ref_column="ref", id_column="mr")
    assert result.segments == 547
    assert_scores(result, ours, list(sets.values()))
