"""The labels of groups, from a column or from a file beside the segments."""

import json
import unicodedata

import pytest

import fastbleu as fb
from tests.support.files import HYPOTHESES, REFERENCES, SHUFFLED, save, save_table, score

pytestmark = pytest.mark.usefixtures("small_chunks", "here")

LABELS = [f"speaker{i % 3}" for i in range(40)]
EXPECTED = {k: one.score for k, one in fb.bleu(HYPOTHESES, REFERENCES).by(LABELS).items()}


def by_group(*files, **options):
    return {label: one.score for label, one in score(*files, **options).by().items()}


@pytest.fixture
def plain():
    return save("hyp.txt", HYPOTHESES), save("ref.txt", REFERENCES)


@pytest.fixture
def with_ids():
    ours = save("hyp.trn", (f"{HYPOTHESES[i]} (u{i})" for i in SHUFFLED))
    return ours, save("ref.trn", (f"{text} (u{i})" for i, text in enumerate(REFERENCES)))


def test_labels_that_look_alike_are_one():
    spellings = ["café", "café ", " café", unicodedata.normalize("NFD", "café")] * 10
    rows = zip(HYPOTHESES, REFERENCES, spellings, strict=True)
    table = save_table("a.csv", (dict(zip("hrg", row, strict=True)) for row in rows))
    for labels in {"group_by": "g"}, {"groups": save("g.txt", spellings)}:
        assert list(by_group(table, None, hyp_column="h", ref_column="r", **labels)) == ["café"]


@pytest.mark.parametrize("name", ["meta.jsonl", "meta.csv", "meta.parquet", "meta.txt"])
def test_a_table_of_labels_needs_its_column(command, plain, name):
    save_table(name, ({"n": i, "who": label} for i, label in enumerate(LABELS)))
    assert by_group(*plain, groups=name, group_by="who") == EXPECTED
    status, _, err = command(plain[1], "-i", plain[0], "--groups", name)
    assert (status, "--group-by" in err) == (1, True)


@pytest.mark.parametrize("column", ["id", "utt_id"])
def test_a_table_of_labels_is_joined_by_id(with_ids, column):
    rows = ({"doc_id": 1, column: f"u{i}", "who": LABELS[i]} for i in SHUFFLED[::-1])
    labels = {"groups": save_table("meta.csv", rows), "group_by": "who"}
    assert by_group(*with_ids, **labels) == EXPECTED
    assert by_group(*with_ids, **labels, id_column=column) == EXPECTED


def test_utt2spk(command, plain, with_ids):
    lines = [f"u{i} {label}" for i, label in enumerate(LABELS)]
    assert by_group(*plain, groups=save("utt2spk", lines)) == EXPECTED
    assert by_group(*with_ids, groups=save("utt2spk", ["u99 other", *sorted(lines)])) == EXPECTED
    ours, theirs = with_ids
    out = command("sweep", theirs, "-i", ours, "--groups", "utt2spk", "-f", "json")[1]
    assert {row["BLEU"] for row in json.loads(out)["rows"]} >= set(EXPECTED.values())
    with pytest.raises(fb.InputError, match="utt2spk lacks the id 'u0'"):
        score(*with_ids, groups=save("utt2spk", lines[1:]))


def test_labels_of_several_words_have_no_ids(with_ids):
    labels = save("g.txt", ["New York", "Los Angeles"] * 20)
    assert list(by_group(*with_ids, groups=labels)) == ["New York", "Los Angeles"]
    with pytest.raises(fb.InputError, match="is no table"):
        score(*with_ids, groups=labels, group_by="who")
