"""Every example in the docs runs, and prints what the page says that it prints.

A page's `python` blocks share one namespace. In them, a comment after `print(...)` is its output.
In `console` blocks, the lines after a `$ ` command are its stdout. "..." stands for any text.
An `sh` block must run without an error, and one inside an HTML comment can make the files for it.
Its lines that install or build are checked and not run. A block that names a network address needs
other machines, so only the flags of its commands are checked.
"""

import contextlib
import inspect
import io
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import fastbleu as fb
from fastbleu import cli
from fastbleu.cli.parser import Parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def assert_reads(found, expected, where):
    def squeezed(text):
        return " ".join(text.split())

    pattern = ".*".join(re.escape(part.strip()) for part in squeezed(expected).split("..."))
    assert re.fullmatch(pattern, squeezed(found)), f"{where} printed:\n{found}"


def run_python(code, namespace):
    def checked_print(*values, **options):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            print(*values, **options)
        caller = inspect.currentframe().f_back
        line = caller.f_code.co_filename.split("\n")[caller.f_lineno - 1]
        if "  # " in line:
            assert_reads(printed.getvalue(), line.partition("  # ")[2], line)

    # The code stands as its own file name, so that a call can find the line that made it.
    exec(compile(code, code, "exec"), namespace.setdefault("globals", {"print": checked_print}))


def run_bash(script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
    )
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def run_console(block):
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        printed = run_bash(command)
        if expected.strip():
            assert_reads(printed, expected, command)


def run_sh(block):
    script = []
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith(("pip install ", "pip wheel ")):
            check_requirements(shlex.split(line, comments=True)[2:])
        elif called := re.match(r"(?:\w+=\S+ )*(scripts/\S+)", line):
            assert os.access(ROOT / called[1], os.X_OK), f"{line} is no script"
        elif "://" not in block:
            script.append(line)
        elif line.startswith("fastbleu "):
            check_flags(shlex.split(line, comments=True)[1:])
    if script:
        run_bash("\n".join(["set -eo pipefail", *script]))


def check_requirements(wanted):
    """The docs install only this project, its extras, and packages that its tests run with."""
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
        "optional-dependencies"
    ]
    packages = {re.match(r"[\w-]+", one)[0] for listed in extras.values() for one in listed}
    # Only from a folder of our own wheels does the name mean this project.
    named = "--no-index --find-links wheels fastbleu"
    for one in " ".join(wanted).replace(named, ".").removeprefix("--wheel-dir wheels").split():
        if one.startswith("."):
            assert set(re.findall(r"[\w-]+", one)) <= extras.keys(), f"{one} has no such extra"
        else:
            assert one in packages, f"{one} is not in pyproject.toml"


def check_flags(arguments):
    parse = Parser.parse_args

    def parse_and_stop(*given):
        parse(*given)
        sys.exit(0)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Parser, "parse_args", parse_and_stop)
        with pytest.raises(SystemExit) as stop:
            cli.main(arguments)
    assert stop.value.code == 0, f"the command refuses {arguments}"


@every_page
@pytest.mark.filterwarnings("ignore::fastbleu.checks.findings.Note")
def test_examples(page, tmp_path, monkeypatch):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    shutil.copytree(ROOT / "scripts/example", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in blocks:
        if language == "python":
            for heavy in re.findall(
                r"^(?:import|from) (torch|torchmetrics|transformers|accelerate|datasets)\b",
                code,
                re.M,
            ):
                pytest.importorskip(heavy)
            run_python(code, namespace)
        elif language == "console":
            run_console(code)
        elif language in ("sh", "bash", "shell"):
            run_sh(code)


def test_a_wrong_example_is_noticed():
    with pytest.raises(AssertionError, match="printed"):
        run_python("print(1 + 1)  # 3", {})
    with pytest.raises(AssertionError, match="printed"):
        run_console("$ echo one two\none ... three\n")
    for block, complaint in [
        ("false | cat\ntrue\n", "false"),
        ("pip install '.[nothing]'\n", "no such extra"),
        ("scripts/nothing\n", "no script"),
        ("fastbleu ref.txt --nothing tcp://127.0.0.1:1\n", "refuses"),
    ]:
        with pytest.raises(AssertionError, match=complaint):
            run_sh(block)


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page_and_the_reference_every_name():
    readme, reference = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/api.md"))
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in fb.__all__ if f"fb.{name}" not in reference] == []


def test_the_reference_gives_the_real_signatures():
    blocks = re.findall(
        r"^```text\n(.*?)^```", (ROOT / "docs/api.md").read_text("utf-8"), re.M | re.S
    )
    given = re.findall(r"^(fb\.[\w.]+)(\(.*(?:\n .*)*)", "".join(blocks), re.M)
    assert len(given) > 25
    for name, written in given:
        names = {"fb": fb, "math": math}
        exec(f"def documented{written}: pass", names)
        stated, real = (
            [
                (p.name, p.kind, p.default)
                for p in inspect.signature(f).parameters.values()
                if p.name != "self"
            ]
            for f in (names["documented"], eval(name, names))
        )
        assert stated == real, name
