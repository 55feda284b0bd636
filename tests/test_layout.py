"""The rules of docs/architecture.md that a program can check."""

import ast
import graphlib
from pathlib import Path

import pytest

import fastbleu as fb

PACKAGE = Path(fb.__file__).parent

# Imports point down this list only.
LAYERS = [
    "__main__", "cli", "compat", "__init__", "analysis", "api", "language_models", "reports",
    "ranking", "engine", "metrics", "readers", "inputs", "checks", "matching", "tokenizers", "text",
    "parallel", "kernels", "stored", "moved", "arrays", "errors", "limits", "version",
]  # fmt: skip

MODULES = {
    path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def modules_importing(*prefix):
    return [
        path
        for path, tree in MODULES.items()
        if any(tuple(name[: len(prefix)]) == prefix for name in imports(tree))
    ]


def layers_of(paths):
    return {path.parts[0].removesuffix(".py") for path in paths}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    assert layers_of(MODULES) == set(LAYERS)
    assert layers_of(modules_importing("fastbleu", layer)) <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checkers, count too."""
    names = {tuple(path.with_suffix("").parts): tree for path, tree in MODULES.items()}

    def file_of(parts):
        candidates = (parts[:end] + tail for end in (None, -1) for tail in ((), ("__init__",)))
        return next(filter(names.__contains__, candidates))

    graph = {
        name: {file_of(tuple(parts[1:])) for parts in imports(tree) if parts[0] == "fastbleu"}
        for name, tree in names.items()
    }
    assert ("errors",) in graph["stored",]
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError, which names the files


def test_only_kernels_import_numba_and_nothing_imports_a_peer():
    assert layers_of(modules_importing("numba") + modules_importing("llvmlite")) == {"kernels"}
    assert not [path for peer in ("sacrebleu", "nltk", "torch") for path in modules_importing(peer)]


def test_the_engine_knows_no_metric_by_name():
    for module in {path.stem for path in MODULES if path.parts[0] == "metrics"} - {
        "base",
        "needs",
        "sums",
        "text",
    }:
        assert "engine" not in layers_of(modules_importing("fastbleu", "metrics", module))


def test_only_the_command_prints_or_exits():
    def speaks(tree):
        calls = (ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call))
        return not {"print", "sys.exit", "exit"}.isdisjoint(calls)

    assert layers_of(path for path, tree in MODULES.items() if speaks(tree)) == {"cli"}


def test_only_the_runtime_touches_the_internals_of_numba():
    private = [("llvmlite",), ("numba", "core"), ("numba", "extending")]
    paths = [path for prefix in private for path in modules_importing(*prefix)]
    assert {path.parent for path in paths} == {Path("kernels/runtime")}


def test_every_public_name_has_a_docstring():
    assert "bleu" in fb.__all__
    assert all(getattr(fb, name).__doc__ for name in fb.__all__)


def test_each_room_of_the_readers_imports_only_from_those_before_it():
    rooms = ["io", "formats", "align"]
    for index, room in enumerate(rooms):
        users = {path.parent.name for path in modules_importing("fastbleu", "readers", room)}
        assert room in users
        assert users.isdisjoint(rooms[:index])
