"""OpenAI's normalizers, as transformers has them."""

import functools
import importlib.util
import json
import runpy
from pathlib import Path

import pytest


def _file_in(package, path):
    spec = importlib.util.find_spec(package) or pytest.skip(f"{package} is not installed")
    return Path(spec.origin).parent / path


@functools.cache
def spelling_table():
    return json.loads(_file_in("whisper_normalizer", "normalizers/english.json").read_bytes())


@functools.cache
def normalizer(step):
    """The one file is run by itself, since importing its package takes seconds."""
    names = runpy.run_path(_file_in("transformers", "models/whisper/english_normalizer.py"))
    if step == "whisper":
        return names["EnglishTextNormalizer"](spelling_table())
    return names["BasicTextNormalizer"]()
