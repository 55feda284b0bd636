"""What the readers advise leads to the right score, and sound files get no warning."""

import re
import shlex

import pytest

import fastbleu as fb
from fastbleu import limits
from tests.support.files import (
    HYPOTHESES,
    REFERENCES,
    SHUFFLED,
    assert_scores,
    fairseq_log,
    save,
    save_table,
    score,
)

pytestmark = pytest.mark.usefixtures("small_chunks", "here")

RIGHT = (0, f"{fb.bleu(HYPOTHESES, REFERENCES).score:.1f}\n", "")
ROWS = list(enumerate(zip(HYPOTHESES, REFERENCES, strict=True)))


@pytest.fixture
def against_references(command):
    return lambda *arguments: command(save("ref.txt", REFERENCES), "-b", "-i", *arguments)


@pytest.mark.parametrize("layout", ["{0}\t{1}\t{2}", "{0}\t-0.5\t{1}"])
def test_an_id_before_several_columns_is_told_to_choose_one(layout, against_references):
    save("hyp.txt", (layout.format(i, *texts) for i, texts in ROWS))
    flags = re.search(r"as in (.*?),", against_references("hyp.txt")[2])[1]
    assert against_references("hyp.txt", *shlex.split(flags)) == RIGHT


def chats(name, last=()):
    def messages(i, text):
        turns = [("system", "Be brief")] * (i % 2) + [("user", "Translate"), ("assistant", text)]
        return [{"role": role, "content": content} for role, content in [*turns, *last]]

    return save_table(name, ({"messages": messages(*row)} for row in enumerate(HYPOTHESES)))


@pytest.mark.parametrize("name", ["chats.jsonl", "chats.json", "chats.parquet"])
def test_the_path_offered_for_a_chat_is_that_of_its_last_message(name, against_references):
    error = against_references(chats(name), "--hyp-column", "answer")[2]
    path = re.search(r"'([^']*content)'", error)[1]
    assert against_references(name, "--hyp-column", path) == RIGHT


def test_a_message_that_is_no_answer_is_refused(against_references, command):
    warning = against_references(chats("c.jsonl"), "--hyp-column", "messages.1.content")[2]
    flags = re.search(r"role 'user'.*pass (.*);", warning)[1]
    assert against_references("c.jsonl", *shlex.split(flags)) == RIGHT
    assert "role" not in command("self-bleu", "c.jsonl", "--hyp-column", "messages.0.content")[2]
    chats("c.jsonl", last=[("user", "Thanks")])
    warning = against_references("c.jsonl", "--hyp-column", "messages.-1.content")[2]
    assert re.search("line 1: .*role 'user'.*a column of their own", warning)


def samples(filters, document=lambda i: i):
    rows = (
        {"doc_id": document(i), "target": gold, "filter": name, "filtered_resps": [text or ours]}
        for name, text in filters.items()
        for i, (ours, gold) in ROWS
    )
    return save_table("samples.jsonl", rows)


def test_samples_of_several_filters_are_told_to_be_grouped(command):
    flags = "--hyp-column", "filtered_resps", "--ref-column", "target", "-b"
    assert command("-i", samples({"none": None}, lambda i: i // 5), *flags) == RIGHT
    warning = command("-i", samples({"loose": None, "strict": "[invalid]"}), *flags)[2]
    advised = re.search(r"each filter with (.*);", warning)[1].split()
    _, output, warning = command("-i", "samples.jsonl", *flags, *advised)
    assert re.search(rf"loose.*{RIGHT[1].strip()}", output)
    assert "each filter" not in warning


@pytest.mark.parametrize("order", [SHUFFLED, range(40)])
def test_a_gap_in_the_ids_of_a_log_is_noted(order):
    save("a.log", fairseq_log([i for i in order if i != 17]))
    with pytest.warns(fb.InputWarning, match="a.log lacks the id 17") as caught:
        assert score("a.log", None, hyp_format="fairseq").segments == 39
    assert len(caught) == 1


def test_parquet_is_not_offered_to_be_read_as_lines(against_references):
    save_table("a.out/0.parquet", ({"h": text} for text in HYPOTHESES))
    assert against_references("a.out")[2].endswith("choose one with --hyp-column\n")


@pytest.mark.parametrize("flags", [(), ("--hyp-column", "text"), ("--hyp-column", "2")])
def test_a_table_without_a_header_is_told_of_the_flag(flags, against_references):
    save("hyp.tsv", (f"row-{i}\t{text}" for i, text in enumerate(HYPOTHESES)))
    assert "--no-header" in against_references("hyp.tsv", *flags)[2]
    assert against_references("hyp.tsv", "--no-header", "--hyp-column", "2") == RIGHT


def test_named_ids_against_plain_references_have_two_ways_out(against_references, command):
    save_table("hyp.jsonl", ({"id": f"request-{i}", "h": ours} for i, (ours, _) in ROWS))
    plain, join = ("hyp.jsonl", "--hyp-column", "h"), ("--id-column", "id")
    assert re.search(
        "--ref-format keyed.*leave out --id-column", against_references(*plain, *join)[2]
    )
    assert against_references(*plain) == RIGHT
    save("keyed.txt", (f"request-{i} {REFERENCES[i]}" for i in SHUFFLED))
    assert command("keyed.txt", "-b", "-i", *plain, *join, "--ref-format", "keyed") == RIGHT


def test_sgml_past_the_limit_is_refused_and_read_in_parts(monkeypatch):
    lines = [f'<seg id="{i}">{text}</seg>' for i, text in enumerate(HYPOTHESES)]
    monkeypatch.setattr(limits, "MAX_DOCUMENT_SIZE", sum(map(len, lines)))
    references = [save("ref.txt", REFERENCES)]
    with pytest.raises(fb.InputError, match=r"past the limit.*name the parts with a pattern"):
        score(save("hyp.sgm", lines), references, hyp_format="sgml")
    save("part-1.sgm", lines[:20])
    save("part-2.sgm", lines[20:])
    assert_scores(score("part-*.sgm", references, hyp_format="sgml"))


def test_a_file_taken_for_a_subword_mark_is_told_where_to_stand(command):
    reference, hypothesis = save("ref.txt", REFERENCES), save("hyp.txt", HYPOTHESES)
    error = command("-b", "-i", hypothesis, "--remove-bpe", reference)[2]
    assert "--remove-bpe: ref.txt is not its value: name files before" in error
    assert command(reference, "-b", "-i", hypothesis, "--remove-bpe") == RIGHT
