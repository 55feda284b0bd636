"""Settings that were left alone are chosen from the references, once for a call."""

import io
import json
import pickle
import random
import re
import sys
from dataclasses import astuple

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.checks.writing import Census
from fastbleu.engine import file_heads
from fastbleu.text.texts import Texts
from tests.support.every_metric import EVERY_METRIC
from tests.support.routes import ROUTES, english, on_every_route

ENGLISH = english(40)
CHINESE = ["今天天气很好，我们一起去公园散步吧。", "他昨天在北京买了一台新的iPhone手机。"] * 20
JAPANESE = ["今日は天気がとても良いので散歩に行きました。", "東京都庁"] * 20
THAI = ["วันนี้อากาศดีมากเราไปเดินเล่นกัน"] * 4

# The references, and what BLEU and overlap, ROUGE, TER and WER sign with.
SPACED = "13a", "unicode", "tercom|norm:no|punct:yes|asian:no", None
IDEOGRAPHIC = "unicode", "tercom|norm:yes|punct:yes|asian:yes", "mixed"
UNSPACED = "unicode", "mixed|norm:no", "mixed"
WRITINGS = {
    "English": (ENGLISH, "13a", "ascii", *SPACED[2:]),
    "the odd accent": (["the café opens “late” — 😀", *ENGLISH], "13a", "ascii", *SPACED[2:]),
    "one Chinese name": (["we met 王伟 here", *english(999)], "13a", "ascii", *SPACED[2:]),
    "digits": (["12 5 7 9", "3.5 8 1 0"], "13a", "ascii", *SPACED[2:]),
    "German": (["der Bär läuft über die Straße"] * 2, *SPACED),
    "Russian": (["кот спит на окне"] * 2, *SPACED),
    "Korean": (["오늘은 날씨가 정말 좋습니다"] * 2, *SPACED),
    "Hindi": (["आज मौसम बहुत अच्छा है"] * 2, *SPACED),
    "Chinese": (CHINESE, "zh", *IDEOGRAPHIC),
    "cut Chinese": (["今天 天气 很 好 啊"] * 2, "13a", *IDEOGRAPHIC),
    "Japanese": (JAPANESE, "char", *IDEOGRAPHIC),
    "Thai": (THAI, "char", *UNSPACED),
    "Lao": (["ມື້ນີ້ອາກາດດີຫຼາຍ"] * 2, "char", *UNSPACED),
    "Khmer": (["ថ្ងៃនេះអាកាសធាតុល្អ"] * 2, "char", *UNSPACED),
    "Burmese": (["ဒီနေ့ရာသီဥတုကောင်းတယ်"] * 2, "char", *UNSPACED),
    "a tenth in Chinese": ([*ENGLISH[:9], CHINESE[0]] * 30, "mixed", *UNSPACED),
    "Chinese and Japanese": ([CHINESE[0], JAPANESE[0]] * 2, "mixed", *UNSPACED),
    "Chinese and Thai": ([CHINESE[0], THAI[0]] * 2, "mixed", *UNSPACED),
}
METRICS = fb.BLEU(), fb.Overlap(), fb.ROUGE(), fb.TER(), fb.WER()


def outcome(result):
    return result.score, result.signature


@on_every_route
@pytest.mark.parametrize("writing", WRITINGS)
def test_the_references_choose(route, writing, tmp_path):
    references, words, *others = WRITINGS[writing]
    for metric, expected in zip(METRICS, [words, words, *others], strict=True):
        result = ROUTES[route](references, references, metric, tmp_path)
        assert f"|tok:{expected}|" in result.signature if expected else "tok" not in result.fields
        assert "auto" not in f"{result.metric} {result.signature}"
        assert result.score == (100 if metric.higher_is_better else 0)


def test_a_model_has_no_say_and_a_named_setting_is_obeyed():
    assert fb.bleu(CHINESE, ENGLISH).metric.tokenize == "13a"
    assert fb.bleu(ENGLISH, CHINESE).metric.tokenize == "zh"
    for metric in (
        fb.BLEU(tokenize="13a", max_order=1),
        fb.ROUGE(tokenize="ascii"),
        fb.TER(tokenize="tercom", normalized=False, asian_support=False),
        fb.WER(tokenize="none"),
    ):
        with pytest.warns(fb.InputWarning, match="use tokenize="):
            assert fb.score(CHINESE, CHINESE, [metric])[0].metric == metric
    with pytest.warns(fb.InputWarning, match="without spaces"):
        assert not fb.ter(CHINESE, CHINESE, normalized=False).metric.asian_support


def test_no_result_says_auto():
    results = fb.score(ENGLISH, ENGLISH, EVERY_METRIC.values())
    results += [
        fb.bleu([[1, 2, 3, 4]], [[1, 2, 3, 4]]),
        fb.BLEU().from_statistics(results[0].sums[:10]),
    ]
    assert not [result for result in results if "auto" in f"{result.metric} {result.signature}"]


def test_the_mixed_error_rate():
    assert fb.wer(["我们的project是明天"], ["我们的 project 是明天"]).score == 0
    assert fb.WER().sentence_score("我们的project是明天", "我们的 project 是明天") == 0


@pytest.mark.parametrize("writing", WRITINGS)
def test_one_sentence_chooses_as_a_corpus_of_one(writing):
    reference = WRITINGS[writing][0][0]
    hypothesis = reference[1:]
    for metric in METRICS:
        (result,) = fb.score([hypothesis], [reference], [metric])
        assert metric.sentence_score(hypothesis, reference) == result.sentence_scores[0]


def test_uncut_hypotheses_beside_cut_references_are_refused():
    sides = ["今天天气很好啊"], ["今天 天气 很 好 啊"]
    with pytest.raises(fb.InputError, match=r"cut into words.*tokenize='zh'"):
        fb.bleu(*sides)
    assert fb.bleu(*sides, tokenize="zh").score == 100


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("en-zh", ["zh", "unicode", "tercom", "mixed"]),
        ("en-th", ["char", "unicode", "mixed", "mixed"]),
        ("en-ru", ["13a", "unicode", "tercom", None]),
        ("de-en", ["13a", "ascii", "tercom", None]),
    ],
)
def test_the_language_flag_reaches_every_metric(pair, expected, command, write_lines):
    path = write_lines("text", ENGLISH)
    _, output, _ = command(path, "-i", path, "-l", pair, "-m", "bleu", "rougeL", "ter", "wer")
    assert [record.get("tok") for record in json.loads(output)] == expected


@on_every_route
def test_lsum_cuts_sentences_where_the_references_have_no_line_feeds(route, tmp_path):
    first, second = "It rained all day.", "Dr. Li stayed in."
    sides, lsum = ([f"{first} {second}"] * 2, [f"{second} {first}"] * 2), fb.ROUGE(variant="Lsum")
    result = ROUTES[route](*sides, lsum, tmp_path)
    assert (result.score, result.fields["split"]) == (100, "rule")
    assert lsum.sentence_score(sides[0][0], sides[1][0]) == 100
    lines = [f"{first}\n{second}"] * 2
    assert "split" not in ROUTES[route](lines, lines, lsum, tmp_path).fields


@on_every_route
def test_short_references_get_the_effective_order(route, tmp_path):
    answers = ["yes", "no", "in Paris"] * 20
    result = ROUTES[route](answers, answers, fb.BLEU(), tmp_path)
    assert (result.score, result.fields["eff"]) == (100, "yes")
    answers[-1] = "one,two,three"  # five tokens
    assert ROUTES[route](answers, answers, fb.BLEU(), tmp_path).fields["eff"] == "no"
    assert fb.bleu([[1, 2]], [[1, 2]]).score == 100


def test_all_groups_and_systems_share_the_choice():
    references, groups = ENGLISH + CHINESE, ["en"] * 40 + ["zh"] * 40
    table = fb.sweep({"a": references, "b": ["and that is all"] * 80}, references, groups=groups)
    parts = [table, *table.groups.values()]
    assert {part[name][0].metric.tokenize for part in parts for name in "ab"} == {"mixed"}


@pytest.fixture
def late_chinese(write_lines, small_chunks, monkeypatch):
    """Files whose first segments, by which the settings are chosen, are all in English."""
    monkeypatch.setattr(file_heads, "HEAD_SEGMENTS", 16)
    gold = english(300) + CHINESE * 2
    outputs = english(300, changed=2) + [text[2:] for text in CHINESE * 2]
    return outputs, gold, write_lines("hyp.txt", outputs), write_lines("ref.txt", gold)


@pytest.mark.parametrize("workers", [1, 3])
def test_files_are_read_again_if_later_rows_contradict_the_choice(late_chinese, workers, command):
    outputs, gold, ours, theirs = late_chinese
    expected = fb.score(outputs, gold, METRICS)
    found = fb.score_files(ours, theirs, METRICS, workers=workers)
    assert list(map(outcome, found)) == list(map(outcome, expected))
    _, output, _ = command(theirs, "-i", ours, theirs, "-w", 6, "--workers", workers)
    assert json.loads(output)[0]["BLEU"] == f"{expected[0].score:.6f}"


def test_what_cannot_be_read_again_is_refused(late_chinese, command, monkeypatch):
    outputs, gold, ours, theirs = late_chinese

    def piped(*flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ours.read_bytes())))
        return command(theirs, "-b", "-w", 6, *flags)

    status, output, error = piped()
    assert (status, output) == (1, "")
    assert (
        piped(*re.search("--tokenize mixed", error)[0].split())[1]
        == f"{fb.bleu(outputs, gold).score:.6f}\n"
    )


def test_a_census_adds_up_to_the_same_however_it_is_divided():
    rng = random.Random(0)
    rows = Texts.of(
        rng.choices(
            [text for texts, *_ in WRITINGS.values() for text in texts[:2]] + ["A b. C d."], k=5000
        )
    )

    def census(start, stop):
        return Census.of(rows[start:stop], np.arange(stop - start + 1), start, sentences=True)

    whole, cuts = census(0, 5000), [0, 1, 255, 256, 700, 701, 4000, 5000]
    assert sum(map(census, cuts, cuts[1:]), Census()) == whole
    exact = Census.of_strings(rows.strings(), sentences=True)
    assert astuple(whole)[:10] == pytest.approx(astuple(exact)[:10], abs=0.08 * len(rows))


def test_the_census_counts_as_its_twin_does():
    def twin(text):
        unspaced = len(re.findall("[一-鿿ぁ-ヺ\u0e00-\u0eff]", text))
        words = re.findall("[a-zéя]+", text)
        foreign = sum(not word.isascii() for word in words)
        spaced = len(words) > unspaced
        return bool(words or unspaced), spaced, len(words) + unspaced, foreign + unspaced

    rng = random.Random(1)
    for _ in range(300):
        text = "".join(rng.choices("abéя 5.—😀中のก", k=rng.randint(0, 20)))
        found = Census.of_strings([text])
        assert (found.rows, found.spaced, found.words, found.foreign_words) == twin(text), text


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_an_accumulator_holds_its_first_choice(metric):
    total = fb.Accumulator(metric).update(ENGLISH, ENGLISH)
    before = total.state().tolist()
    for same in total, pickle.loads(pickle.dumps(total)):
        with pytest.raises(fb.InputError, match=r"from segment 41: .*mixed"):
            same.update(CHINESE, CHINESE)
        assert same.state().tolist() == before
    odd = ["José met Zoë and 王伟 here"]
    assert total.update(odd, odd).result().metric == fb.score(ENGLISH, ENGLISH, [metric])[0].metric
    total.reset()
    expected = fb.score(CHINESE, CHINESE, [metric])[0]
    assert outcome(total.update(CHINESE, CHINESE).result()) == outcome(expected)


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_a_state_says_what_was_chosen(metric):
    outputs = [text[1:] for text in CHINESE]
    expected = fb.score(outputs * 2, CHINESE * 2, [metric])[0]
    chinese = fb.Accumulator(metric).update(outputs, CHINESE)
    idle, named = fb.Accumulator(metric), fb.Accumulator(expected.metric).update(outputs, CHINESE)
    summed = fb.Accumulator.from_state(metric, chinese.state() + named.state() + idle.state())
    assert outcome(summed.result()) == outcome(expected)
    assert outcome(idle.merge(chinese).merge(named).result()) == outcome(expected)
    other = fb.Accumulator(metric).update(ENGLISH, ENGLISH)
    with pytest.raises(fb.InputError, match="mixed"):
        fb.Accumulator.from_state(metric, chinese.state() + other.state())
    with pytest.raises(fb.InputError, match="mixed"):
        chinese.merge(other)


def test_a_rank_with_only_short_references_adds_up_with_the_others():
    short, long = (fb.Accumulator(fb.BLEU()).update(rows, rows) for rows in (["yes"], ENGLISH))
    expected = outcome(fb.bleu(["yes", *ENGLISH], ["yes", *ENGLISH]))
    resumed = fb.Accumulator.from_state(fb.BLEU(), short.state())
    assert resumed.result().fields["eff"] == "yes"
    assert outcome(resumed.update(ENGLISH, ENGLISH).result()) == expected
    summed = fb.Accumulator.from_state(fb.BLEU(), short.state() + long.state())
    assert outcome(summed.result()) == outcome(short.merge(long).result()) == expected


def test_a_cluster_chooses_and_starts_again(late_chinese, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("fastbleu.engine.cluster.HEAD_SEGMENTS", 16)
    outputs, gold, ours, theirs = late_chinese
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.Client(processes=False, n_workers=1, **local) as client:
        (result,) = fb.score_files(ours, theirs, [fb.BLEU()], client=client)
    assert outcome(result) == outcome(fb.bleu(outputs, gold))


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(
    ("metric", "later"),
    [
        (fb.ROUGE(variant=1), ["Grüße für die schöne Königin", "die schöne Königin grüßt"]),
        (fb.ROUGE(variant="Lsum"), ["It rained all day. We left.", "We left. It rained all day."]),
    ],
    ids=["accents", "sentences"],
)
def test_an_untypical_first_batch_is_counted_again(metric, later, size):
    outputs, gold = (["no", "we go", "so"] + [text] * 60 for text in later)
    total = fb.Accumulator(metric, keep_sentences=True)
    for start in range(0, len(gold), size):
        total.update(outputs[start : start + size], gold[start : start + size])
    (expected,) = fb.score(outputs, gold, [metric])
    assert outcome(total.result()) == outcome(expected)
    assert total.result().sentence_scores.tolist() == expected.sentence_scores.tolist()


def test_an_accent_is_not_odd_in_a_word_or_two():
    assert fb.rouge(["für"], ["fär"], variant=1).score == 0
