import pickle
import weakref
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import sacrebleu

import fastbleu as fb
from fastbleu.matching import pairs
from fastbleu.ranking import scoring as systems_module
from fastbleu.ranking import tabulation
from fastbleu.ranking.naming import metric_labels, names_of_paths
from fastbleu.readers.io.locations import natural_key
from tests.support.generated import edited, sentences

REFERENCES = sentences(60)
SEVERAL = [list(pair) for pair in zip(REFERENCES, edited(REFERENCES, 0.4, 99), strict=True)]
SYSTEMS = {f"step{step}": edited(REFERENCES, 0.7 - step / 20, step) for step in (1, 2, 5, 10)}

GRID = [
    *(fb.BLEU(smooth=smooth) for smooth in ("exp", "floor", "add-k", "none")),
    fb.BLEU(max_order=2),
    fb.BLEU(weights=(0.4, 0.3, 0.2, 0.1)),
    fb.BLEU(ref_length="shortest"),
    fb.BLEU(lowercase=True),
    *(fb.ChrF(beta=beta) for beta in (0.1, 2, 9)),
    fb.ChrF(char_order=3, word_order=2),
    *(fb.Overlap(beta=beta, order=order) for beta in (0.1, 9) for order in (1, 2)),
]


@pytest.mark.parametrize("references", [REFERENCES, SEVERAL], ids=["one", "several"])
@pytest.mark.parametrize(("workers", "chunked"), [(1, False), (3, False), (3, True)])
def test_every_cell_equals_a_call_of_its_own(references, workers, chunked, request):
    if chunked:
        request.getfixturevalue("small_chunks")
    table = fb.sweep(SYSTEMS, references, GRID, workers=workers)
    for name, hypotheses in SYSTEMS.items():
        for metric, result in zip(GRID, table[name], strict=True):
            (alone,) = fb.score(hypotheses, references, [metric])
            assert (result.score, result.signature) == (alone.score, alone.signature)
            assert np.array_equal(result.statistics, alone.statistics)


def test_beta_chooses_the_reference_as_in_sacrebleu():
    table = fb.sweep(SYSTEMS, SEVERAL, [fb.ChrF(beta=1), fb.ChrF(beta=9)])
    streams = list(zip(*SEVERAL, strict=True))
    assert not np.array_equal(*(result.statistics for result in table["step1"]))
    assert [result.score for result in table["step1"]] == [
        pytest.approx(sacrebleu.corpus_chrf(SYSTEMS["step1"], streams, beta=beta).score, abs=1e-9)
        for beta in (1, 9)
    ]


def test_references_are_tokenized_once_and_a_grid_is_counted_once(monkeypatch):
    seen, counts, match = Counter(), [], pairs.match
    monkeypatch.setattr(pairs, "match", lambda *args: counts.append(1) or match(*args))

    def tokenize(text):
        seen[text] += 1
        return text.split()

    references = [f"{text} reference{number}" for number, text in enumerate(REFERENCES)]
    grid = [
        fb.BLEU(tokenize=tokenize, smooth=s, max_order=n) for s in ("exp", "floor") for n in (2, 4)
    ]
    table = fb.sweep(SYSTEMS, references, grid)
    assert {seen[text] for text in references} == {1}
    assert len(counts) == len(SYSTEMS)
    assert table["step1"][1].statistics is table["step1"][3].statistics


@pytest.mark.parametrize("limit", ["_MOST_CHARACTERS_KEPT", "MAX_SEGMENT_SIZE"])
def test_scores_stay_when_references_cannot_be_kept(limit, monkeypatch):
    expected = fb.sweep(SYSTEMS, SEVERAL, GRID).records()
    monkeypatch.setattr(systems_module, limit, 10)
    assert fb.sweep(SYSTEMS, SEVERAL, GRID).records() == expected


@pytest.mark.parametrize(("segments", "most"), [(5, 8), (500, 1)])
def test_systems_are_fetched_in_turn_and_let_go(segments, most, small_chunks):
    class Lazy(dict):
        def __getitem__(self, name):
            alive.append(sum(item() is not None for item in fetched))
            ids = np.ones(
                (segments, 9), np.int64
            )  # scored where it lies, so it lives as long as its rows
            fetched.append(weakref.ref(ids))
            return fb.padded(ids, pad_id=0)

    fetched, alive = [], []
    references = fb.padded(np.ones((segments, 9), np.int64), pad_id=0)
    assert len(fb.sweep(Lazy.fromkeys(range(50)), references, workers=2)) == len(fetched) == 50
    assert 1 <= max(alive) <= most


def test_token_lists_ids_generators_and_tables():
    expected = fb.sweep(SYSTEMS, REFERENCES, fb.BLEU(tokenize="none")).records()
    lists = {name: map(str.split, texts) for name, texts in SYSTEMS.items()}
    assert fb.sweep(lists, map(str.split, REFERENCES)).records() == expected
    vocabulary = fb.Vocabulary()

    def ids(texts):
        array, lengths = vocabulary.encode(texts, tokenize="none").to_padded()
        return fb.padded(array, lengths=lengths)

    assert fb.sweep({k: ids(v) for k, v in SYSTEMS.items()}, ids(REFERENCES)).records() == expected
    assert (
        fb.sweep(pd.DataFrame(SYSTEMS), REFERENCES, fb.BLEU(tokenize="none")).records() == expected
    )


def test_equal_scores_share_a_rank_in_natural_order():
    same = SYSTEMS["step5"]
    systems = {"step10": same, "worst": SYSTEMS["step1"], "step2": same, 300: REFERENCES}
    table = fb.sweep(systems, REFERENCES)
    assert [(r["rank"], r["system"]) for r in table.records()] == [
        (1, "300"),
        (2, "step2"),
        (2, "step10"),
        (4, "worst"),
    ]
    assert list(table) == ["300", "step2", "step10", "worst"]
    assert (table.best, table[300][0].score) == ("300", 100)


@pytest.mark.parametrize("keep_sentences", [True, False])
@pytest.mark.parametrize("room", [1, 1 << 27])
@pytest.mark.parametrize("test", ["randomization", "bootstrap"])
def test_intervals_and_p_values_equal_those_of_compare(test, room, keep_sentences, monkeypatch):
    monkeypatch.setattr(tabulation, "_BYTES_WAITING", room)
    systems = {f"run{seed}": edited(REFERENCES, 0.3, seed) for seed in range(4)}
    options = {"baseline": "run2", "test": test, "correction": "holm", "confidence": True}
    metrics = [fb.BLEU(), fb.ChrF()]
    table = fb.sweep(systems, REFERENCES, metrics, keep_sentences=keep_sentences, **options)
    frame = pd.DataFrame(table.records()).set_index("system")
    for metric in metrics:
        comparison, label = fb.compare(systems, REFERENCES, metric, **options), metric.name
        assert table.signatures[label] == comparison.signatures[label]
        assert np.isnan(frame.loc["run2", f"{label} p"])
        for name in "run0", "run1", "run3":
            assert frame.loc[name, f"{label} p"] == comparison.p_value("run2", name)
            assert tuple(frame.loc[name, [f"{label} low", f"{label} high"]]) == comparison.interval(
                name
            )
    assert {result._rows is not None for name in table for result in table[name]} == {
        keep_sentences
    }


@pytest.mark.parametrize("position", [0, 2])
def test_a_bad_system_is_named_and_the_rest_can_go_on(position):
    items = list(SYSTEMS.items())
    items.insert(position, ("short", REFERENCES[:-1]))
    cause = "system 'short': 59 hypotheses, but references for 60 segments"
    with pytest.raises(fb.InputError, match=cause):
        fb.sweep(dict(items), REFERENCES)
    with pytest.warns(fb.InputWarning, match=cause):
        table = fb.sweep(dict(items), REFERENCES, keep_going=True, baseline="short")
    assert table.failures == {"short": cause}
    assert table.records() == fb.sweep(SYSTEMS, REFERENCES).records()
    assert "ar:" not in table.signatures["BLEU"]


def test_advice_names_the_system_and_is_given_once():
    pieces = [REFERENCES[0].replace("e", "e@@ "), *REFERENCES[1:]]
    with pytest.warns(fb.InputWarning, match=r"^bpe: hypothesis of segment \d+: .*'@@'") as caught:
        fb.sweep(SYSTEMS | {"bpe": pieces, "bpe2": pieces}, REFERENCES)
    assert len(caught) == 1
    with pytest.warns(fb.InputWarning, match="^early: no hypothesis has 4 tokens") as caught:
        fb.sweep(SYSTEMS | dict.fromkeys(["early", "earlier"], ("the a",) * 60), REFERENCES)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("systems", "options", "cause"),
    [
        ({}, {}, "no systems"),
        ([REFERENCES], {}, "dict from names"),
        ({1: REFERENCES, "1": REFERENCES}, {}, "both named '1'"),
        ({"a": "hyp.txt"}, {}, "system 'a': hypotheses must be a list"),
        ({"a": []}, {"keep_going": True}, "no system could be scored.*0 hypotheses"),
        (SYSTEMS, {"correction": "holm"}, "name a baseline"),
        (SYSTEMS, {"baseline": "step3"}, "'step3' is not among the 4 systems: 'step1', 'step2'"),
        (SYSTEMS, {"metrics": ["bleu"]}, "a metric is an object"),
        (SYSTEMS, {"workers": 0}, "workers"),
    ],
)
def test_bad_input(systems, options, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.sweep(systems, REFERENCES, **options)


def test_no_segments():
    with pytest.raises(fb.InputError, match="no segments"):
        fb.sweep({"a": []}, [], confidence=True)


def test_a_lone_baseline_and_a_pickle():
    table = fb.sweep({"a": SYSTEMS["step1"]}, REFERENCES, baseline="a", correction="holm")
    assert str(pickle.loads(pickle.dumps(table))) == str(table)
    assert table.records() == [
        {"rank": 1, "system": "a", "BLEU": table["a"][0].score, "BLEU p": None}
    ]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("runs/step100/hyp.txt runs/step1000/hyp.txt", "step100 step1000"),
        ("/x/lr0.1/out/h.de /x/lr0.3/out/h.de", "lr0.1 lr0.3"),
        ("test.en-de.Online-A.de test.en-de.Online-B.de", "Online-A Online-B"),
        ("r/a/1/h.txt r/a/2/h.txt r/b/1/h.txt", "a/1 a/2 b/1"),
        ("hyp.txt hyp.v2.txt", "hyp hyp.v2"),
        ("old/hyp.txt hyp.txt", "old/hyp hyp"),
        ("a.txt a.txt.gz", "txt txt.gz"),
        (".txt a.txt", ".txt a.txt"),
        ("runs/a/hyp.txt", "runs/a/hyp.txt"),
    ],
)
def test_names_are_the_part_of_the_path_that_differs(paths, names):
    assert names_of_paths(paths.split()) == names.split()


def test_natural_order():
    names = ["Base", "step02", "step2", "step10", "t0.25", "t0.5", "t1", "x" + "9" * 5000]
    assert all(natural_key(first) < natural_key(second) for first, second in pairwise(names))


def test_metrics_of_one_name_get_distinct_labels():
    metrics = [fb.BLEU(), fb.BLEU(max_order=2), fb.BLEU(), fb.ChrF(), fb.ChrF(beta=1)]
    assert metric_labels(metrics) == ["BLEU", "BLEU order:2", "BLEU #2", "chrF2", "chrF1"]
