"""`fastbleu sweep --report`."""

import re
from pathlib import Path

import pytest

import fastbleu as fb
from tests.support.generated import edited, sentences

pytest.importorskip("jinja2")
pytest.importorskip("matplotlib")

REFERENCES = sentences(12)
SYSTEMS = {"base": edited(REFERENCES, 0.4, 1), "new": edited(REFERENCES, 0.1, 2)}
SOURCES = [f"source {line}" for line in range(1, 13)]
LABELS = ["canary", "a", "b"] * 4
SWEEP = ["sweep", "ref.txt", "-i", "base.txt", "new.txt", "--groups", "labels.txt"]


@pytest.fixture(autouse=True)
def _files(write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    for name, lines in (SYSTEMS | {"ref": REFERENCES, "labels": LABELS, "src": SOURCES}).items():
        write_lines(f"{name}.txt", lines)


def test_the_page_is_that_of_the_library_and_the_table_is_unchanged(command):
    assert command(*SWEEP, "--report", "out.html", "--sources", "src.txt") == command(*SWEEP)
    expected = fb.report(SYSTEMS, REFERENCES, groups=LABELS, sources=SOURCES).html
    assert Path("out.html").read_text(encoding="utf-8") == expected


def test_segments_keep_their_lines_and_sources_when_a_group_is_left_out(command):
    flags = "--exclude-group canary --top 1 --baseline best --sources src.txt --report out.html"
    assert command(*SWEEP, *flags.split())[0] == 0
    page = Path("out.html").read_text(encoding="utf-8")
    shown = re.findall(r"Segment (\d+).*?>source (\d+)<", page, re.S)
    assert (
        {(line, LABELS[int(line) - 1] != "canary") for line, _ in shown}
        == {(source, True) for _, source in shown}
        != set()
    )
    assert "2 systems on 8 segments" in page
    assert "canary</bdi> (4 segments)" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--sources src.txt", "add --report"),
        ("--report out.pdf", "must end in .html"),
        ("--report out.html -o out.html", "both name out.html"),
        ("--report out.html --sources absent.txt", "absent.txt: No such file"),
        ("--report out.html --sources old.html", "old.html: 1 line for 12 segments"),
        ("--report old.html --sources old.html", "old.html is also an input"),
        ("--report absent/out.html", "absent/out.html: No such file"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_page(command, write_lines, flags, message):
    old = write_lines("old.html", ["one line"])
    status, _, errors = command(*SWEEP, *flags.split())
    assert (status, message in errors, errors.count("\n")) == (1, True, 1)
    assert (list(Path().glob("out*")), old.read_text()) == ([], "one line\n")
