"""The judges of the caption metrics, and the E2E references, found through `FASTBLEU_E2E`."""

import csv
import functools
import os
import shutil
import tempfile
import warnings
from pathlib import Path

import pytest

import fastbleu as fb
from fastbleu.matching import wordnet

E2E = Path(os.environ.get("FASTBLEU_E2E", ""), "devset.csv")

needs_e2e = pytest.mark.skipif(
    "FASTBLEU_E2E" not in os.environ, reason="set FASTBLEU_E2E to a copy of tuetschek/e2e-dataset"
)
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="COCO's tokenizer needs Java")


def _wordnet_path():
    try:
        return wordnet.find_wordnet().path
    except fb.InputError:
        return None


WORDNET = _wordnet_path()
needs_wordnet = pytest.mark.skipif(not WORDNET, reason="WordNet is not installed")

_scratch = tempfile.TemporaryDirectory(prefix="fastbleu-nltk-")


@functools.cache
def e2e():
    """Each meaning with its references."""
    references = {}
    with E2E.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            references.setdefault(row["mr"], []).append(row["ref"])
    return references


def by_java(segments):
    """Each segment's list of texts, through pycocoevalcap's tokenizer."""
    java = pytest.importorskip("pycocoevalcap.tokenizer.ptbtokenizer")
    given = {row: [{"caption": text} for text in texts] for row, texts in enumerate(segments)}
    return list(java.PTBTokenizer().tokenize(given).values())


def by_coco(scorer, hypotheses, references):
    """The corpus score and the segments' scores of one of pycocoevalcap's scorers."""
    ours = {row: [text] for row, text in enumerate(hypotheses)}
    return scorer.compute_score(dict(enumerate(references)), ours)


@functools.cache
def nltk_data():
    """A folder in which NLTK finds the installed WordNet. Debian's lacks two of its files."""
    folder = Path(_scratch.name, "corpora", "wordnet")
    if WORDNET.is_dir():
        shutil.copytree(WORDNET, folder)
    else:
        shutil.unpack_archive(WORDNET, folder.parent)
    (folder / "lexnames").write_text("".join(f"{row:02} file{row} 0\n" for row in range(45)))
    (folder / "index.sense").touch()
    return _scratch.name


@functools.cache
def nltk_wordnet():
    import nltk

    nltk.data.path.insert(0, nltk_data())
    with warnings.catch_warnings(action="ignore"):
        return nltk.corpus.reader.WordNetCorpusReader(f"{nltk_data()}/corpora/wordnet", None)
