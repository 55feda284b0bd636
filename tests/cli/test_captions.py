"""`-m coco` and COCO's files, against pycocoevalcap."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

import fastbleu as fb
from tests.support import captions

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

REFERENCES = {
    42: ["A dog runs on the beach.", "A brown dog runs by the sea."],
    7: ["A man's bike leans on a wall.", "A blue bike by a brick wall.\n", "A bike (old)."],
    9: ["Two cats sleep on a red sofa.", "Cats asleep on a sofa."],
}
RESULTS = {
    9: "two cats on a sofa",
    42: "a dog runs on the sand",
    7: "A bike leans on a brick wall.",
}
METRICS = [*(fb.BLEU(variant="coco", max_order=n) for n in (1, 2, 3, 4))]
METRICS += [fb.ROUGE(variant="coco"), fb.CIDEr()]


def records(pairs):
    return [
        {"image_id": image, "id": at, "caption": text} for at, (image, text) in enumerate(pairs)
    ]


def in_python(images):
    sides = ([side[image] for image in images] for side in (RESULTS, REFERENCES))
    return pytest.approx([result.score for result in fb.score(*sides, METRICS)])


def by_pycocoevalcap(hypotheses, references):
    cut = [row[0] for row in captions.by_java([[text] for text in hypotheses])]
    sides = cut, captions.by_java(references)
    bleu, *others = (captions.by_coco(one, *sides)[0] for one in (Bleu(), Rouge(), Cider()))
    return pytest.approx([100 * score for score in [*bleu, *others]], abs=1e-9)


@pytest.fixture
def files(tmp_path):
    def write(results=None, indent=None):
        pairs = [(image, text) for image, texts in REFERENCES.items() for text in texts]
        document = {
            "info": {"year": 2014},
            "images": [{"id": image, "file_name": "x" * 20_000} for image in REFERENCES],
            "annotations": records(pairs[::2] + pairs[1::2]),
        }
        paths = tmp_path / "captions.json", tmp_path / "results.json"
        paths[0].write_text(json.dumps(document, indent=indent))
        paths[1].write_text(json.dumps(results or records(RESULTS.items()), indent=indent))
        return paths[0], "-i", paths[1]

    return write


@pytest.fixture
def table(command):
    def scores(*arguments):
        status, output, errors = command(*arguments, "-m", "coco", "-w", 12)
        assert status == 0, errors
        return [row["score"] for row in json.loads(output)]

    return scores


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("flags", [(), ("--table-format", "coco")])
def test_cocos_files_as_they_are(files, table, indent, flags):
    assert table(*files(indent=indent), *flags) == in_python(RESULTS)


def test_results_for_some_images_take_their_frequencies_from_those(files, table, command):
    arguments = files(records(RESULTS.items())[:2])
    assert "--missing skip" in command(*arguments, "-m", "coco")[2]
    assert table(*arguments, "--missing", "skip") == in_python([9, 42])


def test_whole_numbers_with_a_point_are_ids_and_a_null_can_be_missing(files, table):
    results = records([(9.0, RESULTS[9]), (42.0, RESULTS[42]), (7, None)])
    assert table(*files(results), "--missing", "skip") == in_python([9, 42])


def test_an_annotation_file_is_a_corpus(files, command):
    arguments = files(records(RESULTS.items())[:1])
    more = "--missing", "skip", "-m", "cider", "--cider-corpus", arguments[0], "-bw9"
    expected = fb.cider([RESULTS[9]], [REFERENCES[9]], corpus=REFERENCES.values())
    assert command(*arguments, *more)[1] == f"{expected.score:.9f}\n"


def test_each_of_the_six_has_a_column_of_its_own(files, command):
    header = command(*files(), "-m", "coco", "-sl", "-f", "csv")[1].splitlines()[0]
    assert header == "line,BLEU-1,BLEU-2,BLEU-3,BLEU-4,ROUGE-L-coco,CIDEr,id"


def test_one_flag_names_the_tokenizer_of_all_six(files, command):
    output = command(*files(), "-m", "coco", "-tok", "none")[1]
    assert [row["tok"] for row in json.loads(output)] == ["none"] * 6


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([*records(RESULTS.items()), {"image_id": 9, "caption": "again"}], "'9'"),
        ([*records(RESULTS.items())[:2], {"image_id": 7, "caption": None}], "3 has no caption"),
        ([*records(RESULTS.items())[:2], {"caption": "a"}], "record 3 is not"),
        ({"9": "a cat"}, "neither a list"),
    ],
)
def test_faulty_results_are_refused(files, command, results, message):
    status, _, errors = command(*files(results), "--table-format", "coco", "-m", "coco")
    assert status == 1
    assert message in errors


@captions.needs_java
@captions.needs_e2e
def test_e2e_equals_pycocoevalcap_with_its_tokenizer(table, write_lines):
    e2e = captions.e2e()
    others = list(e2e.values())
    outputs = [texts[0].replace("\n", " ") for texts in others[1:] + others[:1]]
    rows = (json.dumps({"mr": mr, "text": text}) for mr, text in zip(e2e, outputs, strict=True))
    arguments = "--ref-column", "ref", "--id-column", "mr", "--hyp-column", "text", "--as-is"
    found = table(captions.E2E, "-i", write_lines("outputs.jsonl", rows), *arguments)
    assert found == by_pycocoevalcap(outputs, others)


TEXTS = st.lists(st.sampled_from("abcd"), max_size=7).map(" ".join)


@settings(max_examples=60)
@given(st.lists(st.tuples(TEXTS, st.lists(TEXTS, min_size=1, max_size=3)), min_size=1, max_size=4))
def test_cocos_rouge_l(segments):
    sides = tuple(zip(*segments, strict=True))
    mean, scores = captions.by_coco(Rouge(), *sides)
    result = fb.rouge(*sides, variant="coco", as_is=True)
    assert result.sentence_scores == pytest.approx(100 * scores, abs=1e-12)
    assert result.score == pytest.approx(100 * mean, abs=1e-12)


def test_only_as_is_counts_a_stray_space_as_coco_does():
    sides = ["a b ", "a\u00a0b  c"], [["a b"], ["a b c"]]
    options = {"variant": "coco", "tokenize": "none"}
    assert fb.rouge(*sides, **options).score == 100
    literal = fb.rouge(*sides, **options, as_is=True).sentence_scores
    assert literal == pytest.approx(100 * captions.by_coco(Rouge(), *sides)[1])


def test_precision_and_recall_come_from_different_references():
    result = fb.rouge(["a b c d"], [["a b", "a b c d e f g h"]], variant="coco")
    assert (result.score, result.precision, result.recall) == (100, 100, 100)
    with pytest.raises(fb.InputError, match="no stems"):
        fb.ROUGE(variant="coco", stem=True)


def test_the_words_suit_the_references():
    chinese = ["一只狗在海滩上奔跑着", "两只猫睡在红色的沙发上"]
    for metric in *METRICS, fb.METEOR(synonyms=False):
        (english,) = fb.score(["A dog's toy!", "Hi"], ["a dog 's toy !", "hi"], [metric])
        assert english.metric.tokenize in ("ptb", "nltk")
        assert "|tok:zh" in fb.score(chinese, chinese, [metric])[0].signature
    assert fb.CIDEr(corpus=[[text] for text in chinese]) == fb.cider(chinese, chinese).metric


def test_a_state_from_before_the_default_was_ptb_still_opens():
    old = fb.Accumulator(fb.BLEU(variant="coco", tokenize="13a")).update(["A b."], ["a b"])
    opened = fb.Accumulator.from_state(fb.BLEU(variant="coco"), old.state()).result()
    assert (opened.score, opened.signature) == (old.result().score, old.result().signature)
