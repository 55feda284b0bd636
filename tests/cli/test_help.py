"""`--help` begins with the common flags, and lists none that its command ignores."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from fastbleu import cli
from fastbleu.metrics.catalogue import BY_NAME, TEXT_METRICS
from fastbleu.metrics.flags import TEXT_FLAGS, WORD_FLAGS

LINES = {
    "": "{ref} -i {hyp} -sl",
    "sweep": "sweep {ref} -i {hyp}",
    "explain": "explain {ref} -i {hyp} -n 1",
    "mbr": "mbr -i {hyp} copy/{hyp} -r {ref} -m bleu -f json",
    "filter": "filter {ref} -i {hyp} -m bleu --min 99 -o out",
    "self-bleu": "self-bleu {hyp}",
    "perplexity": "perplexity {hyp} --model lm.arpa -sl",
    "train-lm": "train-lm {hyp} --discount-fallback -o out/lm.arpa",
    "compile": None,
}

# Each hypothesis is the reference, if only the flag that is tried on it takes effect.
TEXT = "we saw the café today"
FILES = {
    "plain": f"{TEXT}\n{TEXT}\n",
    "upper": f"{TEXT.upper()}\n{TEXT}\n",
    "tagged": f"{TEXT} <b>\n{TEXT}\n",
    "ids": "".join(f"utt_{line:03} {TEXT}\n" for line in range(9)),
    "wide": f"\uff57e saw the café today\n{TEXT}\n",
    "pieces": f"we saw the caf@@ é today\n{TEXT}\n",
    "spaced": f"we saw the c a f é today\n{TEXT}\n",
    "tabbed": f"x\t{TEXT}\nx\t{TEXT}\n",
    "quotes": f"“{TEXT}”\n“{TEXT}”\n",
    "apart": f"“ {TEXT} ”\n“{TEXT}”\n",
    "blank": f"\t{TEXT} and so on and so forth and so on\n" * 2,
    "t.csv": f"n,h\n7,{TEXT}\n8,a b c d\n",
    "swapped.csv": f"n,h\n8,a b c d\n7,{TEXT}\n",
    "bare.csv": f"7,{TEXT}\n8,{TEXT}\n",
    "quoted.tsv": f'h\n"{TEXT}"\n{TEXT}\n',
    "null.jsonl": f'{{"h": null}}\n{{"h": "{TEXT}"}}\n',
}
COLUMNS = "--hyp-column h --ref-column h"

# For each flag that commands share: its value, the two files, and the flags that it needs.
TRIALS = {
    "--clean": ("tags", "tagged", "plain", ""),
    "--extract": ("we.*today", "tagged", "plain", ""),
    "--as-is": ("", "ids", "ids", ""),
    "--normalize": ("NFKC", "wide", "plain", ""),
    "--language-pair": ("en-zh", "apart", "quotes", ""),
    "--tokenize": ("char", "spaced", "plain", ""),
    "--lowercase": ("", "upper", "plain", ""),
    "--encoding": ("latin-1", "latin", "latin", ""),
    "--hyp-encoding": ("latin-1", "latin", "plain", ""),
    "--ref-encoding": ("latin-1", "plain", "latin", ""),
    "--table-format": ("lines", "bare.csv", "plain", ""),
    "--hyp-format": ("lines", "bare.csv", "plain", ""),
    "--ref-format": ("lines", "plain", "bare.csv", ""),
    "--hyp-column": ("h", "t.csv", "plain", ""),
    "--ref-column": ("h", "plain", "t.csv", ""),
    "--num-refs": ("2", "plain", "tabbed", ""),
    "--blank-ref": ("empty", "plain", "blank", "--num-refs 2"),
    "--id-column": ("n", "swapped.csv", "t.csv", COLUMNS),
    "--missing": ("empty", "null.jsonl", "plain", "--hyp-column h"),
    "--remove-bpe": ("", "pieces", "plain", ""),
    "--no-header": ("", "bare.csv", "plain", "--hyp-column 2"),
    "--quoting": ("csv", "quoted.tsv", "plain", "--hyp-column h"),
}


@pytest.fixture
def help_of(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    return lambda name: command(*name.split(), "--help")[1]


def flags_in(text):
    heads = re.findall(r"^  (-\S.*?)(?:  |$)", text, re.M)
    return [flag for head in heads for flag in re.findall(r"--[\w-]+", head)]


def sections_in(text):
    return dict(re.findall(r"^(\S[^\n]*):\n((?:  .*\n)+)", text, re.M))


@pytest.mark.parametrize("name", [name for name, line in LINES.items() if line])
def test_the_common_flags_are_on_the_first_screen(help_of, name):
    text = help_of(name)
    common = flags_in(sections_in(text)["common options"])
    assert flags_in(text)[: len(common)] == common
    assert {"--input", "--output", "--hyp-column"} <= set(common)
    assert text[: text.index(f"{common[-1]}", text.index("common options"))].count("\n") < 50
    assert max(Counter(flags_in(text)).values()) == 1


def test_the_manual_names_every_flag_and_metric_of_the_main_command(help_of):
    manual = (Path(__file__).parents[2] / "docs/command-line.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w+-]+)[` ]", manual)) | {f"rouge{n}" for n in range(1, 10)}
    assert {*flags_in(help_of("")), *BY_NAME} - named == set()


def test_a_command_lists_the_flags_of_only_those_metrics_that_it_takes(help_of):
    assert set(LINES) == {"", *cli.COMMANDS}
    shared = {flag.spellings[-1] for flag in (*TEXT_FLAGS, *WORD_FLAGS)}

    def own(kinds):
        return {flag.spellings[-1] for kind in kinds for flag in kind.flags} - shared

    for name in set(LINES) - {"perplexity"}:  # whose smoothing has the names of BLEU's
        text = help_of(name)
        offered = re.search(r"one or more of (.*?) \(default", " ".join(text.split()))
        names = offered[1].split(", ") if offered else ["bleu"] * (name == "self-bleu")
        kinds = [BY_NAME[one] for one in names if one in BY_NAME]
        assert set(flags_in(text)) & own(TEXT_METRICS) == own(kinds), name
    assert flags_in(help_of("compile")) == ["--help"]


@pytest.mark.parametrize("name", [name for name, line in LINES.items() if line])
def test_each_listed_flag_for_text_or_files_changes_the_result(
    command, help_of, tmp_path, monkeypatch, name
):
    monkeypatch.chdir(tmp_path)
    for folder in tmp_path, tmp_path / "copy":
        folder.mkdir(exist_ok=True)
        for file, text in FILES.items():
            (folder / file).write_text(text, encoding="utf-8")
        (folder / "latin").write_text(FILES["plain"], encoding="latin-1")
    assert command("train-lm", "quotes", "plain", "--discount-fallback", "-o", "lm.arpa")[0] == 0
    text = help_of(name)
    listed, sections = flags_in(text), sections_in(text)
    for title in "text", "words", "reading files":
        assert set(flags_in(sections.get(title, ""))) <= set(TRIALS), "add a trial"

    def outcome(line):
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        status, out, err = command(*line.split())
        out += "".join(path.read_text("latin-1") for path in sorted(Path().glob("out/*")))
        # A signature may name a flag that changed nothing else.
        result = re.sub(r"\S*version:\S*|^#.*", "", out + err * (name == "mbr"), flags=re.M)
        return [result] if status == 0 else err

    ignored = {}
    for flag in TRIALS.keys() & listed:
        value, hyp, ref, needs = TRIALS[flag]
        needs = needs if "--ref-column" in listed else needs.replace("--ref-column h", "")
        line = f"{LINES[name].format(hyp=hyp, ref=ref)} {needs}"
        if isinstance(given := outcome(f"{line} {flag} {value}"), str) or given == outcome(line):
            ignored[flag] = given
    assert not ignored
