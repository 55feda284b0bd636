"""Special tokens and padding are pointed out in every form, and the advice mends the score."""

import re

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
