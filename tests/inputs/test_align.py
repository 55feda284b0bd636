"""The shapes that hypotheses and references may take, and those that are refused."""

import enum
import pickle

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.inputs import chunks, corpus
from tests.support.generated import edited, sentences

FIRST = sentences(40)
SECOND = [text if index % 3 else None for index, text in enumerate(edited(FIRST, seed=2))]
HYPOTHESES = edited(FIRST)
PAIRS = list(zip(FIRST, SECOND, strict=True))


def split(texts):
    return [text and text.split() for text in texts]


def rows(hypotheses, references):
    return fb.bleu(hypotheses, references, tokenize="none").statistics.tolist()


@pytest.mark.usefixtures("small_chunks")
def test_every_shape_of_the_same_references_agrees():
    expected = rows(HYPOTHESES, PAIRS)
    mixed = [first if second is None else [second, first] for first, second in PAIRS]
    assert rows(iter(HYPOTHESES), (cell for cell in mixed)) == expected
    assert rows(HYPOTHESES, fb.References.from_streams([FIRST, iter(SECOND)])) == expected
    assert rows(split(HYPOTHESES), list(map(split, PAIRS))) == expected
    assert (
        rows(split(HYPOTHESES), fb.References.from_streams(map(split, [SECOND, FIRST]))) == expected
    )
    assert rows(split(HYPOTHESES), split(FIRST)) == rows(HYPOTHESES, FIRST) != expected


def test_the_signature_counts_references():
    def count(references):
        return fb.bleu(HYPOTHESES, references).signature.partition("|")[0]

    assert count([[text, None] for text in FIRST]) == "nrefs:1"
    assert count([[text, text] for text in FIRST]) == "nrefs:2"
    assert count(PAIRS) == "nrefs:var"


def test_subclasses_of_str_are_their_text():
    class Label(enum.StrEnum):
        SHORT = "é b c d"

    assert fb.bleu([np.str_("é b c d"), "é b c d"], [Label.SHORT, Label.SHORT]).score == 100


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_token_lists_are_not_tokenized_and_may_be_empty():
    result = fb.overlap([["a,", "b"], []], [["a", ",", "b"], []])
    assert result.statistics.tolist() == [[2, 3, 1], [0, 0, 0]]
    assert "|tok:none|" in result.signature
    assert fb.overlap([[]], [[1, 2]]).score == fb.overlap([["a"]], [[]]).score == 0


@pytest.mark.usefixtures("small_chunks")
def test_encoded_tokens_score_and_sign_as_their_strings():
    vocabulary, options = fb.Vocabulary(), {"tokenize": "intl", "lowercase": True}
    hypotheses, references = (vocabulary.encode(side, **options) for side in (HYPOTHESES, FIRST))
    expected, result = fb.bleu(HYPOTHESES, FIRST, **options), fb.bleu(hypotheses, references)
    assert result.statistics.tolist() == expected.statistics.tolist()
    assert result.signature == expected.signature
    chosen = np.arange(40) % 4 == 0
    part = fb.bleu(hypotheses[chosen], references[::4])
    assert part.score == fb.BLEU().from_statistics(result.statistics[chosen]).score
    ids, lengths = hypotheses.to_padded()
    assert (
        fb.bleu(
            fb.padded(ids, lengths=lengths), fb.padded(references.to_padded()[0], pad_id=-1)
        ).score
        == result.score
    )


@pytest.mark.usefixtures("small_chunks")
def test_a_vocabulary_numbers_words_in_order_of_appearance():
    texts = [*FIRST, "\ud800 x\0y", ""]
    vocabulary = fb.Vocabulary()
    ids, lengths = vocabulary.encode(texts, tokenize="none").to_padded()
    words = vocabulary.words
    assert words == list(dict.fromkeys(" ".join(texts).split()))
    decoded = [
        [words[id_] for id_ in row[:length]] for row, length in zip(ids, lengths, strict=True)
    ]
    assert decoded == [text.split() for text in texts]
    assert (vocabulary.encode([text.split() for text in texts]).to_padded()[0] == ids).all()


def test_ids_of_different_encodings_are_never_compared():
    vocabulary = fb.Vocabulary()
    tokens = vocabulary.encode(FIRST)
    for other, cause in [
        (fb.Vocabulary().encode(FIRST), "two different vocabularies"),
        (vocabulary.encode(FIRST, tokenize="char"), r"tokenized differently \(13a and char\)"),
        (fb.padded(tokens.to_padded()[0], pad_id=-1), "plain ids"),
        (FIRST, "same form"),
    ]:
        with pytest.raises(fb.InputError, match=cause):
            fb.bleu(tokens, other)


def test_a_pickled_vocabulary_agrees_with_its_original_until_they_grow_apart():
    vocabulary = fb.Vocabulary()
    stored = pickle.loads(pickle.dumps(vocabulary.encode(FIRST)))
    assert fb.bleu(vocabulary.encode([*FIRST[:-1], "brand new"]), stored).score > 90
    with pytest.raises(fb.InputError, match="two different vocabularies"):
        fb.overlap(vocabulary.encode(["brand"]), stored.vocabulary.encode(["other"]))


@pytest.mark.parametrize(
    ("hypotheses", "references", "cause"),
    [
        (["a", "b", "c"], ["a"], "3 hypotheses, but references for 1 segment"),
        (["a", "b", "c"], [["a", "b", "c"]], r"References\.from_streams"),
        (["a b"], ["a b", "a c"], "a list of their own"),
        ("a b c", ["a b c"], "list of segments, not a string"),
        (["a"], "a", "list of segments, not a string"),
        ({"a", "b"}, ["a", "b"], "in order, not a set"),
        ({0: "a"}, ["a"], "not a dict"),
        (None, ["a"], "not None"),
        ([], [], "no segments"),
        ([["a", "b"]], ["a b"], "holds a string, but the hypotheses are tokens"),
        (["a b"], [[["a", "b"]]], "holds a list, but the hypotheses are strings"),
        (["a b"], [[1, 2]], "holds an int"),
        (["a", None], ["a", "b"], r"hypotheses\[1\] is None"),
        ([b"a"], ["a"], r"hypotheses\[0\] is a bytes"),
        ([["a"], "b"], [["a"], ["b"]], r"hypotheses\[1\] is a string"),
        (["a", "b"], ["a", [None, None]], r"segment 2 \(index 1\) has no reference"),
        (["a", "b"], [None, "b"], r"segment 1 \(index 0\) has no reference"),
        (["a", "b"], [["a"], []], "segment 2"),
        ([["a"]], [None], "segment 1"),
        (np.ones((2, 3), int), np.ones((2, 3), int), r"fb\.padded"),
        ([[1, 2]], np.ones((1, 2), int), r"fb\.padded"),
        ([[1, 2]], [["1", "2"]], "plain ids"),
        ([[1, "2"]], [[1, 2]], "integer ids throughout"),
        ([[1, 2.5]], [[1, 2]], "integer ids throughout"),
        ([["a", None]], [["a", None]], "where a token belongs"),
        ([[["a"]]], [[["a"]]], "nested deeper"),
    ],
)
def test_input_that_cannot_be_paired_is_named(hypotheses, references, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.bleu(hypotheses, references)


@pytest.mark.parametrize(
    ("streams", "cause"),
    [
        ([], "one or more"),
        (["a b", "c d"], "not a string"),
        ([["a"], ["a", "b"]], "stream 2 has 2"),
    ],
)
def test_bad_streams_are_named(streams, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.References.from_streams(streams)


@pytest.mark.parametrize("option", [{"lowercase": True}, {"normalize": "NFC"}])
def test_options_for_strings_are_refused_on_tokens(option):
    with pytest.raises(fb.InputError, match="applies to strings only"):
        fb.bleu([["a"]], [["a"]], **option)


@pytest.mark.parametrize("metrics", [[], ["bleu"], [fb.BLEU], "bleu"])
def test_metrics_are_settings_objects(metrics):
    with pytest.raises(fb.InputError, match=r"fb\.BLEU\(\)"):
        fb.score(["a"], ["a"], metrics)


def test_limits_name_the_segment(monkeypatch):
    monkeypatch.setattr(chunks, "MAX_SEGMENT_SIZE", 100)
    monkeypatch.setattr(corpus, "MAX_REFERENCES", 2)
    with pytest.raises(fb.InputError, match=r"segment 2 has 120 .* past the limit of 100"):
        fb.bleu(["a", "a" * 60], ["a", "a" * 60])
    with pytest.raises(fb.InputError, match="3 references, past the limit of 2"):
        fb.bleu(["a"], [["a", "b", "c"]])


def test_token_lists_go_with_encoded_lists_on_either_side():
    offered, wanted = split(HYPOTHESES), split(FIRST)
    expected = rows(offered, wanted)
    assert rows(offered, fb.Vocabulary().encode(wanted)) == expected
    assert rows(fb.Vocabulary().encode(offered), wanted) == expected


def test_references_are_checked_however_they_are_made():
    assert rows(HYPOTHESES, fb.References([FIRST, SECOND])) == rows(HYPOTHESES, PAIRS)
    with pytest.raises(fb.InputError, match="stream 2 has 3"):
        fb.References([FIRST, SECOND[:3]])


@pytest.mark.parametrize("index", [0, np.int64(0), np.array(0), None, [[0, 1]]])
def test_tokens_are_selected_along_one_axis(index):
    with pytest.raises(TypeError, match="a slice, indices or a mask"):
        fb.Vocabulary().encode(FIRST)[index]


def test_a_string_in_an_array_of_no_dimension_is_still_a_bare_string():
    with pytest.raises(fb.InputError, match="list of segments"):
        fb.bleu(np.array("abcd"), np.array("abcd"))
