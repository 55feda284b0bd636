"""Tables for papers, measured by LaTeX itself."""

import re
import shutil
import subprocess

import pytest

import fastbleu as fb
from tests.support.generated import edited, sentences

REFERENCES = sentences(120)
NAMES = [
    "Unbabel-Tower70B-instruct-v2_mbr-reranked",
    "JDExploreAcademy",
    *(f"ONLINE-{letter}" for letter in range(23)),
]
SYSTEMS = {name: edited(REFERENCES, 0.1 + at / 40, at) for at, name in enumerate(NAMES)}
DOMAINS = ["literary", "news", "social", "speech"] * 30
METRICS = [fb.BLEU(), fb.ChrF()]

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def shares_of_page(tables, folder, preamble=""):
    """Each table's width and height, over those of the text of an A4 article."""
    sizes = r"\wd0 ", r"\dimexpr\ht0+\dp0\relax", r"\textwidth", r"\textheight"
    measured = r"\typeout{SIZE " + ",".join(rf"\the{size}" for size in sizes) + "}"
    boxes = "".join(f"\\setbox0\\hbox{{%\n{table}\\unskip}}{measured}\n" for table in tables)
    (folder / "paper.tex").write_text(
        rf"\documentclass[a4paper]{{article}}{preamble}"
        rf"\begin{{document}}{boxes}\end{{document}}",
        encoding="utf-8",
    )
    arguments = ["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, input=b"", check=False)
    assert done.returncode == 0, done.stdout.decode()
    lines = re.findall(r"SIZE (.*)", done.stdout.decode())
    sizes = [list(map(float, re.findall(r"[\d.]+", line))) for line in lines]
    assert len(sizes) == len(tables)
    return [(width / across, height / down) for width, height, across, down in sizes]


@pytest.mark.parametrize(
    ("kind", "preamble"),
    [
        ("latex", ""),
        ("booktabs", r"\usepackage{booktabs,graphicx}\usepackage[margin=2.5cm]{geometry}"),
    ],
)
def test_25_systems_fit_an_a4_page(tmp_path, kind, preamble):
    options = {"baseline": NAMES[12], "trials": 99}
    by_domain = fb.sweep(SYSTEMS, REFERENCES, METRICS, groups=DOMAINS, ranks=True, **options)
    sets = dict.fromkeys(["en-de", "en-ja", "en-ru", "en-zh"], (SYSTEMS, REFERENCES))
    tables = [
        by_domain,
        fb.sweep(SYSTEMS, REFERENCES, groups=[f"e_commerce{at % 6}" for at in range(120)]),
        fb.sweep(SYSTEMS, REFERENCES, METRICS, confidence=True, **options),
        fb.sweep_sets(sets, METRICS, **options),
        fb.sweep({"a": REFERENCES}, REFERENCES),
    ]
    assert by_domain.format(kind).count(r"\rlap") > 150
    *wide, narrow = shares_of_page([table.format(kind) for table in tables], tmp_path, preamble)
    for width, height in wide:
        assert width == pytest.approx(1, abs=1e-4)
        assert 0.2 < height <= 1
    assert narrow[0] < 0.5
