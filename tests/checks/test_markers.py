"""Special tokens and padding are pointed out in every form, and the advice mends the score."""

import ast
import re
import warnings

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.checks.markers import marker_in
from fastbleu.checks.text import LooksTokenized
from fastbleu.compat import nltk, sacrebleu
from fastbleu.metrics.catalogue import TEXT_METRICS
from tests.support.generated import sentences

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


def encoded(ours, theirs):
    vocabulary = fb.Vocabulary()
    return fb.bleu(vocabulary.encode([ours]), vocabulary.encode([theirs]))


ROUTES = {
    "token lists": lambda ours, theirs: fb.bleu([ours.split()], [theirs.split()]),
    "many token lists": lambda ours, theirs: fb.bleu([ours.split()] * 500, [theirs.split()] * 500),
    "encoded": encoded,
    "one pair": fb.BLEU().sentence_score,
    "pool": lambda ours, theirs: fb.mbr([[ours, theirs]], fb.BLEU()),
    "sacrebleu": lambda ours, theirs: sacrebleu.corpus_bleu([ours] * 2, [[theirs] * 2]),
    "sacrebleu pair": lambda ours, theirs: sacrebleu.sentence_bleu(ours, [theirs]),
    "nltk": lambda ours, theirs: nltk.corpus_bleu([[theirs.split()]], [ours.split()]),
    "nltk pair": lambda ours, theirs: nltk.bleu([theirs.split()], ours.split()),
} | {
    kind.__name__: lambda ours, theirs, kind=kind: fb.score([ours], [theirs], [kind()])
    for kind in TEXT_METRICS
}


@pytest.mark.parametrize("score", ROUTES.values(), ids=ROUTES)
def test_every_route_warns_once(score):
    for ours, theirs in (("<|im_end|>", "<|im_end|>"), ("", "[PAD]")):
        with pytest.warns(fb.InputWarning, match=re.escape(theirs)) as caught:
            score(
                f"we all walk home so late today {ours}", f"we all walk home so late now {theirs}"
            )
        assert len(caught) == 1
    score("we all walk home today", "we all walk home now")


@pytest.mark.parametrize("letter", "aéж😀")
def test_a_marker_is_found_at_the_end_of_a_long_row_and_placed(letter, write_lines):
    references = sentences(20)
    hypotheses = [*references[:11], f"{letter} b " * 500 + "</s>", *references[12:]]
    with pytest.warns(fb.InputWarning, match="^hypothesis of segment 12: .*'</s>'"):
        fb.bleu(hypotheses, references)
    files = write_lines("ref.txt", references), write_lines("hyp.txt", hypotheses)
    with pytest.warns(fb.InputWarning, match="^reference of segment 12: .*'</s>'"):
        fb.score_files(*files, [fb.BLEU()])


def test_a_sentence_break_that_was_named_is_no_marker():
    assert fb.rouge(["a b </s> c"], ["a b </s> c"], variant="Lsum", sentence_break="</s>").score
    with pytest.warns(fb.InputWarning, match="only ROUGE takes '<n>'"):
        fb.score(["a b <n> c"], ["a b <n> c"], [fb.BLEU(), fb.ROUGE(sentence_break="<n>")])


@pytest.mark.parametrize("filler", ["<pad>", "[PAD]", "PAD", "", 0, 50256])
@pytest.mark.parametrize("direction", [1, -1])
def test_rows_filled_to_one_length_warn(filler, direction):
    words = [[11, 12], [21, 22, 23]] if isinstance(filler, int) else [[*"xy"], ["we", "walk", "on"]]
    ours, theirs = ((row + [filler] * (10 - len(row)))[::direction] for row in words)
    for score in (
        lambda: fb.bleu([ours], [theirs], smooth="none").score,
        lambda: 100 * nltk.sentence_bleu([theirs], ours),
        lambda: 100 * nltk.corpus_bleu([[theirs]], [ours]),
    ):
        with pytest.warns(fb.InputWarning, match=re.escape(repr(filler))) as caught:
            assert round(score(), 2) == 63.89
        assert len(caught) == 1


def test_padding_in_strings_warns():
    with pytest.warns(fb.InputWarning, match="token 'PAD' looks like padding"):
        fb.wer(["x y PAD PAD PAD"], ["we walk on PAD PAD"])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("the the the the the the", "the cat is on the mat"),
        ("a cat the the the the", "a cat on the red mat"),
        ("so it goes . . .", "that is how it . ."),
        ("that is funny ha ha", "it is funny ha ha"),
    ],
)
def test_repeated_words_are_not_padding(ours, theirs):
    numbers = {word: number for number, word in enumerate(f"{ours} {theirs}".split(), 1)}
    with warnings.catch_warnings(record=True, action="always") as caught:
        fb.overlap([ours] * 9, [theirs] * 9)
        nltk.sentence_bleu([theirs.split()], ours.split())
        if "." not in ours:
            fb.overlap(*([[numbers[word] for word in text.split()]] * 9 for text in (ours, theirs)))
    assert not [warning for warning in caught if "padding" in str(warning.message)]


def advised(warning):
    """The argument that a message suggests, as a user would paste it."""
    name, value = re.search(r"(pad_id|skip)=(\([^)]*\)|-?\d+)", str(warning)).groups()
    return {name: ast.literal_eval(value)}


GOLD = [[11, 12, 13, 14], [21, 22, 23, 24, 25, 26]]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([[0, 11, 12, 13, 14, 1, -100, -100], [0, *GOLD[1], 1]], {"pad_id": -100, "eos_id": 1}),
        ([[7, 7, 9, 11, 12, 13, 14, 1, 1], [7, 7, 9, *GOLD[1]]], {"pad_id": 1, "skip": 2}),
        ([[1, 1, 9, 11, 12, 13, 14], [9, *GOLD[1]]], {"pad_id": 1}),
        ([[11, 12, 13, 14, 0, 0, -100], [*GOLD[1], -100]], {"pad_id": -100}),
        ([[11, 12, 13, 14, 0, 0, -100], [*GOLD[1], -100]], {"pad_id": 0}),
        ([[11, 12, 13, 14, 5, 5, 5, 5, -100], [*GOLD[1], 5, 5, -100]], {"pad_id": -100}),
        ([[11, 12, 13, 14, 5, 5], GOLD[1]], {}),
    ],
)
def test_the_advice_on_padding_that_was_named_in_part_gives_the_right_score(rows, options):
    with pytest.raises((fb.InputError, fb.InputWarning)) as caught:
        fb.bleu(fb.padded(rows, **options), GOLD)
    assert fb.bleu(fb.padded(rows, **options | advised(caught.value)), GOLD).score == 100


def test_padding_between_tokens_is_told_to_use_a_mask():
    rows = np.array([[11, 12, -100, 13, 14]])
    with pytest.raises(fb.InputError, match="mask=ids != -100"):
        fb.bleu(fb.padded(rows, pad_id=-100), GOLD[:1])
    assert fb.bleu(fb.padded(rows, mask=rows != -100), GOLD[:1]).score == 100


def test_lists_that_all_open_with_a_start_id_warn():
    gold = [[5, 6, 7, 8 + row] for row in range(9)]
    generated = [[2, *row] for row in gold]
    with pytest.warns(fb.InputWarning, match=r"all open with the id 2.*remove it"):
        fb.bleu(generated, gold)
    with pytest.warns(fb.InputWarning, match=r"all open with the id 2.*remove it"):
        nltk.corpus_bleu(list(zip(gold)), generated)


WORDS = np.arange(10, 82).reshape(9, 8)
ONE_WRONG = np.where(np.arange(8) == 2, 99, WORDS)


@pytest.mark.parametrize(("start", "end"), [([0], []), ([], [2]), ([0], [2]), ([101], [102])])
def test_the_advice_on_ids_that_frame_both_sides_gives_the_right_score(start, end):
    sides = [[[*start, *row, *end, -100] for row in side.tolist()] for side in (ONE_WRONG, WORDS)]
    with pytest.raises(fb.InputWarning, match="both sides all open or close") as caught:
        fb.bleu(*(fb.padded(side, pad_id=-100) for side in sides))
    mended = fb.bleu(*(fb.padded(side, **advised(caught.value)) for side in sides))
    assert mended.score == fb.bleu(ONE_WRONG.tolist(), WORDS.tolist()).score
    ours, theirs = ([row[:-1] for row in side] for side in sides)
    with pytest.warns(fb.InputWarning, match="both sides all open or close.*remove it"):
        fb.bleu(ours, theirs)
    with pytest.warns(fb.InputWarning, match="both sides all open or close.*remove it"):
        nltk.corpus_bleu(list(zip(theirs)), ours)


def test_an_end_that_is_meant_or_is_an_ordinary_word_gets_no_warning():
    ended = fb.padded([[*row, 2] for row in WORDS.tolist()], eos_id=2, keep_eos=True)
    with_a_full_stop = [[*row, 7] for row in WORDS.tolist()]
    assert fb.bleu(ended, ended).score == fb.bleu(with_a_full_stop, with_a_full_stop).score == 100


def test_two_rows_may_open_with_the_same_word():
    generated = fb.padded([[77, 11, 12, 13, 14, 0], [77, 22, 23, 24, 25, 26]], pad_id=0)
    assert fb.overlap(generated, GOLD).statistics[:, 2].tolist() == [4, 5]


def test_an_untrained_system_has_no_start_id():
    assert fb.overlap([[0]] * 9, [[1]] * 9).score == 0
    assert fb.bleu(fb.padded([[7, 8, 9, 4]] * 2, pad_id=0), GOLD).score == 0


def test_the_tokenizer_none_is_offered_only_if_both_sides_are_tokenized():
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


def test_a_sweep_blames_no_system_for_the_script_or_the_references():
    with pytest.warns(fb.InputWarning, match="^the text is mostly in a script"):
        fb.sweep({"a": ["今日はいい天気です"], "b": ["天気がいい"]}, ["今日は天気がいい"])
    with pytest.warns(fb.InputWarning, match="^reference of segment 1"):
        fb.sweep({"a": ["a b c d"], "b": ["a b c e"]}, ["a b c d <unk>"])


@pytest.mark.parametrize("kind", TEXT_METRICS)
@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        ("a b c d", ["a", "b", "c", "d"], "single words"),
        ("a b c d", ["a b c d e f", ""], "None marks a missing reference"),
        ("the cafe\u0301 was shut all day", ["the caf\u00e9 was shut all day"], "normalize='NFC'"),
    ],
)
def test_every_metric_gets_the_general_advice(kind, ours, theirs, cause):
    with pytest.warns(fb.InputWarning, match=cause):
        fb.score([ours], [theirs], [kind()])


def test_segmented_thai_is_not_unspaced():
    assert fb.bleu(["ฉัน รัก แมว ตัวนี้ มาก"], ["ฉัน รัก แมว ตัวนี้ มาก"]).score == 100


@pytest.mark.parametrize("pieces", ["we wal@@ k home to@@ day", "▁we ▁wal k ▁home ▁to day"])
def test_the_flag_that_the_command_names_joins_the_subwords(pieces, command, write_lines):
    files = write_lines("ref.txt", ["we walk home today"]), "-i", write_lines("hyp.txt", [pieces])
    flag = re.search(r"--remove-bpe \S+", command(*files, "-b")[2])[0]
    assert command(*files, "-b", *flag.split()) == (0, "100.0\n", "")
