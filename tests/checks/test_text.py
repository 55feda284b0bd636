"""Input that can mean only one thing scores as its clean form, and other mistakes are refused."""

import json
import unicodedata

import pytest
import sacrebleu

import fastbleu as fb
from fastbleu import parallel
from fastbleu.checks.findings import Note
from fastbleu.checks.text import LooksTokenized
from tests.support.every_metric import EVERY_METRIC
from tests.support.routes import ROUTES, english, on_every_route

GOLD, OUTPUTS = english(12), english(12, changed=3)
KOREAN = ["오늘은 날씨가 정말 좋습니다", "내일 비가 온다고 합니다"]
FRENCH = [f"le café {text} était déjà fermé" for text in GOLD]


def decomposed(texts):
    return [unicodedata.normalize("NFD", text) for text in texts]


def outcome(result):
    return result.score, result.signature


# For each kind: the input, its clean form, and what the note says.
REPAIRS = {
    "decomposed hypotheses": ((decomposed(FRENCH), FRENCH), (FRENCH, FRENCH), "composed form"),
    "decomposed references": ((FRENCH, decomposed(FRENCH)), (FRENCH, FRENCH), "composed form"),
    "decomposed Korean": (
        (decomposed(KOREAN), KOREAN),
        (KOREAN, KOREAN),
        "composed form",
    ),
    "blank references": (
        (
            ["the river"] * 12,
            [[text, blank] for text, blank in zip(GOLD, ["", " \r\n", "\u3000"] * 4, strict=True)],
        ),
        (["the river"] * 12, GOLD),
        "taken as missing",
    ),
    "lists as text": (
        (OUTPUTS, [str([text, "a cat's"]) for text in GOLD]),
        (OUTPUTS, [[text, "a cat's"] for text in GOLD]),
        "saved as text",
    ),
}


@on_every_route
@pytest.mark.parametrize("kind", REPAIRS)
@pytest.mark.usefixtures("small_chunks")
def test_every_route_repairs_with_one_note(route, kind, tmp_path):
    given, clean, note = REPAIRS[kind]
    with pytest.warns(Note, match=note) as caught:
        result = ROUTES[route](*given, fb.ChrF(), tmp_path)
    assert len(caught) == 1
    assert outcome(result) == outcome(fb.chrf(*clean))


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@pytest.mark.parametrize("kind", REPAIRS)
def test_every_metric_scores_the_clean_form(kind):
    given, clean, _ = REPAIRS[kind]
    found, expected = (fb.score(*sides, EVERY_METRIC.values()) for sides in (given, clean))
    assert list(map(outcome, found)) == list(map(outcome, expected))


@on_every_route
@pytest.mark.parametrize("kind", REPAIRS)
def test_as_is_gives_sacrebleus_number(route, kind, tmp_path):
    (hypotheses, references), *_ = REPAIRS[kind]
    streams = list(zip(*references, strict=True)) if kind == "blank references" else [references]
    result = ROUTES[route](hypotheses, references, fb.BLEU(as_is=True, max_order=2), tmp_path)
    expected = sacrebleu.BLEU(max_ngram_order=2).corpus_score(hypotheses, streams)
    assert result.score == pytest.approx(expected.score)


def test_a_blank_reference_is_found_anywhere_and_in_any_form():
    references = [[text, text] for text in english(1000)]
    references[501][1] = ""
    with pytest.warns(Note, match="segment 502"):
        assert "nrefs:var" in fb.bleu(english(1000), references).signature
    for score in (
        lambda: fb.bleu(["a b c d"], [["a b c d e f g h i", ""]]).score,
        lambda: fb.bleu([[*"abcd"]], [[[*"abcdefghi"], []]]).score,
        lambda: fb.BLEU().sentence_score("a b c d", ["a b c d e f g h i", ""]),
    ):
        with pytest.warns(Note):
            assert round(score(), 2) == 28.65
    assert fb.bleu(["a b c d"] * 2, [["", " "], ["a b c d"] * 2]).reference_length == 4


def test_an_empty_list_saved_as_text_is_an_empty_reference():
    with pytest.warns(Note):
        result = fb.chrf(["a", "b", "c", "d"], ["[]", "['b']", "[]", '["x", "d"]'])
    assert result.sentence_scores.tolist() == [0, 100, 0, 100]


def test_what_both_sides_share_needs_no_repair():
    assert fb.chrf(decomposed(FRENCH), decomposed(FRENCH)).sums[0] > fb.chrf(FRENCH, FRENCH).sums[0]
    lists = [str(text.split()) for text in GOLD]
    assert fb.bleu(lists, lists).score == 100


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@pytest.mark.parametrize("order", [1, -1])
def test_a_repair_of_one_system_leaves_the_others_as_they_are(order):
    ours = [text.replace("fermé", "ouvert") for text in FRENCH]
    systems = dict([("composed", ours), ("decomposed", decomposed(ours))][::order])
    table = fb.sweep(systems, decomposed(FRENCH), fb.ChrF())
    for name, hypotheses in systems.items():
        assert table[name][0].score == fb.chrf(hypotheses, decomposed(FRENCH)).score


def test_one_call_cannot_both_repair_and_leave_as_is():
    metrics = fb.BLEU(), fb.BLEU(as_is=True)
    assert [result.score for result in fb.score(GOLD, GOLD, metrics)] == [100, 100]
    with pytest.raises(fb.InputError, match="a call of their own"):
        fb.score(decomposed(FRENCH), FRENCH, metrics)


@pytest.mark.parametrize(
    ("hypotheses", "references"),
    [
        (["a b c d"], [["a", "b", "c", "d"]]),
        (OUTPUTS, [text.split() for text in GOLD]),
        (["The cat sat down."], [["the", "cat", "lay", "down", "."]]),
        ([["the", "dog", "ran"]], [["the dog ran"]]),
        ([["the dog ran"]], [["the dog ran"]]),
    ],
)
def test_sentences_against_tokens_are_refused(hypotheses, references):
    with pytest.raises(fb.InputError, match="both sides in one form"):
        fb.bleu(hypotheses, references)


@pytest.mark.parametrize(
    ("hypothesis", "answers"),
    [
        ("It is in Paris.", ["Paris", "Lutetia"]),
        ("yes it is", ["yes"] * 9 + ["yeah"]),
        ("It is red or orange, I think.", ["red", "orange", "crimson"]),
        ("我用 iPhone 打电话", ["我用iPhone打电话", "我用手机打电话"]),
    ],
)
def test_a_sentence_against_short_answers_is_scored(hypothesis, answers):
    assert fb.chrf([hypothesis] * 3, [answers] * 3).score > 0


def test_text_that_looks_tokenized_keeps_its_warning():
    spaced, plain = ["the dog ran off ."] * 2, ["the dog ran off."] * 2
    with pytest.warns(LooksTokenized, match="tokenize='none'"):
        fb.bleu(spaced, spaced)
    for metric in (fb.BLEU(), fb.BLEU(tokenize="none"), fb.WER(), fb.CER(), fb.TER()):
        with pytest.warns(LooksTokenized, match="detokenize them$"):
            fb.score(spaced, plain, [metric])
    with pytest.warns(LooksTokenized, match="most references"):
        fb.wer(plain, spaced)
    assert fb.wer(spaced, spaced).score == fb.wer(spaced, plain, no_punct=True).score == 0
    assert fb.chrf(spaced, plain).score == fb.rouge(spaced, plain).score == 100


@on_every_route
@pytest.mark.usefixtures("small_chunks")
def test_empty_texts_are_counted(route, tmp_path):
    gold = english(100)
    outputs = [
        ["", " ", "\n"][row % 3] if row < 90 and row % 3 == row // 30 else text
        for row, text in enumerate(gold)
    ]
    with pytest.warns(fb.InputWarning, match="includes 30 empty outputs") as caught:
        ROUTES[route](outputs, gold, fb.BLEU(), tmp_path)
    assert len(caught) == 1
    with pytest.warns(fb.InputWarning, match="includes 30 empty references"):
        ROUTES[route](gold, outputs, fb.CER(), tmp_path)
    assert ROUTES[route](gold, outputs, fb.WER(skip_empty=True), tmp_path).score == 0


@pytest.mark.parametrize("command_name", [(), ("sweep",)])
def test_json_lists_the_warnings_and_strict_fails_on_them(command, write_lines, command_name):
    def run(hypotheses, *flags):
        files = write_lines("ref.txt", FRENCH), "-i", write_lines("hyp.txt", hypotheses)
        status, output, errors = command(*command_name, *files, "-f", "json", *flags)
        return status, json.loads(output).get("warnings"), errors

    assert run(FRENCH, "--strict") == (0, None, "")
    status, (warning,), errors = run(["", *FRENCH[1:]])
    assert (status, errors) == (0, f"fastbleu: warning: {warning}\n")
    assert run(["", *FRENCH[1:]], "--strict")[:2] == (1, [warning])
    status, listed, errors = run(decomposed(FRENCH), "--strict")
    assert (status, listed, errors.startswith("fastbleu: note: ")) == (0, None, True)
    assert run(decomposed(FRENCH), "-q") == (0, None, "")


def test_unbroken_summaries_beside_broken_references_are_refused():
    sides = ["We stayed in. It rained."] * 4, ["It rained.\nWe stayed in."] * 4
    with pytest.raises(fb.InputError, match="split_sentences=True"):
        fb.rouge(*sides, variant="Lsum")
    assert fb.rouge(*sides, variant="Lsum", split_sentences=True).score == 100
    with pytest.warns(fb.InputWarning, match="one sentence"):
        assert fb.rouge(*sides, variant="Lsum", split_sentences=False).score > 0


@pytest.mark.parametrize(
    ("spoil", "cure"),
    [
        (lambda text: f"{text}</s>", "segment 4,225.*clean='tags'"),
        (str.upper, "clean='speech'"),
        (lambda text: unicodedata.normalize("NFD", text), "normalize='NFC'"),
    ],
    ids=["tags", "style", "accents"],
)
def test_a_habit_that_begins_late_in_a_file_is_refused(spoil, cure, write_lines, monkeypatch):
    gold = [f"café {text}" for text in english(100)] * 120
    outputs = gold[:4100] + list(map(spoil, gold[4100:]))
    files = write_lines("hyp.txt", outputs), write_lines("ref.txt", gold)
    for size in parallel.CHUNK_SIZE, 50_000:
        monkeypatch.setattr(parallel, "CHUNK_SIZE", size)
        with pytest.raises(fb.InputError, match=cure):
            fb.score_files(*files, [fb.WER()])


@pytest.mark.parametrize("lines", [["u1 a b"], ["17-001 yes"], ["u1 a b", "intro c"], ["a.wav so"]])
def test_one_clear_id_is_enough(lines, write_lines):
    path = write_lines("text", lines)
    with pytest.raises(fb.InputError, match=r"keyed.*lines"):
        fb.score_files(path, path, [fb.WER()])


@pytest.mark.parametrize("line", ["B12 helps", "COVID-19 spread", "U2 sang", "mp3 files", "007 is"])
def test_one_name_with_a_digit_is_a_word(line, write_lines):
    path = write_lines("text", [line])
    assert fb.score_files(path, path, [fb.WER()])[0].score == 0


def test_outside_scores_that_are_named_after_other_systems_are_refused(write_lines, command):
    gold, a, b = (write_lines(f"{name}.txt", english(2)) for name in ("gold", "a", "b"))
    scores = [write_lines(f"{name}.comet", [1, 2]) for name in "ba"]
    arguments = "sweep", gold, "-i", a, b, "--scores", "comet", *scores
    status, _, error = command(*arguments)
    assert status == 1
    assert "another system" in error
    assert command(*arguments, "--as-is")[0] == 0
