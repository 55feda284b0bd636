"""What users stored with any release opens whole. `tests/stored/samples.py` made the files."""

import importlib
import io
import json
import pickle

import numpy as np
import pytest

import fastbleu as fb
from fastbleu import stored
from fastbleu.engine import state
from fastbleu.stored import Format, adding
from tests.stored.samples import FOLDER, METRICS, NEWEST, SAMPLES, fed, observed

FILES = sorted(path for path in FOLDER.glob("format-*/*") if path.suffix != ".json")
CURRENT = [path for path in FILES if path.parent == NEWEST]


def label(path):
    return f"{path.parent.name}/{path.stem}"


def opened(path):
    if path.suffix == ".arpa":
        return fb.BackoffModel.load(path)
    return np.load(path) if path.suffix == ".npy" else pickle.loads(path.read_bytes())


def close_to(text):
    return json.loads(text, parse_float=lambda number: pytest.approx(float(number), rel=1e-12))


@pytest.mark.parametrize("path", FILES, ids=label)
def test_a_stored_object_gives_what_it_gave_then(path):
    recorded = close_to(path.with_suffix(".json").read_bytes())
    assert json.loads(observed(path.stem, opened(path))) == recorded
    stored_again = pickle.dumps(opened(path))
    assert json.loads(observed(path.stem, pickle.loads(stored_again))) == recorded


def test_every_kind_has_its_files():
    assert {path.stem for path in CURRENT} == set(SAMPLES)
    public_classes = {kind for name in fb.__all__ if isinstance(kind := getattr(fb, name), type)}
    kept = {type(opened(path)) for path in CURRENT}
    assert public_classes - kept == {fb.InputError, fb.InputWarning}


@pytest.mark.parametrize("path", [path for path in CURRENT if path.suffix == ".pickle"], ids=label)
def test_a_newer_pickle_is_refused_by_name(path, monkeypatch):
    monkeypatch.setattr(Format, "version", 0)  # to such a release, today's files are newer
    with pytest.raises(fb.InputError, match=r"this .+ has format version \d.*upgrade"):
        opened(path)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_new_pickle_names_no_module_that_could_move(name):
    asked = set()

    class Watching(pickle.Unpickler):
        def find_class(self, module, name):
            asked.add((module, name))
            return super().find_class(module, name)

    Watching(io.BytesIO(pickle.dumps(SAMPLES[name][0]()))).load()
    assert {one for one in asked if "fastbleu" in one[0]} <= {("fastbleu.stored", "revived")}


def test_no_two_stored_classes_share_a_kind():
    for kind, modules in stored._modules_by_class().items():
        if len(modules) > 1:
            classes = [getattr(importlib.import_module(m), kind.split(".")[-1]) for m in modules]
            assert sum(one.__reduce_ex__ is not object.__reduce_ex__ for one in classes) <= 1, kind


def test_a_kind_from_a_later_release_is_refused_by_name():
    later = pickle.dumps(fb.BLEU()).replace(b"BLEU", b"VERT")
    with pytest.raises(fb.InputError, match=r"cannot open a VERT.*upgrade"):
        pickle.loads(later)


@pytest.mark.parametrize("name", METRICS)
def test_a_newer_state_is_refused_by_name(name, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(state, "STATE_FORMAT", Format(lambda array: array))
        newer = fed(fb.Accumulator(METRICS[name])).state()
    with pytest.raises(fb.InputError, match=r"this state has format version 2.*upgrade"):
        fb.Accumulator.from_state(METRICS[name], newer)


def test_one_class_advances_through_its_migrations_and_the_others_stay(monkeypatch):
    first, other = pickle.dumps(fb.ChrF(beta=1)), pickle.dumps(fb.BLEU())

    today = fb.ChrF.pickle_format

    def doubled(fields):
        return fields | {"beta": 2 * fields["beta"]}

    monkeypatch.setattr(fb.ChrF, "pickle_format", today.then(doubled), raising=False)
    second = pickle.dumps(fb.ChrF(beta=1))
    monkeypatch.setattr(fb.ChrF, "pickle_format", today.then(doubled).then(adding(word_order=2)))
    assert pickle.loads(first) == fb.ChrF(beta=2, word_order=2)
    assert pickle.loads(second) == fb.ChrF(beta=1, word_order=2)
    assert pickle.loads(pickle.dumps(fb.ChrF(beta=1))) == fb.ChrF(beta=1)
    assert pickle.dumps(fb.BLEU()) == other


def test_an_old_state_goes_through_its_migration(monkeypatch):
    old = fed(fb.Accumulator(fb.BLEU())).state()
    bump = np.zeros_like(old)
    bump[7] = 5
    monkeypatch.setattr(state, "STATE_FORMAT", Format(lambda array: array + bump))
    restored = fb.Accumulator.from_state(fb.BLEU(), old)
    assert restored.result().hypothesis_length == old[7] + 5
    assert restored.state()[1] == 2 * restored.segments


@pytest.mark.parametrize(
    ("options", "code"),
    [({}, 31), ({"tokenize": "char", "lowercase": True, "normalize": "NFKD"}, 70)],
)
def test_the_codes_of_tokenizers_in_a_state_never_move(options, code):
    tokens = fb.Vocabulary().encode(["a b c d"], **options)
    assert fb.Accumulator(fb.BLEU()).update(tokens, tokens).state()[3] == code
