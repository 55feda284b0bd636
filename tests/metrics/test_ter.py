import random
import tracemalloc

import numpy as np
import pytest
import sacrebleu

import fastbleu as fb
from fastbleu import parallel
from fastbleu.limits import MAX_TER_WORDS
from fastbleu.metrics import ter
from tests.support import generated, ter_twin, wmt22


def as_text(rows):
    return [" ".join(map(str, row)) for row in rows]


def edits_of(hypotheses, references):
    return fb.ter(as_text(hypotheses), as_text(references)).statistics[:, 0].tolist()


def drawn(rng, vocabulary, *lengths):
    return [rng.choices(range(vocabulary), k=rng.randint(*span)) for span in lengths]


def near_the_bands_edge(rng):
    """Other words, with a few short runs in common some 25 words off the diagonal."""
    ours, theirs = list(range(rng.randint(30, 60))), list(range(100, rng.randint(140, 170)))
    for _ in range(4):
        start, size = rng.randrange(len(ours)), rng.randint(1, 3)
        at = start * len(theirs) // len(ours) + rng.choice([-1, 1]) * rng.randint(22, 28)
        if at >= 0:
            theirs[at : at + size] = ours[start : start + size]
    return ours, theirs


def far_moves(rng):
    """A run of about the longest size that may move, about as far away as it may be."""
    words = list(range(rng.randint(66, 80)))
    pair = [words, ter_twin.moved(words, rng.choice([1, 2, 2, 11]), 2, rng.randint(50, 66))]
    return rng.sample(pair, 2)


SHAPES = {
    "short": (300, lambda rng: drawn(rng, rng.choice([1, 2, 3, 6]), (0, 9), (0, 9))),
    "tiny vocabulary": (8, lambda rng: drawn(rng, 2, (20, 30), (20, 30))),
    "band's edge": (20, near_the_bands_edge),
    "far moves": (8, far_moves),
    "long hypothesis": (
        9,
        lambda rng: drawn(rng, 60, (60, 120), (20, 40))[:: rng.choice([1, -1])],
    ),
    "steep band": (80, lambda rng: drawn(rng, 30, (2, 6), (60, 150))),
    "wide band": (60, lambda rng: drawn(rng, rng.choice([15, 80]), (1, 4), (190, 400))),
}


def pairs_shaped(shape, count):
    rng = random.Random(shape)
    return [SHAPES[shape][1](rng) for _ in range(count)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_edits_equal_the_plain_twins(shape):
    pairs = pairs_shaped(shape, SHAPES[shape][0])
    assert edits_of(*zip(*pairs, strict=True)) == [ter_twin.edits(*pair) for pair in pairs]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_edits_equal_sacrebleus(shape):
    hypotheses, references = zip(*pairs_shaped(shape, SHAPES[shape][0] // 3), strict=True)
    assert edits_of(hypotheses, references) == [
        sacrebleu.sentence_ter(hypothesis, [reference]).num_edits
        for hypothesis, reference in zip(as_text(hypotheses), as_text(references), strict=True)
    ]


def test_the_distance_of_paths_along_the_bands_edges(monkeypatch):
    monkeypatch.setattr(ter, "_BUDGET", 0)  # no moves
    rng, pairs = random.Random(0), []
    for _ in range(200):
        shared, before, after = drawn(rng, rng.choice([4, 50]), (1, 60), (20, 45), (0, 90))
        pair = [[word + 100 for word in before] + shared, shared + [word + 200 for word in after]]
        pairs.append(rng.sample(pair, 2))
    expected = [ter_twin.table_of(*pair)[-1][-1] for pair in pairs]
    assert edits_of(*zip(*pairs, strict=True)) == expected


@pytest.mark.parametrize(
    ("hypothesis", "reference", "edits"),
    [
        pytest.param([*range(10, 20), *range(10)], range(20), 1, id="ten words move at once"),
        pytest.param([*range(11, 22), *range(11)], range(22), 2, id="eleven do not"),
        pytest.param([50, *range(50)], range(51), 1, id="a word moves on by fifty"),
        pytest.param([51, *range(51)], range(52), 2, id="but no further"),
        pytest.param(range(51), [50, *range(50)], 1, id="a word moves back by fifty"),
        pytest.param(range(52), [51, *range(51)], 2, id="but no further back"),
        pytest.param(range(60, 120), range(120), 96, id="the band hides a distance of 60"),
        pytest.param("a" * 8 + "b" * 8, "b" * 8 + "a" * 8, 16, id="the budget hides one move"),
    ],
)
def test_the_searchs_limits_are_sacrebleus(hypothesis, reference, edits):
    assert edits_of([hypothesis], [reference]) == [edits]


def test_the_round_that_reaches_the_budget_is_thrown_away(monkeypatch):
    ours, theirs = list("defabc"), list("abcdef")
    moves = len(list(ter_twin.moves_of(ours, theirs, ter_twin.table_of(ours, theirs))))
    for budget, edits in [(moves, 6), (moves + 1, 1)]:
        monkeypatch.setattr(ter, "_BUDGET", budget)
        assert edits_of([ours], [theirs]) == [edits]


@wmt22.needed
@pytest.mark.parametrize(
    ("pair", "options"),
    [
        ("de-en", {}),
        ("en-ru", {"normalized": True, "no_punct": True}),
        ("en-zh", {"normalized": True, "asian_support": True}),
    ],
)
def test_real_paragraphs(pair, options):
    files = wmt22.system_files(pair)[0], wmt22.reference_files(pair)[0]
    ours, theirs = (
        [" ".join(wmt22.lines(file)[at : at + 3]) for at in range(0, 9, 3)] for file in files
    )
    assert fb.ter(ours, theirs, **options).sentence_scores.tolist() == [
        sacrebleu.sentence_ter(hypothesis, [reference], **options).score
        for hypothesis, reference in zip(ours, theirs, strict=True)
    ]


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_the_fewest_edits_over_the_mean_length_of_any_number_of_references(small_chunks):
    rng = random.Random(0)
    groups = [as_text(drawn(rng, 5, *[(1, 6)] * count)) for count in range(1, 41)]
    hypotheses = as_text(drawn(rng, 5, *[(0, 6)] * len(groups)))
    result = fb.ter(hypotheses, groups)
    peers = list(map(sacrebleu.sentence_ter, hypotheses, groups))
    scores = [peer.score for peer in peers]
    assert result.sentence_scores[:24].tolist() == scores[:24]
    assert result.sentence_scores == pytest.approx(scores, rel=1e-10)
    assert result.edits == sum(peer.num_edits for peer in peers)
    assert result.reference_length == pytest.approx(sum(peer.ref_length for peer in peers), 1e-11)
    assert result.score == pytest.approx(100 * result.edits / result.reference_length)


def test_the_sums_of_a_billion_segments_fit():
    result = fb.ter(["a"], [["a b"] + ["a b c"] * 23])
    sums = [count * 10**9 for count in result.sums.tolist()]
    assert fb.TER().from_statistics(np.array(sums, np.int64)).score == pytest.approx(result.score)


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_empty_references():
    result = fb.ter(["a b c", "", "", "a b"], ["", "", "x y", "a b"])
    assert result.sentence_scores.tolist() == [100, 0, 100, 0]
    assert result.score == 125


def test_references_are_tokenized_twice_in_every_kind_of_job():
    text, metric = "It is John's.", fb.TER(normalized=True)
    assert sacrebleu.sentence_ter(text, [text], normalized=True).score == 40
    assert fb.ter([text], [text], normalized=True).score == 40
    assert metric.sentence_score(text, text) == 40
    assert fb.pairwise([text], [text], metric).tolist() == [[40]]


def test_token_lists_and_padded_ids_are_compared_as_they_are():
    hypotheses, references = zip(*pairs_shaped("steep band", 20), strict=True)
    expected = edits_of(hypotheses, references)

    def padded(rows):
        return fb.padded(np.array([row + [99] * (150 - len(row)) for row in rows]), pad_id=99)

    def words(rows):
        return [list(map(str, row)) for row in rows]

    for form in (list, words, padded):
        assert fb.ter(form(hypotheses), form(references)).statistics[:, 0].tolist() == expected
    cased = fb.ter([["The", "cat"]], [["the", "cat"]])
    assert (cased.score, cased.fields["case"]) == (50, "mixed")


@pytest.mark.parametrize("option", ["normalized", "no_punct", "asian_support", "normalize"])
def test_options_for_text_are_refused_with_tokens(option):
    options = {option: "NFC" if option == "normalize" else True}
    with pytest.raises(fb.InputError, match=f"pass strings, or leave out {option}="):
        fb.ter([["a", "b"]], [["a", "c"]], **options)
    assert fb.ter([["a", "b"]], [["a", "c"]]).score == 50


def test_mbr_picks_the_lowest():
    pool = ["a b c d", "a b c x", "x b c d", "p q r s"]
    assert fb.mbr([pool], fb.TER()).indices.tolist() == [0]


def test_a_sweep_ranks_the_lowest_first():
    references = generated.sentences(20)
    systems = {f"rate {rate}": generated.edited(references, rate) for rate in (0.6, 0.1, 0.3)}
    assert list(fb.sweep(systems, references, [fb.TER()])) == ["rate 0.1", "rate 0.3", "rate 0.6"]


def test_normalize_true_points_to_normalized():
    with pytest.raises(fb.InputError, match="use normalized=True"):
        fb.TER(normalize=True)
    assert fb.ter(["The cat."], ["the cat ."], normalized=True).score == 0
    assert fb.ter(["cafe\u0301"], ["café"], normalize="NFC").score == 0


@pytest.mark.parametrize("option", ["case_sensitive", "normalized", "no_punct", "asian_support"])
def test_a_switch_must_be_true_or_false(option):
    with pytest.raises(fb.InputError, match=option):
        fb.TER(**{option: "no"})


def test_asian_support_alone_warns():
    with pytest.warns(fb.InputWarning, match="add normalized=True .* or no_punct=True"):
        assert fb.ter(["a b。"], ["a b"], asian_support=True).score == 50
    assert fb.ter(["a b。"], ["a b"], asian_support=True, no_punct=True).score == 0


def test_the_longest_segment_takes_linear_memory_and_a_longer_one_is_refused():
    words = np.arange(MAX_TER_WORDS)
    changed = words.copy()
    changed[-4:] = np.roll(words[-4:], 1)
    ours, theirs = (fb.padded(row[None], pad_id=MAX_TER_WORDS) for row in (changed, words))
    fb.ter(ours, theirs)  # loads the kernels before memory is traced
    tracemalloc.start()
    edits, peak = fb.ter(ours, theirs).edits, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert edits == 1
    assert peak < 200 * MAX_TER_WORDS
    with pytest.raises(fb.InputError, match=r"segment 2: .*100,001 words.*shorter segments"):
        fb.ter(["a", "a"], [["a", "b"], ["a", "a " * (MAX_TER_WORDS + 1)]])


@pytest.mark.parametrize(
    ("ours", "theirs"), [("a b c ", "c b a "), ("a a x ", "a a a ")], ids=["moves", "matches alone"]
)
def test_a_segment_can_be_abandoned_between_long_references(monkeypatch, ours, theirs):
    calls = []

    def stop_at_the_second_call():
        calls.append(None)
        if len(calls) == 2:
            raise parallel.AbandonedError

    monkeypatch.setattr(ter, "stop_if_abandoned", stop_at_the_second_call)
    with pytest.raises(parallel.AbandonedError):
        fb.ter([ours * 20_000], [[theirs * 20_000] * 3])
