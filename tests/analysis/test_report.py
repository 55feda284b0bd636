"""The report's numbers against plain twins, and what its page holds."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

import fastbleu as fb
from fastbleu.analysis import report as report_module
from fastbleu.metrics.catalogue import TEXT_METRICS
from fastbleu.reports.page import content, quotes, rendering
from tests.support.generated import edited, sentences

pytest.importorskip("jinja2")
pytest.importorskip("matplotlib")
pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

REFERENCES = sentences(40)
SYSTEMS = {"base": edited(REFERENCES, 0.4, 1), "new": edited(REFERENCES, 0.1, 2)}
SEVERAL = [
    [text, other][: 1 + at % 2]
    for at, (text, other) in enumerate(zip(REFERENCES, edited(REFERENCES, 0.3, 3), strict=True))
]
SPLIT = fb.BLEU(tokenize="none")


def section_of(report):
    return next(report._sections({}))


def ngrams_in(text, orders=range(1, 5)):
    words = text.split()
    return Counter(" ".join(words[at : at + n]) for n in orders for at in range(len(words) - n + 1))


def clipped(hypotheses, references):
    total = Counter()
    for hypothesis, own in zip(hypotheses, references, strict=True):
        allowed = Counter()
        for reference in own:
            allowed |= ngrams_in(reference)
        total += ngrams_in(hypothesis) & allowed
    return total


def marked(quote):
    return "".join(f"[{mark}:{text}]" if mark else text for text, mark in quote)


def test_ngrams_have_the_clipped_matches_that_bleu_counts():
    records = fb.report(SYSTEMS, SEVERAL, SPLIT).ngrams("base", "new")
    old, new = (clipped(own, SEVERAL) for own in SYSTEMS.values())
    assert sorted(records, key=lambda record: record["ngram"]) == [
        {"ngram": text, "first": old[text], "second": new[text]} for text in sorted(old | new)
    ]
    gains = [record["second"] - record["first"] for record in records]
    assert gains == sorted(gains, reverse=True)
    assert sum(new.values()) == sum(fb.score(SYSTEMS["new"], SEVERAL, [SPLIT])[0].matches)


def test_the_listed_ngrams_change_most_and_each_example_shows_that_change():
    systems = {"old": edited(REFERENCES, 0.3, 1), "new": edited(REFERENCES, 0.3, 2)}
    section = section_of(fb.report(systems, SEVERAL, SPLIT, "old"))
    old, new = (clipped(own, SEVERAL) for own in systems.values())
    for listed, ahead, more, fewer in (section.gained, 1, new, old), (section.lost, 0, old, new):
        words = [gain for text, gain in (more - fewer).most_common() if " " not in text]
        assert [abs(one.after - one.before) for one in listed if one.is_word] == words[:6] != []
        for ngram in listed:
            assert (ngram.before, ngram.after) == (old[ngram.text], new[ngram.text])
            assert ngram.examples
            for example in ngram.examples:
                rows = slice(example.line - 1, example.line)
                counts = [clipped(own[rows], SEVERAL[rows])[ngram.text] for own in systems.values()]
                assert counts[ahead] > counts[1 - ahead]
                assert f"[ngram:{ngram.text}" in marked(example.outputs[ahead])


def test_word_f_by_frequency_and_scores_by_length_and_group():
    groups = ["a", "b"] * 20
    section = section_of(fb.report(SYSTEMS, REFERENCES, SPLIT, groups=groups))
    frequencies = Counter(" ".join(REFERENCES).split())
    assert sum(bucket.size for bucket in section.by_frequency) == frequencies.total()

    def is_in(bucket, value):
        ends = list(map(int, re.findall(r"\d+", bucket.label)))
        return ends[0] <= value <= ends[-1]

    for at, outputs in enumerate(SYSTEMS.values()):
        hits = clipped(outputs, [[text] for text in REFERENCES])
        said = Counter(" ".join(outputs).split())
        for bucket in section.by_frequency:
            words = [word for word, count in frequencies.items() if is_in(bucket, count)]
            matched, ours, theirs = (sum(x[w] for w in words) for x in (hits, said, frequencies))
            assert bucket.scores[at] == pytest.approx(200 * matched / (ours + theirs))
        result = fb.score(outputs, REFERENCES, [SPLIT])[0]
        for bucket in section.by_length:
            part = result.by([is_in(bucket, len(text.split())) for text in REFERENCES])[True]
            assert (bucket.size, bucket.scores[at]) == (part.segments, part.score)
        expected = {label: part.score for label, part in result.by(groups).items()}
        assert {bucket.label: bucket.scores[at] for bucket in section.by_group} == expected
    assert sum(bucket.size for bucket in section.by_length) == len(REFERENCES)


@pytest.mark.parametrize("metric", [SPLIT, fb.WER()], ids=["BLEU", "WER"])
def test_the_segments_shown_move_the_corpus_score_most(metric):
    old, new = edited(REFERENCES, 0.3, 1), edited(REFERENCES, 0.3, 2)
    section = section_of(fb.report({"old": old, "new": new}, REFERENCES, metric, "old"))

    def merit(outputs):
        return fb.score(outputs, REFERENCES, [metric])[0].merit

    gains = [merit([*old[:at], new[at], *old[at + 1 :]]) - merit(old) for at in range(len(old))]
    assert [gains[one.line - 1] for one in section.better] == pytest.approx(sorted(gains)[:-6:-1])
    for one, gain in zip(section.worse, sorted(gains)[:5], strict=True):
        assert (gains[one.line - 1], abs(one.effect)) == pytest.approx((gain, -gain))


@pytest.mark.parametrize(
    ("metric", "reference", "old", "new", "expected"),
    [
        (
            fb.BLEU(),
            "The cat sat.",
            "The dog sat!",
            "The cat sat.",
            ["The [miss:dog] sat[miss:!]", "The [hit:cat] sat[hit:.]"],
        ),
        (fb.ROUGE(), "a b c", "A, x; C", "a b c", ["A, [miss:x]; C", "a [hit:b] c"]),
        (
            fb.ChrF(),
            "今天天气好",
            "今天天气差",
            "今天天气好",
            ["今天天气[miss:差]", "今天天气[hit:好]"],
        ),
        (
            fb.ROUGE(stem=True),
            "cats ran",
            "dogs ran",
            "cats ran",
            ["[miss:dog] ran", "[hit:cat] ran"],
        ),
        (fb.WER(extract=r"= (.*)"), "4", "2 + 2 = 5", "2 + 2 = 4", ["[miss:5]", "[hit:4]"]),
    ],
)
def test_differences_are_marked_in_the_text_as_it_is_scored(metric, reference, old, new, expected):
    (example,) = section_of(fb.report({"old": [old], "new": [new]}, [reference], metric)).better
    assert list(map(marked, example.outputs)) == expected


def test_a_long_segment_is_quoted_where_it_differs():
    words = [f"w{at}" for at in range(20_000)]
    reference, old = " ".join(words), " ".join(words).replace(" w15000 ", " wrong ")
    section = section_of(fb.report({"old": [old], "new": [reference]}, [reference]))
    for example in section.better[0], section.gained[0].examples[0]:
        shown = marked(example.outputs[1])
        assert ":w15000]" in shown
        assert "wrong" in marked(example.outputs[0])
        assert len(shown) < 2 * quotes.CHARACTERS_COMPARED


def test_copies_and_empty_outputs_are_counted():
    sources = ["Guten Tag", "Berlin", "Danke", ""]
    systems = {
        "old": ["good day", "Berlin", "thanks", "x"],
        "new": ["guten  Tag", "Berlin", "", ""],
    }
    page = fb.report(
        systems, ["good day", "Berlin", "thanks", "x"], baseline="old", sources=sources
    ).html
    assert "<dt>Copies of the source</dt><dd>1 <small>baseline 0" in page
    assert "<dt>Empty outputs</dt><dd>2 <small>baseline 0" in page
    assert "<dt>Length ratio</dt><dd>0.600 <small>baseline 1.000" in page
    assert "Guten Tag" in page.partition("Outputs that copy the source")[2]


def test_an_error_rate_brings_its_commonest_errors():
    systems = {"old": ["a x c", "a b", "a b c"], "new": ["a x c", "a x c", "y a b"]}
    errors = section_of(fb.report(systems, ["a b c"] * 3, [fb.BLEU(), fb.WER()], "old")).errors
    assert {
        kind: [(tuple(words), counts) for words, counts in rows]
        for kind, rows in errors.by_kind.items()
    } == {
        "Substituted": [(("b", "x"), [1, 2])],
        "Deleted": [(("c",), [1, 1])],
        "Inserted": [(("y",), [0, 1])],
    }
    assert section_of(fb.report(systems, ["a b c"] * 3)).errors is None


def test_the_opening_sentence_has_the_numbers_of_the_sweep():
    close = edited(REFERENCES, 0.1, 5)
    systems, metrics = SYSTEMS | {"close": close}, [fb.WER(), fb.ChrF()]
    first, second, last = fb.sweep(systems, REFERENCES, metrics).records()
    p_value = fb.sweep(systems, REFERENCES, metrics, baseline=second["system"]).records()[0][
        "WER p"
    ]
    assert p_value > 0.05
    assert repr(fb.report(systems, REFERENCES, metrics)).startswith(
        f"{first['system']} comes first with {first['WER']:.2f} WER, "
        f"{second['WER'] - first['WER']:.2f} ahead of {second['system']}, "
        f"but that lead is not significant (p = {p_value:.4f}). "
        f"{first['system']} is {last['WER'] - first['WER']:.2f} ahead of the baseline, base, "
        "and that lead is significant (p < 0.0001)."
    )


@pytest.mark.parametrize(
    ("systems", "rows", "pattern"),
    [
        (SYSTEMS, 40, r"new wins with .* ahead of base, and that lead is significant \(p < .*"),
        (SYSTEMS, 1, r"new comes first .* one segment is too few for a test of significance\."),
        ({"a": REFERENCES, "b": REFERENCES}, 40, r"a and b tie at 100\.00 BLEU\."),
        ({"a": REFERENCES}, 40, r"a scores 100\.00 BLEU\. .* interval is 100\.00 to 100\.00\."),
        ({"a": [""] * 40}, 1, r"a scores 0\.00 BLEU\."),
    ],
)
def test_every_outcome_has_its_sentence_and_a_page(systems, rows, pattern):
    report = fb.report({name: own[:rows] for name, own in systems.items()}, REFERENCES[:rows])
    assert re.fullmatch(pattern, repr(report))
    assert repr(report)[:12] in report.html.partition("<h1>")[2]


def test_a_metric_that_disagrees_is_named():
    comet = fb.Scores("COMET", {"base": [0.9] * 40, "new": [0.8] * 40})
    assert repr(fb.report(SYSTEMS, REFERENCES, [fb.BLEU(), comet])).endswith(
        "By COMET, base is first."
    )
    assert "base wins with 0.9000 COMET" in fb.report(SYSTEMS, REFERENCES, comet).html


@pytest.mark.parametrize("kind", TEXT_METRICS)
def test_every_text_metric_has_a_section(kind):
    metric = kind(synonyms=False) if kind.__name__ == "METEOR" else kind()
    section = section_of(
        fb.report({"base": SYSTEMS["base"], "new": REFERENCES}, REFERENCES, metric)
    )
    assert section.gained
    assert section.by_frequency[0].scores[1] == 100
    assert any(":" in marked(one.outputs[0]) + marked(one.outputs[1]) for one in section.better)


def test_the_page_keeps_under_its_size_by_showing_less(monkeypatch):
    systems = SYSTEMS | {"third": edited(REFERENCES, 0.2, 4)}
    size = len(fb.report(systems, REFERENCES).html.encode())
    for limit, sections in (size, 2), (size // 2, 1):
        monkeypatch.setattr(rendering, "MAX_PAGE_BYTES", limit)
        page = fb.report(systems, REFERENCES).html
        assert len(page.encode()) < limit
        assert page.count('class="section"') == page.count('<a href="#') == sections
    assert "Only the best 1 " in page


def test_past_its_limits_the_page_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(content, "MOST_ROWS", 4)
    monkeypatch.setattr(content, "MOST_SECTIONS", 1)
    systems = {f"step{step}": edited(REFERENCES, 0.7 - step / 10, step) for step in range(7)}
    page = fb.report(systems, REFERENCES, groups=range(40)).html
    assert "Only the best 5 systems" in page
    assert "largest 12 of 40 groups" in page
    assert ">step</text>" in page  # checkpoints are drawn as a curve


def test_a_page_is_the_same_each_time_whatever_the_style_of_plots(tmp_path):
    import matplotlib

    fb.report(SYSTEMS, REFERENCES).save(tmp_path / "report.html")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        page = fb.report(SYSTEMS, REFERENCES).html
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page
    assert len(list(map(ElementTree.fromstring, re.findall("<svg.*?</svg>", page)))) == 3
    assert Counter(re.findall(r' id="(.*?)"', page)).most_common(1)[0][1] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sources": ["a"]}, "1 source text for 40 segments"),
        ({"sources": "source.txt"}, "sources must be a list"),
        ({"sources": [None] * 40}, "a string for each segment"),
        ({"baseline": "old"}, "'old' is not among the 2 systems"),
        ({"systems": {"a": [["x", "y"]]}, "references": [["x", "y"]]}, "needs strings"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(fb.InputError, match=message):
        fb.report(**{"systems": SYSTEMS, "references": REFERENCES} | change)


def test_too_much_text_and_an_unknown_system_are_refused(monkeypatch):
    with pytest.raises(fb.InputError, match="'old' is not among"):
        fb.report(SYSTEMS, REFERENCES).ngrams("old", "new")
    monkeypatch.setattr(report_module, "MAX_REPORTED_SIZE", 100)
    with pytest.raises(fb.InputError, match="past the limit of 100 for a report"):
        fb.report(SYSTEMS, REFERENCES)


@pytest.mark.parametrize("names", [["best", "worst", "middle"], ["middle", "best", "worst"]])
def test_the_winner_is_explained_wherever_it_is_named(names):
    references = ["a b c d e f"] * 2
    outputs = {"best": "a b c d e f", "middle": "a b c d x y", "worst": "a b w x y z"}
    systems = {name: [outputs[name]] * 2 for name in names}
    by_default = fb.report(systems, references).html
    assert by_default == fb.report(systems, references, baseline="middle").html
