"""`clean="whisper"` and `"whisper-basic"`, against OpenAI's own normalizers."""

import json
import pickle
import random
import sys
import unicodedata

import kaldialign
import pytest

import fastbleu as fb
from fastbleu.kernels.number_words import meanings
from fastbleu.text.texts import Texts
from fastbleu.tokenizers import spellings
from tests.support import earnings21, whisper_judge, wmt22

NUMBERS = """zero o oh one two five six nine ten eleven twelve nineteen twenty ninety hundred
    hundred thousand million decillion and and point point double triple minus plus positive per
    cent cents percent dollars euro pound first second ninth nineth zeroth twentieth hundredth
    millionth ones sixes twenties thousands 0 00 1 1 7 10 12 100 1000 2020 007 0.5 1.50 3.0 0.07
    1,000 1,2,3 2.5.1 $ $0 $1 $20 $0.50 £3 €0.7 ¢5 ¢12 5% 1st 2 nd 1s s th ٣ ٢.٥ ５ ½ x"""
WORDS = """won't can't let's ain't y'all wanna gotta gonna i'ma imma woulda coulda shoulda ma'am
    mr mrs st dr prof capt gov ald gen sen rep pres rev hon asst assoc lt col jr sr esq 'd 's been
    gone done got n't 're 'll 't 've 'm ' ’s it he hmm mm mhm mmm uh um UM Mr. colour Flavours
    archaeology é ß Œ İ Σ ΑΣ ™ ᴭ ﷺ 猫 ि _ 1 5"""
SIGNS = [*"()[]<>.,.,%%$¢€£'-_`{~1205sa \t\n\0\x1c\xa0\u2003\u0301\ud800…", "and a half", "um"]
GAPS = [" "] * 12 + ["", "", "  ", "-", ", ", ". ", ".", " and a half ", "\xa0"]


def generated(pieces, count, seed=0):
    chance = random.Random(seed)
    return [
        "".join(chance.choice(pieces) + chance.choice(GAPS) for _ in range(chance.randrange(12)))
        + chance.choice(["", *pieces])
        for _ in range(count)
    ]


def cleaned(texts, step):
    return fb.WER(clean=step).unit.cleaned(Texts.of(texts)).strings()


def check(texts, steps=("whisper", "whisper-basic")):
    for step in steps:
        expected = map(whisper_judge.normalizer(step), texts)
        compared = zip(texts, cleaned(texts, step), expected, strict=True)
        assert [row for row in compared if row[1] != row[2]][:3] == []


@pytest.mark.parametrize(
    ("text", "english", "basic"),
    [
        (
            "Mr. Smith won't pay $20.50 (um) for twenty-five colours!",
            "mister smith will not pay $20.50 for 25 colors",
            "mr smith won t pay 20 50 for twenty five colours ",
        ),
        ("Uh, it's one hundred and two percent [noise]", "it is 102%", None),
        ("the 1960s, double oh seven", "the 1960s 007", None),
        ("one", "one", "one"),
        ("Héllo — naïve café", "hello naive cafe", "héllo naïve café"),
        ("the cause", "the cause", "the cause"),
        ("", "", ""),
    ],
)
def test_examples(text, english, basic):
    assert cleaned([text], "whisper") == [english]
    assert basic is None or cleaned([text], "whisper-basic") == [basic]


@pytest.mark.parametrize(
    "pieces",
    [NUMBERS.split(), list(meanings()), WORDS.split(), SIGNS, SIGNS + (NUMBERS + WORDS).split()],
    ids=["numbers", "number words", "words", "signs", "all"],
)
def test_generated_text(pieces):
    check(generated(pieces, 2500))


def test_characters_from_all_of_unicode():
    known = [c for c in map(chr, range(0x20000)) if unicodedata.category(c) not in ("Cn", "Lo")]
    check([f"mr{c}1{c} 2,{c} {c}'s" for c in random.Random(0).sample(known, 3000)])


def test_every_spelling():
    check(list(whisper_judge.spelling_table()), ["whisper"])


def test_earnings21():
    check([line for side in earnings21.sides() for line in side])


@pytest.mark.parametrize("pair", ["de-en", "zh-en", "en-de", "en-ru", "en-ja", "en-zh"])
def test_wmt22_references(pair):
    files = wmt22.reference_files(pair) or pytest.skip("FASTBLEU_WMT22 names no data")
    check([line for file in files for line in wmt22.lines(file)])


@pytest.mark.parametrize(
    "piece",
    ["(", "[", " ", "1", "rep ", "decillion ", "one hundred ", "ﷺ", "1.", "a1", "and a half."],
)
def test_a_long_run_of_one_piece(piece):
    """A pass that searched again at each piece, or outgrew its array, would not come back."""
    check([piece * 300 + "'"])
    assert len(cleaned([piece * 200_000 + "'"], "whisper")) == 1


def test_a_table_of_ones_own(tmp_path):
    path = tmp_path / "normalizer.json"
    path.write_text('{"colour": "hue", "a": "", "b": "two\\twords"}', encoding="utf-8-sig")
    metric = fb.WER(clean=f"whisper:{path}")
    assert cleaned(["x a b colour flavour"], metric.clean) == ["x two words hue flavour"]
    sent_to_a_worker = pickle.loads(pickle.dumps(metric.unit))
    sent_to_a_worker.check_unchanged()
    path.write_text("{}")
    assert cleaned(["colour"], f"whisper:{path}") == ["colour"]
    with pytest.raises(fb.InputError, match="another spelling table"):
        sent_to_a_worker.check_unchanged()


def test_the_signature_names_the_table_and_not_its_path(tmp_path):
    table, same, other = whisper_judge.spelling_table(), tmp_path / "same", tmp_path / "other"
    same.write_text(json.dumps(dict(reversed(table.items()))))
    other.write_text(json.dumps(table | {"a": "b"}))
    steps = "whisper", f"whisper:{same}", f"whisper:{other}"
    bare, *named = (fb.wer(["a"], ["a"], clean=step).fields["clean"] for step in steps)
    assert [label == bare for label in named] == [True, False]


@pytest.mark.parametrize("content", [None, "", "[]", '{"a": 1}', "[" * 100_000, "\udcff"])
def test_a_file_that_is_no_table(tmp_path, content):
    if content is not None:
        (tmp_path / "table").write_text(content, errors="surrogateescape")
    with pytest.raises(fb.InputError, match=r"spelling table.*normalizer\.json"):
        fb.WER(clean=f"whisper:{tmp_path / 'table'}")


def test_the_table_is_found_without_an_import_or_else_named(monkeypatch):
    fb.WER(clean="whisper")
    assert "whisper_normalizer" not in sys.modules
    monkeypatch.setattr(spellings, "_PACKAGES", ("no_such_package",))
    with pytest.raises(fb.InputError, match=r"\[whisper\].*whisper:PATH"):
        fb.WER(clean="whisper")


@pytest.mark.parametrize("step", ["whisper", "whisper-basic"])
def test_references_that_spell_with_marks_get_a_warning(step):
    for text in "आज मौसम अच्छा है", "วันนี้อากาศดี":
        with pytest.warns(fb.InputWarning, match="combining marks.*speech"):
            assert fb.chrf([text], [text], clean=step).score == 100
    composable = [unicodedata.normalize("NFD", "héllo naïve café")]
    assert fb.wer(composable, composable, clean=step).score == 0


def test_the_command_reproduces_a_leaderboards_recipe(command, write_lines):
    hypotheses, references = (side[:600] for side in earnings21.sides())
    references[7], normalize = "Um, uh.", whisper_judge.normalizer("whisper")
    pairs = zip(map(normalize, references), map(normalize, hypotheses), strict=True)
    words = [(theirs.split(), ours.split()) for theirs, ours in pairs if theirs.strip()]
    edits = sum(kaldialign.edit_distance(*pair, merge_compounds=True)["total"] for pair in words)
    expected = 100 * (edits / sum(len(theirs) for theirs, _ in words))
    options = {"merge_compounds": True, "skip_empty": True}
    assert fb.wer(hypotheses, references, clean=normalize, **options).score == expected
    files = write_lines("ref", references), "-i", write_lines("hyp", hypotheses)
    flags = "-m wer --clean whisper --wer-merge-compounds --wer-skip-empty -b -w 10"
    assert command(*files, *flags.split()) == (0, f"{expected:.10f}\n", "")
