"""Special tokens, tags, reasoning and subwords: refused as a habit, and told of as an oddity."""

import re

import pytest

import fastbleu as fb
from fastbleu.checks.markers import marker_in
from tests.support.every_metric import EVERY_METRIC
from tests.support.routes import ROUTES, english, on_every_route

MARKERS = [
    "<|im_end|>",
    "<|endoftext|>",
    "<｜end▁of▁sentence｜>",
    "</s>",
    "<s>",
    "<pad>",
    "<PAD>",
    "<unk>",
    "<UNK>",
    "<eos>",
    "<end_of_turn>",
    "<extra_id_0>",
    "<start>",
    "<0x0A>",
    "</w>",
    "</think>",
    "[PAD]",
    "[SEP]",
    "[unk]",
    "[/INST]",
    "_PAD",
    *("<t>", "<q>", "<n>", "[X_SEP]", "<sil>", "[noise]", "[LAUGHTER]"),
]


@pytest.mark.parametrize("marker", MARKERS)
def test_a_special_token_is_named(marker):
    assert marker_in(f"yes {marker} no") == marker


@pytest.mark.parametrize(
    "text", ["un@@ able", "play ##ing", "▁the ▁dog", "Ġthe Ġdog Ġran", "aĠdog"]
)
def test_subwords_are_found(text):
    assert marker_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "<b>bold</b><br> and <div>",
        "x[mask] = vector<size_t>(Vec<S>)",
        "call #NAME# or ##NUMBER# [OK] [sic] <url>",
        "@@ -1,3 +1,4 @@ me@example.org",
        "## A heading, MAX_PAD and a < b | c > d",
        "f'Ġunju u Ġorġ",
    ],
)
def test_markup_code_and_names_are_text(text):
    assert marker_in(text) is None


GOLD = english(12)
CLEAN = english(12, changed=3)


def refusal(*arguments, score=fb.score):
    with pytest.raises(fb.InputError) as caught:
        score(*arguments)
    return str(caught.value)


@pytest.mark.parametrize("marker", sorted(set(MARKERS) - {"</w>", "</think>"}))
def test_the_step_that_a_refusal_names_gives_the_clean_score(marker):
    marked = [f"{text} {marker}" for text in GOLD]
    assert "clean='tags'" in refusal(CLEAN, marked, [fb.BLEU()])
    assert fb.bleu(CLEAN, marked, clean="tags").score == fb.bleu(CLEAN, GOLD).score


@pytest.mark.parametrize("name", EVERY_METRIC)
def test_every_metric_refuses_a_habit_of_either_side(name):
    ours, theirs = ([f"{text}</s>" for text in side] for side in (CLEAN, GOLD))
    metric = EVERY_METRIC[name]
    assert refusal(ours, GOLD, [metric]).startswith("hypothesis of segment 1: most hypotheses")
    assert refusal(CLEAN, theirs, [metric]).startswith("reference of segment 1: most references")


@on_every_route
def test_every_route_refuses_a_habit_and_scores_it_as_is(route, tmp_path):
    marked = [f"{text} <|im_end|>" for text in CLEAN]
    assert "'<|im_end|>'" in refusal(marked, GOLD, fb.WER(), tmp_path, score=ROUTES[route])
    literal = ROUTES[route](marked, GOLD, fb.WER(as_is=True), tmp_path)
    assert literal.insertions == len(GOLD)
    assert "|as-is:yes|" in literal.signature


@on_every_route
def test_a_few_odd_rows_are_the_models_doing(route, tmp_path):
    marked = [f"{text} <pad>" if row in (3, 9) else text for row, text in enumerate(CLEAN)]
    with pytest.warns(fb.InputWarning, match="hypothesis of segment 4: .*'<pad>'") as caught:
        assert ROUTES[route](marked, GOLD, fb.WER(), tmp_path).insertions == 2
    assert [warning.filename for warning in caught] == [ROUTES[route].__code__.co_filename]


def test_tokens_are_refused_too():
    ours, theirs = [[*text.split(), "</s>"] for text in CLEAN], [text.split() for text in GOLD]
    assert "remove such tokens" in refusal(ours, theirs, [fb.BLEU()])
    vocabulary = fb.Vocabulary()
    sides = vocabulary.encode([f"{text} [SEP]" for text in CLEAN]), vocabulary.encode(GOLD)
    assert "'[SEP]'" in refusal(*sides, [fb.BLEU()])


@pytest.mark.parametrize("letter", "aéж😀")
def test_a_marker_is_found_at_the_end_of_a_long_row(letter):
    hypotheses = [*CLEAN[:11], f"{letter} b " * 500 + "</s>"]
    with pytest.warns(fb.InputWarning, match="^hypothesis of segment 12: .*'</s>'"):
        fb.bleu(hypotheses, GOLD)


def test_sentence_tags():
    sides = ["<t> rain fell </t>"], ["<t> sun shone </t>"]
    assert "clean='tags'" in refusal(*sides, [fb.ROUGE(variant=1)])
    assert fb.rouge(*sides, variant=1, clean="tags").score == 0


@pytest.mark.parametrize("tag", ["<q>", "<n>", "[X_SEP]"])
def test_a_sentence_break_that_was_named_is_no_marker_for_rouge(tag):
    sides = [f"we stayed in {tag} it rained"], [f"it rained {tag} we stayed in"]
    named = fb.ROUGE(variant="Lsum", sentence_break=tag)
    assert f"sentence_break={tag!r}" in refusal(*sides, [fb.ROUGE(variant="Lsum")])
    assert fb.score(*sides, [named])[0].score == 100
    assert "clean='tags'" in refusal(*sides, [named, fb.BLEU()])
    assert fb.score(*sides, [named, fb.BLEU(clean="tags")])[0].score == 100


@pytest.mark.parametrize(
    "thought", ["<think>Hm.</think>", "Hm. " * 400 + "</think>", "[THINK]a[/THINK]"]
)
def test_reasoning_is_refused_wherever_it_ends(thought):
    tail = " and so on" * 30
    answers, gold = ([text + tail for text in side] for side in (CLEAN, GOLD))
    outputs = [f"{thought}\n\n{text}" for text in answers]
    assert "clean='reasoning'" in refusal(outputs, gold, [fb.BLEU()])
    assert fb.bleu(outputs, gold, clean="reasoning").score == fb.bleu(answers, gold).score


@pytest.mark.parametrize("pieces", ["we wal@@ k home to@@ day", "▁we ▁wal k ▁home ▁to day"])
def test_the_option_that_a_refusal_names_joins_the_subwords(pieces, command, write_lines):
    files = write_lines("ref.txt", ["we walk home today"]), "-i", write_lines("hyp.txt", [pieces])
    status, _, error = command(*files, "-b")
    assert status == 1
    assert command(*files, "-b", *re.search(r"--remove-bpe \S+", error)[0].split())[1] == "100.0\n"
    step = re.search("clean='(.*?)'", refusal([pieces], ["we walk home today"], [fb.BLEU()]))[1]
    assert fb.bleu([pieces], ["we walk home today"], clean=step).score == 100


def test_subwords_in_a_third_of_the_rows_are_a_habit():
    cut = [text if row % 3 else text.replace("e", "e@@ ", 1) for row, text in enumerate(CLEAN)]
    assert "many hypotheses contain '@@'" in refusal(cut, GOLD, [fb.BLEU()])


def test_pieces_on_both_sides_with_no_tokenizer_are_meant():
    pieces = ["▁we ▁wal k ▁home ▁to day"]
    assert fb.bleu(pieces, pieces, tokenize="none").score == 100


def test_an_unknown_word_in_hypotheses_is_the_models_error():
    outputs = [f"{text} <unk>" for text in GOLD]
    assert fb.wer(outputs, GOLD).insertions == len(GOLD)
    with pytest.warns(fb.InputWarning, match="'<unk>'"):
        assert fb.bleu(outputs, GOLD).score < 100


@pytest.mark.parametrize("markup", ["<s>old</s>", "<q>so <i>he</i> said</q>", "<b>new</b><br>"])
@pytest.mark.parametrize("step", [1, 5])
def test_html_is_text(markup, step):
    rows = [text if row % step else f"{text} {markup}" for row, text in enumerate(GOLD)]
    assert fb.bleu(rows, rows).score == 100


def test_start_and_end_tokens_around_a_whole_text_are_no_html():
    assert "'<s>'" in refusal([f"<s>{text}</s>" for text in CLEAN], GOLD, [fb.BLEU()])


def test_a_sweep_blames_a_system_only_for_its_own_text():
    marked = [f"{text} </s>" for text in GOLD]
    assert refusal({"a": CLEAN, "b": marked}, GOLD, score=fb.sweep).startswith("b: hypothesis")
    assert refusal({"a": CLEAN, "b": GOLD}, marked, score=fb.sweep).startswith("reference of")


@pytest.mark.parametrize("tag", ["eng_Latn", "en_XX", "__en__", ">>deu<<", ">>cmn_Hans<<"])
def test_a_language_tag_is_a_special_token(tag):
    gold = english(8)
    with pytest.raises(fb.InputError, match=f"language tag '{tag}'.*clean='tags'"):
        fb.bleu([f"{tag} {text}" for text in gold], gold)
    assert fb.wer([f"</s>{tag} {text}</s>" for text in gold], gold, clean="tags").score == 0
    assert fb.wer([f"use {tag}"], ["use"], clean="tags").score == 100
    assert round(fb.wer([f"{tag}_x a b"], ["a b"], clean="tags").score) == 50


def test_subword_marks_in_one_row_of_two_are_refused():
    with pytest.raises(fb.InputError, match="remove_bpe"):
        fb.bleu(["an un@@ able dog", "we go home"], ["an unable dog", "we go home"])


def test_the_advice_on_sentence_tags_keeps_the_sentences():
    sides = ["<t> b c </t> <t> a d </t>"], ["<t> a d </t> <t> b c </t>"]
    with pytest.raises(fb.InputError, match=r"clean='tags'.*sentence_break='</t>'"):
        fb.rouge(*sides, variant="Lsum")
    assert fb.rouge(*sides, variant="Lsum", clean="tags", sentence_break="</t>").score == 100
