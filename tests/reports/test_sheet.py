"""Tables, plots and output files: names stay text, and files appear only when whole."""

import csv
import io
import json
import os
import shutil
import stat
import subprocess
import sys
from html.parser import HTMLParser

import pytest

import fastbleu as fb
from fastbleu.reports.escaping import csv_text, latex_text
from fastbleu.reports.output_files import output_file
from fastbleu.reports.plot import numeric_axis
from tests.support.generated import edited, sentences

REFERENCES = sentences(30)
NAMES = [
    *(
        "=SUM(A1)",
        "+1",
        "@a",
        "007",
        "1e5",
        "a,b",
        'say "hi"',
        "a|b",
        "a\\|b",
        "*x*",
        "_x_",
        "a_b_c",
    ),
    *("`x`", "[x](y)", "<b>x</b>", "&amp;", "$x^$", "50% #1", "{x}", "\\input{x}", "~~x~~", "a--b"),
]


def table_of(names, metrics=None, **options):
    systems = {name: edited(REFERENCES, 0.3, seed) for seed, name in enumerate(names)}
    return fb.sweep(systems, REFERENCES, metrics or fb.BLEU(), **options)


@pytest.fixture(scope="module")
def table():
    return table_of(NAMES, confidence=True, baseline="<b>x</b>", trials=100)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self._cell = [], [], False
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self._cell = True

    def handle_endtag(self, tag):
        self._cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._cell:
            self.rows[-1][-1] += data


def test_the_terminal_table(table):
    lines = str(table).split("\n")
    rows = lines[2 : 2 + len(NAMES)]
    assert all(f"  {name}  " in row for name, row in zip(table, rows, strict=True))
    best = table.records()[0]
    assert f"• {best['BLEU']:.2f}  [{best['BLEU low']:.2f}, {best['BLEU high']:.2f}]" in rows[0]
    assert lines[-1] == f"BLEU: {table.signatures['BLEU']}"
    assert f"{table[table.best][0].score:.5f}" in table.format(digits=5)


def test_each_metric_marks_its_own_best():
    systems = {"long": ["a b c d e f g h"], "short": ["a b"]}
    table = fb.sweep(systems, ["a b c d"], [fb.Overlap(beta=0), fb.Overlap(beta=99)])
    rows = [line.split() for line in str(table).split("\n")[2:4]]
    assert rows == [["1", "short", "•", "100.00", "50.00"], ["2", "long", "50.00", "•", "99.99"]]


@pytest.mark.parametrize("kind", ["text", "csv", "json", "markdown", "latex", "html"])
def test_no_format_passes_control_characters_on(kind):
    names = ["a\x1b[2Jb", "two\nlines", "back\rwards", "\udcff", "\u202eright"]
    text = table_of(names, baseline=names[1], trials=10).format(kind)
    assert text.replace("\n", "").isprintable()
    assert text.count("\n") == table_of("abcde", baseline="b", trials=10).format(kind).count("\n")


def test_csv_and_json_hold_the_records(table):
    records = table.records()
    document = json.loads(table.format("json"))
    assert (document["format"], document["best"], document["rows"]) == (1, table.best, records)
    assert document["signatures"] == table.signatures
    for row, record in zip(csv.DictReader(io.StringIO(table.format("csv"))), records, strict=True):
        assert row["system"] == "'" * (record["system"][0] in "=+@") + record["system"]
        assert float(row["BLEU low"]) == record["BLEU low"]
        assert row["BLEU signature"] == table.signatures["BLEU"]


def test_html_shows_names_as_text(table):
    page = Page(table._repr_html_())
    assert [row[1] for row in page.rows[1:]] == list(table)
    assert page.tags.count("b") == 1


def test_markdown_shows_names_as_text(table):
    renderer = pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])
    page = Page(renderer.render(table.format("markdown")))
    assert [row[1] for row in page.rows[1:]] == list(table)
    assert page.tags.count("strong") == 1
    assert not {"a", "b", "em", "code", "s"} & set(page.tags)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_no_package(table, tmp_path):
    source = rf"\documentclass{{article}}\begin{{document}}{table.format('latex')}\end{{document}}"
    (tmp_path / "table.tex").write_text(source, encoding="utf-8")
    arguments = ["pdflatex", "-halt-on-error", "-draftmode", "table.tex"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, input=b"", check=False)
    assert done.returncode == 0, done.stdout.decode()


def test_escapes():
    assert latex_text(r"[5%] a_b--\x") == r"{[}5\%{]} a\_b-{}-\textbackslash{}x"
    risky = ["=1", "-1+1", " =1", "\tx", "\rx", "＝1"]
    assert [csv_text(text) for text in risky] == [f"'{text}" for text in risky]
    assert [csv_text(text) for text in ("a=1", "", " a")] == ["a=1", "", " a"]


@pytest.mark.parametrize(
    ("names", "title", "values"),
    [
        ("step2 step10", "step", [2, 10]),
        ("v2-checkpoint-500 v2-checkpoint-1000", "v2-checkpoint", [500, 1000]),
        ("lr1e-4 lr0.003", "lr", [1e-4, 3e-3]),
        ("5k 10k", "Nk", [5, 10]),
        ("a1b1 a2b2", None, None),
        ("a1 b1", None, None),
        ("base step1", None, None),
        ("s1 s01", None, None),
        ("step1", None, None),
    ],
)
def test_names_that_differ_by_one_number(names, title, values):
    axis = numeric_axis(names.split())
    assert (axis and (axis.title, list(axis.values.values()))) == (title and (title, values))


def test_a_curve_runs_in_the_order_of_the_numbers_beside_its_baseline():
    table = table_of(["step10", "step2", "base", "step5"], confidence=True, baseline="base")
    (panel,) = table.plot().axes
    assert panel.lines[0].get_xydata().tolist() == [
        [step, table[f"step{step}"][0].score] for step in (2, 5, 10)
    ]
    assert list(panel.lines[-1].get_ydata()) == [table["base"][0].score] * 2
    ends = {
        r[f"BLEU {end}"]
        for r in table.records()
        for end in ("low", "high")
        if r["system"] != "base"
    }
    assert set(panel.collections[0].get_paths()[0].vertices[:, 1]) == ends
    assert f"best: {table.best} " in panel.get_legend().get_texts()[0].get_text()


def test_a_plot_shows_names_as_text(table):
    figure = table.plot()
    figure.savefig(io.BytesIO(), format="svg")  # would fail on "$x^$" as mathematics
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == list(table)


def test_many_systems_and_metrics_keep_the_picture_small():
    table = table_of([f"a{n}b{n}" for n in range(200)], [fb.Overlap(beta=b) for b in range(13)])
    with pytest.warns(fb.InputWarning, match="first 12 of 13"):
        figure = table.plot()
    assert (len(figure.axes), figure.axes[0].get_xlabel()) == (12, "rank")
    assert max(figure.get_size_inches()) < 15


def test_a_plot_without_matplotlib_names_the_extra(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(fb.InputError, match=r"\[plot\]"):
        table.plot()


def write(path, text="new", **options):
    with output_file(path, **options) as file:
        file.write(text)


def test_an_interrupted_file_leaves_the_old_one_and_nothing_else(write_lines, tmp_path):
    path = write_lines("out.txt", ["old"])

    def interrupted():
        with output_file(path) as file:
            file.write("new")
            file.flush()
            assert path.read_text() == "old\n"
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old\n")


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_replaced_under_another_name(link, write_lines, tmp_path):
    source = write_lines("ref.txt", ["old"])
    link(source, tmp_path / "other")
    for output, given in (tmp_path / "other", source), (source, tmp_path / "other"):
        with pytest.raises(fb.InputError, match="also an input"):
            write(output, inputs=["missing", given])
    assert source.read_text() == "old\n"


def test_links_and_permissions_are_kept(write_lines, tmp_path):
    target, link = write_lines("target", ["old"]), tmp_path / "link"
    link.symlink_to(target)
    for mode in 0o600, 0o666:
        target.chmod(mode)
        write(link, f"{mode}")
        assert (link.is_symlink(), target.read_text()) == (True, f"{mode}")
        assert stat.S_IMODE(target.stat().st_mode) == mode
    write(tmp_path / "fresh")
    assert (tmp_path / "fresh").stat().st_mode == write_lines("plain", []).stat().st_mode


def test_a_read_only_file_is_refused(write_lines, monkeypatch):
    path = write_lines("out.txt", ["old"])
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with pytest.raises(PermissionError):
        write(path)


def test_a_pipe_is_written_directly(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(tmp_path / "pipe", b"bytes", binary=True)
    assert (os.read(reader, 9), (tmp_path / "pipe").is_fifo()) == (b"bytes", True)
    os.close(reader)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_stdout_keeps_what_else_is_printed_there(name, capfd):
    print("before")
    write(name, "é\n")
    print("after")
    assert capfd.readouterr().out == "before\né\nafter\n"


@pytest.mark.parametrize("name", ["missing/out.txt", "missing/", "."])
def test_a_bad_path_is_named(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OSError, match=f": '{name}'$"):
        write(name)
    assert not list(tmp_path.iterdir())


def test_columns_line_up_without_tabulate(monkeypatch):
    monkeypatch.setitem(sys.modules, "tabulate", None)  # it is slow to import
    table = fb.sweep({"模型": ["a b c d"], "other": ["w x y z"]}, ["a b c d"], fb.Overlap())
    for kind in "text", "markdown":
        lines = table.format(kind).split("\n")[:4]
        assert len({len(line.replace("模型", "wide")) for line in lines}) == 1
    monkeypatch.setitem(sys.modules, "wcwidth", None)
    assert "• 100.00" in fb.sweep({"a": ["a b c d"], "b": ["a b c x"]}, ["a b c d"]).format()
