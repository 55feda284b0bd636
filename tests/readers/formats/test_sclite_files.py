"""trn, STM and CTM, against sclite itself and against trying every alternative."""

import itertools
import json
import random
import re
import shutil
import subprocess

import pytest

import fastbleu as fb
from tests.support.files import save

pytestmark = pytest.mark.usefixtures("here")
needs_sclite = pytest.mark.skipif(not shutil.which("sctk"), reason="needs Debian's sctk")

WORDS = [f"w{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]


def sclite(reference, hypothesis):
    """Hits, substitutions, deletions and insertions, by sclite's id."""
    files = "-r", reference, reference[-3:], "-h", hypothesis, hypothesis[-3:]
    ids = ("-i", "rm") if reference.endswith("trn") else ()
    output = subprocess.check_output(["sctk", "sclite", *files, *ids, "-o", "pra", "stdout"])
    found = re.findall(r"(?s)id: \((.*?)\).*?#I\) (\d+) (\d+) (\d+) (\d+)", output.decode())
    return {name: tuple(map(int, counts)) for name, *counts in found}


def scored(reference, hypothesis, metric=None, **options):
    metrics = [metric or fb.WER()]
    return fb.score_files(hypothesis, reference, metrics, keep_sentences=True, **options)[0]


def counts(result):
    return result.hits, result.substitutions, result.deletions, result.insertions


def edits_and_length(row):
    return sum(row[1:]), sum(row[:3])


def rows_of(result):
    return [tuple(row) for row in result.statistics.tolist()]


def sentence(rng, words, depth=2):
    """Text with alternatives, and every wording of it."""
    parts, choices = [], []
    for _ in range(rng.randint(1, 2 + depth)):
        if depth and rng.random() < 0.35:
            inner = [sentence(rng, words, depth - 1) for _ in range(2)]
            if rng.random() < 0.5:
                inner[rng.randrange(2)] = "@", [""]
            parts.append("{ " + " / ".join(text for text, _ in inner) + " }")
            choices.append([one for _, wordings in inner for one in wordings])
        else:
            parts.append(rng.choice(words))
            choices.append(parts[-1:])
    return " ".join(parts), [" ".join(one) for one in itertools.product(*choices)]


def misheard(rng, text, words):
    heard = (rng.choice([word] * 5 + ["", "x", f"{word} y", *words[:1]]) for word in text.split())
    return " ".join(" ".join(heard).split()) or "x"


def transcripts(seed, words, count=300):
    rng = random.Random(seed)
    texts, wordings = zip(*(sentence(rng, words) for _ in range(count)), strict=True)
    heard = [misheard(rng, rng.choice(some), words) for some in wordings]
    save("ref.trn", [";; a comment (s_0)", *(f"{t} (S_{i})" for i, t in enumerate(texts))])
    save("hyp.trn", [f"{t} (s_{i})" for i, t in reversed(list(enumerate(heard)))] + [";; end"])
    return heard, list(wordings)


@pytest.mark.filterwarnings("ignore:.*empty")
@pytest.mark.parametrize("words", [WORDS[:2], WORDS])
def test_alternatives_need_the_fewest_edits_of_any_wording(words):
    heard, wordings = transcripts(1, words)
    expected = rows_of(fb.wer(heard, wordings, as_is=True))
    found = rows_of(scored("ref.trn", "hyp.trn"))
    assert [sum(row[1:]) for row in found] == [sum(row[1:]) for row in expected]
    for row, some in zip(found, wordings, strict=True):
        assert sum(row[:3]) in {len(one.split()) for one in some}


@needs_sclite
@pytest.mark.filterwarnings("ignore:.*empty")
def test_alternatives_are_picked_as_sclite_picks_them():
    transcripts(2, WORDS)
    expected = sclite("ref.trn", "hyp.trn")
    found = rows_of(scored("ref.trn", "hyp.trn"))
    assert list(map(edits_and_length, found)) == [
        edits_and_length(expected[f"s_{i}"]) for i in range(len(found))
    ]


@needs_sclite
@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    [
        ("a {um/uh/@} b", "a uh b"),
        ("a {noise} b { c }", "a noise b c"),
        ("a @ b and/or / c", "a b @ and/or / c"),
        ("z { a b / @ }", "z a"),
        ("z { @ / a b }", "z a"),
        ("{ a / a b c }", "a b"),
        ("{ a b c / a }", "a b"),
        ("z { um / @ }", "z er"),
        ("a } b (uh) me@home", "a } b me@home"),
    ],
)
def test_one_line_equals_sclite(reference, hypothesis):
    save("ref.trn", [f"{reference} (s_1)"])
    save("hyp.trn", [f"{hypothesis} (S_1)"])
    assert counts(scored("ref.trn", "hyp.trn")) == sclite("ref.trn", "hyp.trn")["s_1"]


def test_a_thousand_groups_in_one_reference():
    save("ref.trn", ["a { b / c d / @ } " * 1000 + "(s_1)"])
    save("hyp.trn", ["a c d a a b " * 333 + "a x (s_1)"])
    assert counts(scored("ref.trn", "hyp.trn")) == (1999, 0, 0, 1)
    save("hyp.trn", ["a " * 25_000 + "(s_1)"])
    with pytest.raises(fb.InputError, match="1,000 groups of alternatives is past the limit"):
        scored("ref.trn", "hyp.trn")


def test_alternatives_are_compared_after_cleaning_and_in_every_reference_file():
    save("ref.trn", ["Well, { UM / Uh, huh! } yes (s_1)", "no way (s_2)"])
    save("more.trn", ["no { sir / @ } (s_2)", "other words (s_1)"])
    save("hyp.trn", ["well uh huh yes (s_1)", "no (s_2)"])
    found = scored(["ref.trn", "more.trn"], "hyp.trn", fb.WER(clean="speech"))
    assert counts(found) == (5, 0, 0, 0)


@pytest.fixture
def hesitant(here):
    save("ref.trn", ["we { um / uh / @ } went home (s_1)", "it { is / was } late (s_2)"])
    save("hyp.trn", ["we uh went home (s_1)", "it was light (s_2)"])
    save("other.trn", ["we went home (s_1)", "it is late (s_2)"])


@pytest.mark.usefixtures("hesitant")
def test_every_view_of_wer_counts_what_was_picked(command):
    status, output, _ = command("explain", "ref.trn", "-i", "hyp.trn", "-m", "wer", "--id", "s_2")
    assert status == 0
    assert re.search(r"it +was +late", output)
    status, output, _ = command(
        "sweep", "ref.trn", "-i", "hyp.trn", "other.trn", "-m", "wer", "-f", "json"
    )
    assert status == 0
    assert "14.28" in output
    save("utt2spk", ["s_2 bob", "s_1 ann"])
    by_speaker = scored("ref.trn", "hyp.trn", groups="utt2spk").by()
    assert {name: counts(one) for name, one in by_speaker.items()} == {
        "ann": (4, 0, 0, 0),
        "bob": (2, 1, 0, 0),
    }


@pytest.mark.usefixtures("hesitant")
@pytest.mark.parametrize(
    "line",
    [
        *(f"ref.trn -i hyp.trn -m wer {name}" for name in ("bleu", "cer", "ter", "cider", "f1")),
        "ref.trn -i hyp.trn -m wer --wer-merge-compounds",
        "ref.trn -i hyp.trn --sentence-level",
        "sweep ref.trn -i hyp.trn other.trn -m chrf",
        "explain ref.trn -i hyp.trn --line 1",
        "explain ref.trn -i hyp.trn -m cer",
        "mbr -i hyp.trn other.trn --references ref.trn",
        "sweep ref.trn -i hyp.trn other.trn -m wer --report page.html",
        "filter ref.trn -i hyp.trn -m chrf --min 1 -o kept",
    ],
)
def test_whatever_cannot_choose_refuses(command, line):
    status, _, errors = command(*line.split())
    assert status == 1
    assert "cannot choose" in errors


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("ref.trn", "a { b / c (s_1)", "never closes"),
        ("ref.trn", "a { b / } (s_1)", "empty alternative"),
        ("hyp.trn", "a { b / c } (s_1)", "only a reference"),
        ("ref.stm", "f A 0 1 a", "not in the format stm"),
        ("ref.stm", "f A s 0,5 1,5 a", "not in the format stm"),
        ("ref.stm", "f A s 5 1 a", "before it starts"),
        ("hyp.ctm", "f A 0 nan a", "not in the format ctm"),
        ("hyp.ctm", "f A 0 1 new york", "not in the format ctm"),
        ("hyp.ctm", "f A * * <ALT_BEGIN>", "opens alternatives"),
    ],
)
def test_a_bad_line_is_named(name, line, cause):
    files = {"ref.trn": "a (s_1)", "hyp.trn": "a (s_1)"}
    if name not in files:
        files = {"ref.stm": "f A s 0 1 a", "hyp.ctm": "f A 0 1 a"}
    for path, text in (files | {name: line}).items():
        save(path, [";;", text])
    with pytest.raises(fb.InputError, match=f"{name}, line 2.*{cause}"):
        scored(*files)


def test_as_is_keeps_the_braces_of_a_trn_file():
    save("ref.trn", ["a { b / c } @ (s_1)"])
    assert scored("ref.trn", "ref.trn", fb.WER(as_is=True), table_format="trn").hits == 7


def recordings(seed):
    """Segments with gaps and overlaps, and words whose midpoints often lie on an end."""
    rng = random.Random(seed)
    stm, ctm = [";; LABEL"], [";; words"]
    for name in "call1 A", "call1 B", "call2 A":
        time = 0
        for _ in range(60):
            start = max(time + rng.choice([0, 0, 3, -1]), 0)
            words = rng.sample(WORDS, rng.randint(2, 5))
            time = start + 2 * len(words)
            text = rng.choice([" ".join(words)] * 6 + ["IGNORE_TIME_SEGMENT_IN_SCORING"])
            text += rng.choice(["", "", " { uh / @ }"])
            label = rng.choice(["", "<o,f0,male> "])
            speaker = f"s{len(stm)}x"
            stm.append(f"{name} {speaker} {start / 10} {time / 10} {label}{text}")
            for at, word in enumerate(words):
                lasts, confidence = rng.choice([1, 2, 4, 4, 9]) / 10, rng.choice(["", " 0.9"])
                ctm.append(f"{name.swapcase()} {(start + 2 * at) / 10} {lasts} {word}{confidence}")
    save("ref.stm", stm)
    save("hyp.ctm", ctm)


@needs_sclite
@pytest.mark.filterwarnings("ignore:.*empty")
@pytest.mark.parametrize("seed", range(3))
def test_stm_against_ctm_equals_sclite(seed):
    recordings(seed)
    found = scored("ref.stm", "hyp.ctm", group_by="speaker").by()
    assert {f"{name}-000": edits_and_length(counts(one)) for name, one in found.items()} == {
        name: edits_and_length(row) for name, row in sclite("ref.stm", "hyp.ctm").items()
    }


CTM = ["a 1 0.0 0.4 we", "a 1 0.5 0.4 went", "a 1 2.0 0.4 home", "b 1 0.0 0.4 yes"]
STM = ["a 1 Ann 0.0 1.0 we went", "a 1 bob 1.0 3.0 <o> back home", "b 1 ann 0.0 1.0 yes"]


@needs_sclite
def test_two_ctm_files_equal_sclite():
    save("ref.ctm", CTM)
    save("hyp.ctm", ["A 1 0.1 0.3 we", "A 1 2.0 0.4 hum", "b 1 0.0 0.4 yes", "b 1 1.0 0.4 sir"])
    expected = tuple(map(sum, zip(*sclite("ref.ctm", "hyp.ctm").values(), strict=True)))
    found = scored("ref.ctm", "hyp.ctm")
    assert (found.segments, counts(found)) == (2, expected)


def test_order_shards_and_names_without_a_suffix_change_nothing():
    save("ref.stm", STM[::-1])
    save("part1.ctm", CTM[:0:-1])
    save("part2.ctm", CTM[:1])
    assert counts(scored("ref.stm", "part*.ctm")) == (4, 0, 1, 0)
    save("stm", STM)
    save("ctm", CTM)
    with pytest.warns(fb.InputWarning, match="is read in the format"):
        assert counts(scored("stm", "ctm")) == (4, 0, 1, 0)
    save("ref.ctm", CTM)
    assert counts(scored("ref.ctm", "part*.ctm")) == (4, 0, 0, 0)


def test_speakers_and_ids_in_the_commands(command):
    save("ref.stm", STM)
    save("hyp.ctm", CTM)
    save("short.ctm", CTM[1:])
    files = "ref.stm", "-m", "wer", "-i", "hyp.ctm"
    output = command(*files, "--sentence-level", "-f", "jsonl", "--keep-column", "speaker")[1]
    rows = [json.loads(line) for line in output.splitlines()]
    assert [(row["id"], row["speaker"]) for row in rows] == [
        ("a:1:0-1", "Ann"),
        ("a:1:1-3", "bob"),
        ("b:1:0-1", "Ann"),
    ]
    save("utt2spk", ["b:1:0-1 Ann", "a:1:1-3 bob", "a:1:0-1 Ann"])
    sweep = "sweep", *files, "short.ctm", "-f", "csv"
    status, output, _ = command(*sweep, "--group-by", "speaker")
    assert status == 0
    assert re.search(r"Ann,2,2,short,33\.3", output)
    assert command(*sweep, "--groups", "utt2spk")[1] == output
    assert "its columns are recording" in command(*files, "--group-by", "gender")[2]


def test_channels_that_one_side_lacks():
    save("ref.stm", STM)
    save("hyp.ctm", CTM[:3])
    with pytest.warns(fb.InputWarning) as caught:
        assert counts(scored("ref.stm", "hyp.ctm")) == (3, 0, 2, 0)
    assert "no word in 1 channel, such as 'b:1'" in str(caught[0].message)
    with pytest.warns(fb.InputWarning, match="left out 1 of 3"):
        assert counts(scored("ref.stm", "hyp.ctm", missing="skip")) == (3, 0, 1, 0)
    save("hyp.ctm", [*CTM, "b A 0.0 0.4 yes"])
    with pytest.raises(fb.InputError, match=r"has the id 'b:a', which ref\.stm lacks"):
        scored("ref.stm", "hyp.ctm")
    save("hyp.ctm", [";; a failed run"])
    with pytest.raises(fb.InputError, match=r"hyp\.ctm is empty"):
        scored("ref.stm", "hyp.ctm")
