"""The cleaning steps, extraction, mixed tokens and the sentence rule, each beside a plain twin."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu.metrics.catalogue import BY_NAME
from fastbleu.text.texts import Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.cleaning import REASONING_BLOCKS, steps_of
from fastbleu.tokenizers.sentences import TITLES, sentence_lines
from fastbleu.tokenizers.units import Words

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

UNSPACED = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in rules.UNSPACED) + "]"


def made_of(*pieces):
    return st.lists(st.lists(st.sampled_from(pieces), max_size=9).map("".join), min_size=1)


def cleaned(texts, clean, extract=None):
    return Words(clean=steps_of(clean, extract)).cleaned(Texts.of(texts)).strings()


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("tags", "<s> yes [noise] no<|im_end|>", "yes no"),
        ("tags", "<t> a </t>\n<t> b </t>[X_SEP]c<｜end▁of▁sentence｜>", "a\nb c"),
        ("tags", "[CLS] a _PAD __EOS__ <0x0A> ⁇ <extra_id_0> [/INST]", "a"),
        ("tags", "if x[mask] < y and z > 2: [1] my_pad", "if x[mask] < y and z > 2: [1] my_pad"),
        ("tags", "<think>a</think> b</w>", "<think>a</think> b</w>"),
        ("reasoning", "<think>a b</think> c", "c"),
        ("reasoning", "a</think>b<THINKING>c</THINKING>\n\nd", "d"),
        ("reasoning", "<think>a b", ""),
        ("speech", "It’s -1.5, life-supporting!", "it's -1.5 life supporting"),
        ("speech", "'Tis 10-20, 1,000 at 3:30 (.5)", "tis 10 20 1,000 at 3:30 .5"),
        ("speech", "आज मौसम अच्छा है।", "आज मौसम अच्छा है"),
        ("remove_bpe", "un@@ able", "unable"),
        ("remove_bpe:sentencepiece", "▁un able ▁to", "unable to"),
        (("speech", str.upper), "a, b", "A B"),
        ((str.upper, "speech"), "a, b", "a b"),
    ],
)
def test_known_texts(step, text, expected):
    assert cleaned([text], step) == [expected]


TAG = (
    r"(?!</?think>)</?(?:[|｜][^<>\s]*|(?:[A-Za-z]|0x)[\w:/-]*)>"
    r"|(?:(?<!\w)\[/?[a-z]|\[/?[A-Z])[\w -]+\]|(?<!\w)__?(?i:pad)_{0,2}(?!\w)"
)


@settings(max_examples=300)
@given(made_of(*"<>[]/|｜_ \naZ0xé", "<s>", "[UM]", "[um]", "_PAD", "<think>", "<|", "|>"))
def test_tags_go_as_by_a_pattern(texts):
    def plain(text):
        marked = re.sub(" *\0[ \0]*", "\0", re.sub(TAG, "\0", text, flags=re.ASCII))
        return re.sub(r"(?<=\S)\0(?=\S)", " ", marked).replace("\0", "")

    assert cleaned(texts, "tags") == list(map(plain, texts))


@settings(max_examples=150)
@given(made_of(*REASONING_BLOCKS, *REASONING_BLOCKS.values(), *"<[ \naé◁", "</THINK>"))
def test_reasoning_goes_as_by_a_pattern(texts):
    def plain(text):
        *blocks, rest = re.split("(?i)" + "|".join(map(re.escape, REASONING_BLOCKS.values())), text)
        still_open = any(opener in rest for opener in REASONING_BLOCKS)
        return "" if still_open else rest.lstrip() if blocks else rest

    assert cleaned(texts, "reasoning") == list(map(plain, texts))


@settings(max_examples=300)
@given(made_of(*"aÉ1٣ \t'’-−.,:!«$\u0301我。"))
def test_speech_is_cleaned_as_by_a_plain_loop(texts):
    def parts_words(c):
        return c.isspace() or c == "−" or unicodedata.category(c)[0] == "P"

    def plain(text):
        text, written, opens = f" {text.lower()} ", " ", True
        for before, c, after in zip(text, text[1:], text[2:], strict=False):
            if c in "'’" and written[-1] != " " and not parts_words(after):
                written += "'"
            elif c in ".,:" and before.isdecimal() and after.isdecimal():
                written += c
            elif c in "-−." and opens and after.isdecimal():
                written += c.replace("−", "-")
            else:
                written += " " if parts_words(c) else c
            opens = parts_words(c) and c not in "'’-−.,:"
        return " ".join(written.split())

    assert cleaned(texts, "speech") == list(map(plain, texts))


@settings(max_examples=300)
@given(made_of(*".!? \"”。！'aЖ1", "Mr", "cat", "dr", "我"))
def test_sentences_end_as_by_a_pattern(texts):
    def plain(text):
        def ended(stop):
            word = re.search(r"[\w'\x80-\U0010ffff]*$", text[: stop.start()], re.ASCII)[0]
            short = word.lower() in TITLES or word in ("a", "Ж")
            return stop[0] if stop[0][0] == "." and short else stop[0].removesuffix(" ") + "\n"

        return re.sub(r"""[.!?]["'”]* |[。！]["'”]*+(?![。！]|$) ?""", ended, text)

    assert sentence_lines(Texts.of(texts)).strings() == list(map(plain, texts))


@settings(max_examples=150)
@given(made_of(*"a1., \t我の，ก้𠀀é한"))
def test_mixed_sets_unspaced_characters_apart_and_cuts_the_rest_as_usual(texts):
    spaced = [re.sub(UNSPACED, r" \g<0> ", text) for text in texts]
    for kind, usual in {fb.BLEU: "13a", fb.WER: "none", fb.TER: "tercom"}.items():
        ours, plain = (kind(tokenize=name).units[0] for name in ("mixed", usual))
        assert ours.cut(Texts.of(texts)).words() == plain.cut(Texts.of(spaced)).words()


@settings(max_examples=150)
@given(made_of(*"a \t\u3000我，ก𠀀é한"))
def test_cer_drops_spaces_beside_an_unspaced_script(texts):
    expected = [re.sub(rf"\s*({UNSPACED})\s*", r"\1", text.strip()) for text in texts]
    cut = fb.CER().units[0].cut(Texts.of(texts))
    assert "".join(map(chr, cut.flat)) == "".join(expected)
    assert cut.lengths.tolist() == list(map(len, expected))


@pytest.mark.parametrize(
    ("pattern", "text", "answer"),
    [
        (r"\d+", "1 or 23 then", "23"),
        (r"is (\w+)( now)?", "is a, is b now", "b"),
        (r"(a)|b", "a b", ""),
        (r"\d", "none", ""),
        (re.compile("answer: (.)", re.IGNORECASE), "Answer: C", "C"),
    ],
)
def test_extraction(pattern, text, answer):
    assert cleaned([text], None, pattern) == [answer]


def test_extraction_runs_after_reasoning_and_before_the_other_steps():
    assert cleaned(
        ["<think>A: 1</think> A: Yes!", "<think>A: 2"], ("speech", "reasoning"), "A: (.*)"
    ) == ["yes", ""]


@pytest.mark.parametrize("name", BY_NAME)
def test_every_metric_scores_the_cleaned_text_and_signs_for_it(name):
    def score(*sides, **options):
        return fb.score(*sides, [BY_NAME[name](**BY_NAME[name].command_names[name], **options)])[0]

    hypotheses, references = (
        ["the cat sat on a mat", "it rains here now"],
        ["the cat sat on the mat", "it rains here now"],
    )
    raw = [f"<think>so: no</think> so: {text.title()}<|im_end|>" for text in hypotheses]
    tagged = [f"<s> {text}!" for text in references]
    found = score(raw, tagged, clean=["reasoning", "tags", "speech"], extract="(?:so|thus): (.*)")
    assert found.statistics.tolist() == score(hypotheses, references).statistics.tolist()
    assert r"|clean:reasoning,tags,speech|extract:(?:so\x7cthus): (.*)|" in found.signature


def test_a_pool_votes_on_its_extracted_answers():
    pool = ["it is 7", "so 12", "I get 12", "12, surely"]
    assert fb.mbr([pool], fb.ExactMatch(extract=r"\d+")).indices.tolist() == [1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"clean": "tag"}, "one of 'tags'"),
        ({"clean": "tags:x"}, "one of 'tags'"),
        ({"clean": True}, "or a function, not True"),
        ({"clean": str.split}, "must return a string"),
        ({"extract": "("}, "not a regular expression"),
        ({"extract": b"a"}, "must be a regular expression"),
    ],
)
def test_a_bad_setting_is_named(options, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.bleu(["a b"], ["a b"], **options)


@pytest.mark.parametrize("kind", [fb.BLEU, fb.TER, fb.ROUGE, fb.WER, fb.ExactMatch])
@pytest.mark.parametrize("option", [{"clean": "tags"}, {"extract": "a"}])
def test_tokens_cannot_be_cleaned(kind, option):
    with pytest.raises(fb.InputError, match=f"{next(iter(option))} applies to strings only"):
        fb.score([["a", "b"]], [["a", "b"]], [kind(**option)])
