"""Odd but valid input is scored, under every metric and through every way in."""

import random

import pytest

import fastbleu as fb
from tests.support.every_metric import EVERY_METRIC

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

_PROSE = """the a we they it of to in on and was is not river train old new late home bridge city
walked said saw took morning water people night small under with"""
WORDS = _PROSE.split()


def words(rng, fewest=4, most=14):
    return " ".join(rng.choices(WORDS, k=rng.randint(fewest, most)))


def sentence(rng):
    return f"{words(rng).capitalize()}."


def some_of(items, fewest, most, between=" "):
    return lambda rng, _: between.join(rng.choices(items, k=rng.randint(fewest, most)))


def one_of(*templates):
    def write(rng, row):
        fields = {"n": row + 1, "a": rng.randint(0, 99), "b": rng.randint(1, 12)}
        return rng.choice(templates).format(w=words(rng, 1, 3), s=sentence(rng), **fields)

    return write


# What the references of a test set may be: a function from a generator and a row to a text.
TEST_SETS = {
    "prose": one_of("{s}"),
    "numbers": one_of("{a}", "-{a}", "{a}.{b}", "{b},000"),
    "spoken digits": some_of("0123456789", 3, 9),
    "round amounts": one_of("{b} 0 0", "{b} 0 0 0", "{b} 5 0 0 0"),
    "bits": some_of("01", 8, 8),
    "sums": one_of("{a} + {b} = {n}", "x = -{b}", r"\frac{{{a}}}{{{b}}}", "[{b}, {a}]"),
    "dates": one_of("20{b:02}-{b:02}-{n:02}", "{b}:{a:02} pm"),
    "news with dates": one_of("2024-{b:02}-{n:02} {s}"),
    "citations": one_of("{s} (20{a:02})", "{s} [{b}]"),
    "yes and no": some_of(["yes", "no"], 1, 1),
    "choices": one_of("A", "B", "(C)", "D. {w}"),
    "labels": some_of(["positive", "negative", "not_entailment", "LABEL_1"], 1, 1),
    "tags of words": some_of(["O"] * 8 + ["B-PER", "I-PER", "B-LOC"], 4, 14),
    "python": one_of("x[mask] = f({a})  # {w}", "def _pad(n={b}): ...", r'print("{w}\n")'),
    "cut code": one_of("if ( x ) {{ f ( g ( {a} ) ) ; }} }}", "( car ( cdr ( f {b} ) ) )"),
    "generics": one_of("List<T> x = new List<T>({a});", "Vec<u8> y[{b}];", "#include <map>"),
    "sql": one_of("SELECT name FROM t{b} WHERE age > {a};", "SELECT count(*) FROM t{b}"),
    "diffs": one_of("@@ -{b},3 +{a},4 @@ {w}", "+ {w}", "- {w}"),
    "html": one_of("<p>{s}</p>", "<li><b>{w}</b><br></li>", '<a href="/{a}">{w}</a> &amp; {w}'),
    "struck-out html": one_of(*["<p>{s}</p>"] * 5, "<p><s>{w}</s> {s}</p>"),
    "markdown": one_of("## {s}", "- **{w}**: {s}", "| {w} | {a} |", "[{w}](page{b}.md)"),
    "json": one_of('[{a}, "{w}"]', '"{w}"', "[{a}, {b}]"),
    "numbered lines": one_of("{n}. {s}"),
    "numbered in brackets": one_of("({n}) {s}"),
    "steps": one_of("Step {n}: {s}"),
    "speakers": one_of("SPEAKER{b}: {s}", "A: {s}"),
    "posts": one_of("@user{a} {w} #tag{b}", "{w} 😂😂😂", "{w} ha ha ha", "{w} ! ! !", "{w} <3"),
    "one answer": one_of("I do not know."),
    "chinese": some_of("今天气很好我们去公园的了是", 4, 20, ""),
    "russian": some_of(["кот", "спит", "дома", "весь", "день", "её"], 3, 9),
}


def some_right(rng, references, write):
    return [text if rng.random() < 0.5 else write(rng, row) for row, text in enumerate(references)]


def looping(rng, references, write):
    """It starts well, and then repeats a word up to its longest output."""
    starts = (text.split()[: rng.randint(1, 4)] for text in references)
    return [" ".join((start + start[-1:] * 30)[:30]) for start in starts]


# What a system may write for them.
SYSTEMS = {
    "perfect": lambda rng, references, write: references,
    "half right": some_right,
    "guessing": lambda rng, references, write: [write(rng, n) for n in range(len(references))],
    "constant": lambda rng, references, write: references[:1] * len(references),
    "looping": looping,
    "one word": lambda rng, references, write: ["the " * 20] * len(references),
    "untrained": lambda rng, references, write: [
        "".join(rng.choices([*WORDS, " ", " ", "ing", "Z", "(", ",", "é", "中", "7"], k=20))
        for _ in references
    ],
    "often silent": lambda rng, references, write: [
        text * (rng.random() < 0.4) for text in references
    ],
}


def as_ids(*sides):
    """Numbered from 0 in order of appearance, as a home-made vocabulary has them."""
    ids = {}
    return [
        [[ids.setdefault(w, len(ids)) for w in text.split()] for text in side] for side in sides
    ]


def corpora(test_set, rows, seed=0):
    rng, write = random.Random(f"{test_set} {rows} {seed}"), TEST_SETS[test_set]
    references = [write(rng, row) for row in range(rows)]
    return {name: (system(rng, references, write), references) for name, system in SYSTEMS.items()}


@pytest.mark.parametrize("test_set", TEST_SETS)
def test_strings_under_every_metric(test_set):
    for rows in 1, 3, 40:
        for system, (hypotheses, references) in corpora(test_set, rows).items():
            # CIDEr is rightly refused where no n-gram is rarer than another.
            names = [name for name in EVERY_METRIC if name != "cider" or len(set(references)) > 1]
            if test_set == "choices" and rows == 40 and system in ("one word", "often silent"):
                for name in "em", "f1":  # these would count "the", or nothing, as the option A
                    names.remove(name)
                    with pytest.raises(fb.InputError, match="equal to 'A'"):
                        fb.score(hypotheses, references, [EVERY_METRIC[name]])
            results = fb.score(hypotheses, references, map(EVERY_METRIC.get, names), workers=1)
            if system == "perfect":
                assert results[names.index("wer")].score == 0


@pytest.mark.parametrize("test_set", TEST_SETS)
def test_ids_files_and_batches_give_the_score_of_the_strings(test_set, write_lines):
    metric = fb.WER(tokenize="none")
    for hypotheses, references in corpora(test_set, 40).values():
        files = write_lines("hyp.txt", hypotheses), write_lines("ref.txt", references)
        batches = fb.Accumulator(metric)
        for start in range(0, 40, 8):
            batches.update(hypotheses[start : start + 8], references[start : start + 8])
        results = (
            *fb.score(hypotheses, references, [metric]),
            *fb.score(*as_ids(hypotheses, references), [metric]),
            *fb.score_files(*files, [metric]),
            batches.result(),
        )
        assert len({result.score for result in results}) == 1
