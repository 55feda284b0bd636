"""ARPA files as toolkits write them, as accidents leave them, and as `save` writes them."""

import gzip
import random
import tracemalloc

import numpy as np
import pytest
import sentencepiece

import fastbleu as fb
from fastbleu.language_models import arpa
from tests.support import backoff_twin as twin
from tests.support import generated

MODEL = {
    ("<unk>",): (-2, 0),
    ("<s>",): (-99, -0.5),
    ("</s>",): (-1, 0),
    ("a",): (-0.5, -0.25),
    ("b",): (-0.75, -0.125),
    ("<s>", "a"): (-0.25, 0),
    ("a", "b"): (-0.5, 0),
    ("b", "</s>"): (-0.25, 0),
}
TEXT = twin.arpa_text(MODEL)
TEXTS, LOG10S = ["a b", "b a", "a z b", "a <unk> b"], [-1, -3.125, -3.5, -3.5]
PROSE = generated.sentences(40)


@pytest.fixture
def load(tmp_path):
    def from_text(text, name="lm.arpa", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return fb.BackoffModel.load(tmp_path / name, **options)

    return from_text


def estimate(texts=PROSE, **options):
    return fb.BackoffModel.estimate(texts, 3, discount_fallback=True, **options)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\t", "  ").replace("\n", " \n\n").rstrip(),
        "\nWritten by another toolkit\n# and a comment\n" + TEXT,
        TEXT.replace("ngram 1=", "ngram  1=      ").replace("\n\n", "\n"),
        TEXT.replace("<unk>", "<UNK>"),
        TEXT.replace("-0.25", "-2.5E-01").replace("-0.5", "-.5" + "0" * 30).replace("-99", "-inf"),
        TEXT.replace("a b\n", "a b\t0\n").replace("-99", "1e-7"),
    ],
)
@pytest.mark.parametrize("block", [32, 1 << 19])
def test_every_spelling_of_a_model_scores_alike(load, monkeypatch, text, block):
    monkeypatch.setattr(arpa, "_BLOCK_SIZE", block)
    assert load(text).perplexity(TEXTS).sentence_log10.tolist() == LOG10S


@pytest.mark.parametrize("encoding", ["latin-1", "cp1250", "mac-roman"])
def test_another_encoding_is_refused_with_its_line(load, encoding):
    with pytest.raises(fb.InputError, match=r"line 10: this word is not UTF-8.*iconv"):
        load(TEXT.replace("b", "thé").encode(encoding))


def test_a_few_broken_words_among_sound_ones_are_only_noted(load):
    text = twin.arpa_text(MODEL | {(word,): (-3, 0) for word in ("thé", "café", "né")})
    with pytest.warns(fb.InputWarning, match=r"line \d+: the model has 1 word not in UTF-8"):
        model = load(text.encode().replace("né".encode(), b"n\xc3"))
    assert model.perplexity(["thé a"]).unknown_words == 0


@pytest.mark.parametrize("block", [32, 1 << 19])
def test_an_entry_that_is_listed_twice_is_noted_and_the_first_counts(load, monkeypatch, block):
    monkeypatch.setattr(arpa, "_BLOCK_SIZE", block)
    text = TEXT.replace("2=3", "2=4").replace("a b\n", "a b\n-7\t<s> a\n")
    with pytest.warns(fb.InputWarning, match="line 15: .*twice"):
        assert load(text).perplexity(TEXTS).sentence_log10.tolist() == LOG10S


def test_blank_lines_between_entries_take_no_pass_of_their_own(load, monkeypatch):
    passes, entries = [], arpa._entries
    monkeypatch.setattr(arpa, "_entries", lambda *given: passes.append(1) or entries(*given))
    text = twin.arpa_text(MODEL | {(f"w{index}",): (-3, 0) for index in range(5000)})
    assert load(text.replace("\n", "\n\n \t\n")).counts == (5005, 3)
    assert len(passes) < 50


def test_contexts_that_back_off_to_more_than_one_are_saved_and_load_again(load, tmp_path):
    odd = MODEL | {("b",): (-0.75, 2), ("b", "a", "b"): (-0.5, 0)}
    expected = [twin.log10_of(odd, text.split()) for text in ("b a b", "b a")]
    load(twin.arpa_text(odd)).save(tmp_path / "saved.arpa")
    saved = (tmp_path / "saved.arpa").read_text()
    assert load(saved).perplexity(["b a b", "b a"]).sentence_log10.tolist() == expected
    with pytest.raises(fb.InputError, match=r"line \d+: .*positive"):
        load(saved.replace("1.5\tb a", "1.25\tb a"))


def test_a_training_word_that_a_saved_model_would_lose_is_noted():
    with pytest.warns(fb.InputWarning, match="<UNK>, which is read as <unk>"):
        estimate(["a <UNK> b"])


def test_a_high_order_with_empty_sections(load):
    model = load(twin.arpa_text(MODEL, order=9))
    assert (model.order, model.perplexity(TEXTS).sentence_log10.tolist()) == (9, LOG10S)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1=5", "1=4", "line 10: .*counts only 4 1-grams"),
        ("2=3", "2=4", "line 17: .*end after 3 of the 4"),
        ("ngram 2", "ngram 3", "line 3: .*ngram 2="),
        ("\\2-grams", "\\3-grams", "line 12: .*heading"),
        ("-0.5\ta b", "-0.5\ta", "line 14: .*2 words"),
        ("-0.5\ta b", "-0.5\ta b 0 0", "line 14: .*2 words"),
        *(
            ("-0.5\ta b", f"{n}\ta b", "line 14: ")
            for n in ("-0,5", "nan", "-", "-1e", "-1e+", ".")
        ),
        ("-0.5\ta b", "0.5\ta b", "line 14: .*positive"),
        ("-0.5\ta b", "-0.5\ta c", "line 14: .*not among the 1-grams"),
        ("-0.5\ta b", "-0.5\ta b\t-1", "line 14: .*highest order"),
        ("-0.125", "inf", "line 10: .*infinite"),
        ("</s>", "c", "lacks the 1-gram </s>"),
        ("\\end\\\n", "\\end\\\n" + TEXT, "line 18: .*goes on"),
        ("\\data\\", "data", "not an ARPA file"),
        ("\\data\\", "iARPA\n\\data\\", "IRSTLM.*compile-lm"),
        ("\\data\\", "qARPA 2 256 256\n\\data\\", "quantized.*built from"),
        ("\\data\\", "SRILM_BINARY_NGRAM_002\n\\data\\", "SRILM.*-write-lm"),
        (TEXT, "mmap lm http://kheafield.com/code format version 5\n\0\0\0\0\x80", "KenLM binary"),
        (TEXT, "", "not an ARPA file"),
    ],
)
def test_damage_is_named_with_its_line(load, old, new, message):
    with pytest.raises(fb.InputError, match=message):
        load(TEXT.replace(old, new))


def test_a_file_cut_anywhere_is_refused(load):
    for size in range(len("\\data\\"), len(TEXT) - 1):
        with pytest.raises(fb.InputError, match=r"lm\.arpa, line \d"):
            load(TEXT[:size])
    with pytest.raises(fb.InputError, match="cut short"):
        load(gzip.compress(TEXT.encode())[:-4], "lm.arpa.gz")


@pytest.mark.parametrize("count", ["1=5", "2=3"])
def test_a_header_cannot_ask_for_memory(load, count):
    load(TEXT)
    tracemalloc.start()
    with pytest.raises(fb.InputError, match="that the header counts"):
        load(TEXT.replace(count, count + "0" * 11))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_any_float32_is_read_and_written_exactly(load, tmp_path):
    values = np.random.default_rng(0).integers(0, 0x7F800000, 3000, np.int32).view(np.float32)
    values = np.float32([*values, *np.linspace(0, 9, 3000), 1e-45, 1e9, 99999.99]).tolist()
    model = MODEL | {(f"w{index}",): (-value, value) for index, value in enumerate(values)}
    load(twin.arpa_text(model)).save(tmp_path / "saved.arpa")
    saved = twin.entries_of((tmp_path / "saved.arpa").read_text())
    assert np.float32([saved[gram] for gram in model]).tolist() == [*map(list, model.values())]


@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz", "lm.bz2", "lm.XZ"])
def test_a_saved_model_keeps_its_scores_and_its_words(name, tmp_path, small_chunks):
    model = estimate(tokenize="intl", lowercase=True, normalize="NFKC")
    model.save(tmp_path / name)
    before, after = (m.perplexity(PROSE) for m in (model, fb.BackoffModel.load(tmp_path / name)))
    assert (after.score, after.signature) == (before.score, before.signature)
    with pytest.warns(fb.InputWarning, match="estimated on tok:intl"):
        assert (
            "tok:kenlm"
            in fb.BackoffModel.load(tmp_path / name, tokenize="kenlm")
            .perplexity(["the river"])
            .signature
        )


def test_the_comment_has_a_version_and_a_function_must_be_given_again(load, tmp_path):
    estimate(tokenize=str.split).save(tmp_path / "saved.arpa")
    text = (tmp_path / "saved.arpa").read_bytes().decode()
    with pytest.raises(fb.InputError, match=r"custom\[split\].*tokenize="):
        load(text)
    assert load(text, tokenize=str.split).perplexity(PROSE).unknown_words == 0
    with pytest.raises(fb.InputError, match="not at hand"):
        load(text.replace("# fastbleu ", "#fastbleu\u00a0"))
    with pytest.raises(fb.InputError, match="format version 2"):
        load(text.replace('"format": 1', '"format": 2'))
    with pytest.raises(fb.InputError, match="damaged comment"):
        load(text.replace('"label"', "label"))


def test_a_sentencepiece_model_travels_beside_the_file(tmp_path):
    def train(size):
        options = {"vocab_size": size, "minloglevel": 2, "num_threads": 1}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(PROSE), model_prefix=tmp_path / "old/m", **options
        )

    (tmp_path / "old").mkdir()
    train(70)
    model = estimate(tokenize=f"spm:{tmp_path / 'old/m.model'}")
    expected = model.perplexity(PROSE).score
    model.save(tmp_path / "old/lm.arpa")
    (tmp_path / "old").rename(tmp_path / "new")
    assert fb.BackoffModel.load(tmp_path / "new/lm.arpa").perplexity(PROSE).score == expected
    (tmp_path / "new/m.model").unlink()
    (tmp_path / "old").mkdir()
    train(65)
    with pytest.raises(fb.InputError, match="not at hand"):
        fb.BackoffModel.load(tmp_path / "new/lm.arpa")


@pytest.mark.parametrize("token", ["", "a b", "a\nb"])
def test_a_failed_save_leaves_the_older_file(token, tmp_path):
    (path := tmp_path / "lm.arpa").write_text("older")
    with pytest.raises(fb.InputError, match="has the token"):
        estimate([["x", "y", token]]).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


def test_random_damage_never_does_worse_than_an_error(load):
    rng = random.Random(0)
    for _ in range(300):
        data = bytearray(TEXT.encode())
        data[rng.randrange(len(data))] = rng.choice(b"\0\t\n \\-.e9=\xff")
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("warnings.warn", lambda *_, **__: None)
                assert load(bytes(data)).perplexity(TEXTS, as_is=True).tokens == 14
        except fb.InputError:
            pass
