"""METEOR, against NLTK."""

import itertools
import pickle
import shutil
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem import PorterStemmer, SnowballStemmer
from nltk.translate import meteor_score as real

import fastbleu as fb
from fastbleu.compat.nltk.translate.meteor_score import meteor_score, single_meteor_score
from fastbleu.matching import wordnet
from fastbleu.matching.stems_and_synonyms import stemmed
from fastbleu.text.texts import Texts
from tests.support import captions, wmt22
from tests.support.captions import nltk_wordnet

pytestmark = [captions.needs_wordnet, pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")]

# Equal words, equal stems, synonyms one way and both ways, irregular forms, and WordNet's names.
WORDS = "the The cat cats car auto automobile went go travel big larger large was be java Java é ,"
ROWS = st.lists(st.sampled_from([*WORDS.split(), ""]), max_size=9)

HEADER = "  1 WordNet 9.1 Copyright 2099\n"


class NoSynonyms:
    def synsets(self, word):
        return []


@pytest.fixture
def tiny(tmp_path):
    folder = tmp_path / "corpora" / "wordnet"
    folder.mkdir(parents=True)
    for part in ("noun", "verb", "adj", "adv"):
        (folder / f"data.{part}").write_text(HEADER)
        (folder / f"{part}.exc").write_text("")
    (folder / "data.adj").write_text(f"{HEADER}00000033 00 s 02 red(p) 0 blue 0 000 | a colour\n")
    return folder


@pytest.mark.parametrize(
    ("hypothesis", "reference", "score"),
    [
        ("the cat sat on the mat", "The cat sat on the mat", 0.9976851851851852),
        ("the cat was sat on the mat", "the cat sat on the mat", 0.9653916211293262),
        ("the cat", "the cat the", 0.3448275862068965),
        ("cats ran", "cat ran", 0.9375),
        ("car", "auto", 0.5),
        ("car", "automobile", 0),
        ("went", "go", 0.5),
        ("go", "went", 0),
        ("", "", 0),
    ],
)
def test_known_scores(hypothesis, reference, score):
    assert fb.meteor([hypothesis], [reference]).score == pytest.approx(100 * score, abs=1e-12)
    assert single_meteor_score(reference.split(), hypothesis.split()) == score


@settings(max_examples=60)
@given(st.lists(st.tuples(ROWS, st.lists(ROWS, min_size=1, max_size=3)), min_size=1, max_size=4))
def test_generated_tokens(segments):
    hypotheses, references = zip(*segments, strict=True)
    for synonyms, theirs in (True, nltk_wordnet()), (False, NoSynonyms()):
        expected = [real.meteor_score(refs, hyp, wordnet=theirs) for hyp, refs in segments]
        result = fb.meteor(hypotheses, references, synonyms=synonyms)
        assert result.sentence_scores / 100 == pytest.approx(expected, abs=1e-14)
        assert result.score / 100 == pytest.approx(sum(expected) / len(expected), abs=1e-14)
    assert meteor_score(references[0], hypotheses[0]) == real.meteor_score(
        references[0], hypotheses[0], wordnet=nltk_wordnet()
    )


@wmt22.needed
def test_real_text():
    files = wmt22.system_file("de-en", "Online-A"), *wmt22.reference_files("de-en", "A")
    hypotheses, references = ([line.split() for line in wmt22.lines(file)[:600]] for file in files)
    expected = [
        100 * real.single_meteor_score(*pair, wordnet=nltk_wordnet())
        for pair in zip(references, hypotheses, strict=True)
    ]
    assert fb.meteor(hypotheses, references).sentence_scores == pytest.approx(expected, abs=1e-11)


def test_synonyms_through_every_rule_and_some_exceptions():
    theirs, ours = nltk_wordnet(), wordnet.find_wordnet()
    irregular = [form for forms in theirs._exception_map.values() for form in list(forms)[::40]]
    regular = "ties buses wolves boxes buzzes churches dishes firemen cities hoped hoping wider"
    for word in [*irregular, *regular.split(), "widest", "ice_cream", "s", "", "galore", "offer"]:
        names = {lemma.name() for synset in theirs.synsets(word) for lemma in synset.lemmas()}
        plain = {name for name in names if "_" not in name and name == name.lower()}
        assert ours.synonyms_of(word) == plain - {word}, word


def test_short_words_are_stemmed_as_by_nltk():
    letters = [*"aeiysdlgnk", "é"]
    short = ["".join(word) for size in range(4) for word in itertools.product(letters, repeat=size)]
    short += [f"{first}ed" for first in string.ascii_lowercase]
    assert stemmed(Texts.of(short)).strings() == list(map(PorterStemmer().stem, short))


@pytest.mark.parametrize(
    "options",
    [
        {"preprocess": str.upper},
        {"preprocess": str},
        {"stemmer": SnowballStemmer("english")},
        {"alpha": 0.5, "beta": 1.5, "gamma": 0.2},
    ],
)
def test_the_adapter_takes_nltks_options(options):
    sides = [
        [["The", "big", "cars", "went", "generously", "by"], ["a"]],
        ["the", "Large", "auto", "go", "generous"],
    ]
    expected = real.meteor_score(*sides, wordnet=nltk_wordnet(), **options)
    assert meteor_score(*sides, **options) == expected
    assert meteor_score(*sides, wordnet=nltk_wordnet(), **options) == expected


def test_the_adapter_refuses_strings_as_nltk_does():
    with pytest.raises(TypeError, match="list of tokens"):
        meteor_score(["a cat"], ["a", "cat"])


def test_ids_are_refused():
    with pytest.raises(fb.InputError, match="needs strings or lists of words"):
        fb.meteor([[1, 2]], [[1, 2]])


def test_a_wordnet_is_a_folder_or_a_zip_file_and_is_signed(tiny, tmp_path):
    for place in tiny, shutil.make_archive(tmp_path / "zipped", "zip", tiny.parent):
        result = fb.meteor(["redder", "reder", "car"], ["blue", "blue", "auto"], wordnet=place)
        assert result.sentence_scores.tolist() == [0, 50, 0]
        assert "variant:nltk|synonyms:wordnet-9.1" in result.signature
    assert "synonyms:no" in fb.meteor(["a"], ["a"], synonyms=False).signature


def test_nltks_data_is_looked_in_first(tiny, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(tiny.parents[1]))
    assert "wordnet-9.1" in fb.meteor(["a"], ["a"]).signature


def test_without_wordnet_the_error_has_ways_on_and_results_still_open(monkeypatch, command):
    result = fb.meteor(["car"], ["auto"])
    stored = pickle.dumps(result)
    monkeypatch.setattr(wordnet, "_usual_places", lambda: ())
    assert pickle.loads(stored).signature == result.signature
    with pytest.raises(fb.InputError, match=r"not installed.*nltk\.downloader.*synonyms=False"):
        fb.METEOR()
    files = __file__, "-i", __file__, "-m", "meteor", "--as-is"
    assert "with --no-meteor-synonyms" in command(*files)[2].splitlines()[-1]
    assert command(*files, "--no-meteor-synonyms")[0] == 0


@pytest.mark.parametrize("damage", ["", "no version", None])
def test_a_damaged_wordnet_is_named(tiny, damage):
    (tiny / "data.noun").write_text(damage) if damage is not None else (tiny / "adv.exc").unlink()
    for place in tiny, tiny / "data.verb", tiny / "absent":
        with pytest.raises(fb.InputError, match=r"cannot be read as WordNet|is not in"):
            fb.METEOR(wordnet=place)
