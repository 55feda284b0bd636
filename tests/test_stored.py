"""What users stored with any release opens whole. `tests/stored/samples.py` made the files."""

import json
import pickle

import numpy as np
import pytest

import fastbleu as fb
from fastbleu import stored
from fastbleu.engine import state
from tests.stored.samples import FOLDER, METRICS, SAMPLES, fed, observed

FILES = sorted([*FOLDER.glob("format-*/*.pickle"), *FOLDER.glob("format-*/*.npy")])
CURRENT = [path for path in FILES if path.parent.name == f"format-{stored.FORMAT_VERSION}"]
NEWER = stored.FORMAT_VERSION + 1


def label(path):
    return f"{path.parent.name}/{path.stem}"


def opened(path):
    return np.load(path) if path.suffix == ".npy" else pickle.loads(path.read_bytes())


def close_to(text):
    return json.loads(text, parse_float=lambda number: pytest.approx(float(number), rel=1e-12))


@pytest.mark.parametrize("path", FILES, ids=label)
def test_a_stored_object_gives_what_it_gave_then(path):
    recorded = close_to(path.with_suffix(".json").read_bytes())
    assert json.loads(observed(path.stem, opened(path))) == recorded
    stored_again = pickle.dumps(opened(path))
    assert json.loads(observed(path.stem, pickle.loads(stored_again))) == recorded


def test_every_format_and_every_kind_has_its_files():
    formats = {f"format-{version}" for version in range(1, NEWER)}
    assert {path.parent.name for path in FILES} == formats
    assert {path.stem for path in CURRENT} == set(SAMPLES)
    public_classes = {kind for name in fb.__all__ if isinstance(kind := getattr(fb, name), type)}
    kept = {type(opened(path)) for path in CURRENT}
    assert public_classes - kept == {fb.InputError, fb.InputWarning}


@pytest.mark.parametrize("path", [path for path in CURRENT if path.suffix == ".pickle"], ids=label)
def test_a_newer_pickle_is_refused_by_name(path, monkeypatch):
    # To a release one format behind, today's files are the newer ones.
    written = stored.FORMAT_VERSION
    monkeypatch.setattr(stored, "FORMAT_VERSION", written - 1)
    with pytest.raises(fb.InputError, match=f"this .+ has format version {written}.*upgrade"):
        opened(path)


@pytest.mark.parametrize("name", METRICS)
def test_a_newer_state_is_refused_by_name(name, monkeypatch):
    monkeypatch.setattr(state, "FORMAT_VERSION", NEWER)
    newer = fed(fb.Accumulator(METRICS[name])).state()
    with pytest.raises(fb.InputError, match=f"this state has format version {NEWER}.*upgrade"):
        fb.Accumulator.from_state(METRICS[name], newer)
