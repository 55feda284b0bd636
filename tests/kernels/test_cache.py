"""The kernel cache, and compiling in unusual surroundings."""

import ast
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

import fastbleu as fb
from fastbleu.kernels.runtime import building, cache, machine
from tests.support.command import fastbleu
from tests.support.programs import output, start

LISTENERS = "from fastbleu.kernels.runtime import compile_listeners"

# Runs one small kernel, and prints its answer and whether it had to be compiled.
PROBE = """
import numpy as np
from fastbleu import kernels
from fastbleu.kernels.runtime import compile_listeners
compiled, sums = [], np.zeros(1, np.int64)
compile_listeners.append(lambda: compiled.append(True))
kernels.rows.add_rows(np.array([[2], [3]]), sums)
print(sums[0], "compiled" if compiled else "loaded")
"""


def test_processes_share_a_cold_cache_and_rebuild_a_damaged_one(tmp_path):
    together = [start(PROBE, NUMBA_CACHE_DIR=tmp_path) for _ in range(3)]
    assert {output(process) for process in together} - {"5 loaded"} == {"5 compiled"}
    (cached,) = tmp_path.rglob("*.kernel*")
    assert output(start(PROBE, NUMBA_CACHE_DIR=tmp_path)) == "5 loaded"
    cached.write_bytes(cached.read_bytes()[:-100])
    assert output(start(PROBE, NUMBA_CACHE_DIR=tmp_path)) == "5 compiled"
    assert output(start(PROBE, NUMBA_CACHE_DIR=tmp_path)) == "5 loaded"


def test_compiling_never_replaces_the_programs_streams(tmp_path):
    """A compiling thread can outlive a failed call, and would undo the caller's redirection."""
    watch = """
import sys, types
class Watched(types.ModuleType):
    def __setattr__(self, name, value):
        assert name not in ("stdin", "stdout", "stderr"), name
        super().__setattr__(name, value)
sys.__class__ = Watched
"""
    unset = {"NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING": None}
    assert output(start(watch + PROBE, NUMBA_CACHE_DIR=tmp_path, **unset)) == "5 compiled"


@pytest.fixture
def installed(tmp_path):
    """A folder that holds a copy of the package, and so comes first on a child's path."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(fb.__file__).parent, tmp_path / "fastbleu", ignore=ignored)
    return tmp_path


@pytest.mark.skipif(sys.platform != "linux", reason="places the user's cache by XDG_CACHE_HOME")
def test_an_install_that_cannot_be_written_still_works(installed):
    # A file in the folder's place stops root too, which permissions do not.
    blocked = installed / "fastbleu/kernels/__pycache__"
    blocked.touch()

    def probe(home):
        return output(start(PROBE, installed, XDG_CACHE_HOME=home, NUMBA_CACHE_DIR=None))

    homeless = "import pwd; pwd.getpwuid = {}.__getitem__" + PROBE
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"])
    assert output(start(homeless, installed, **nowhere)) == "5 compiled"
    assert not list(installed.rglob("*.kernel"))
    assert [probe(installed / "home") for _ in range(2)] == ["5 compiled", "5 loaded"]


def test_editing_the_runtime_recompiles(installed):
    assert output(start(PROBE, installed, NUMBA_CACHE_DIR=None)) == "5 compiled"
    with (installed / "fastbleu/kernels/runtime/floats.py").open("a") as source:
        source.write("# edited\n")
    assert output(start(PROBE, installed, NUMBA_CACHE_DIR=None)) == "5 compiled"
    assert len(list(installed.rglob("*.kernel"))) == 1


def test_a_kernel_is_keyed_on_every_module_that_it_imports():
    sources = cache._read_sources()

    def imported(module):
        for node in ast.walk(ast.parse(sources[module])):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = [f"{prefix}{alias.name}".split(".") for alias in node.names]
                yield from (name[2] for name in names if name[:2] == ["fastbleu", "kernels"])

    modules = {name for name in sources if "." not in name} - {"__init__"}
    for module in modules:
        keyed = modules & set(cache._sources_of(module, sources))
        assert modules & {name for one in keyed for name in imported(one)} <= keyed
    assert "banded_edits" in cache._sources_of("ter", sources)
    assert "ter" not in cache._sources_of("rows", sources)


def test_nothing_is_saved_under_the_key_of_sources_that_have_changed_since(installed):
    edit = "lambda: open('fastbleu/kernels/rows.py', 'a').write('# upgraded')"
    program = f"{LISTENERS}; compile_listeners.append({edit})" + PROBE
    assert output(start(program, installed, NUMBA_CACHE_DIR=None)) == "5 compiled"
    assert not list(installed.rglob("*.kernel"))


def test_a_release_in_a_zip_shares_a_cache_with_another(installed, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    with (installed / "fastbleu/kernels/rows.py").open("a") as source:
        source.write("# another release\n")
    archive = shutil.make_archive(elsewhere / "release", "zip", installed)
    places = [archive, Path(fb.__file__).parents[1]] * 2
    runs = [
        output(start(PROBE, elsewhere, PYTHONPATH=p, NUMBA_CACHE_DIR=elsewhere)) for p in places
    ]
    assert runs == ["5 compiled", "5 compiled", "5 loaded", "5 loaded"]


def test_compile_fails_with_nowhere_to_write(write_lines):
    done = fastbleu("compile", env={"NUMBA_CACHE_DIR": str(write_lines("file", []))})
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "NUMBA_CACHE_DIR" in done.stderr


def test_with_the_jit_disabled_cached_kernels_run_and_others_name_the_cause(write_lines, tmp_path):
    lines = write_lines("lines.txt", ["a b c d"])
    job, disabled = [lines, "-i", lines, "-b"], {"NUMBA_DISABLE_JIT": "1"}
    cold = fastbleu(*job, env=disabled | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert (cold.returncode, cold.stderr.count("\n")) == (1, 1)
    assert "NUMBA_DISABLE_JIT" in cold.stderr
    assert fastbleu(*job).stdout == fastbleu(*job, env=disabled).stdout == "100.0\n"


def test_ctrl_c_ends_a_wait_for_compilation_and_a_fork_does_not_inherit_it(tmp_path):
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    program = """
        import os, signal, threading, numpy as np
        from fastbleu import kernels
        from fastbleu.kernels.runtime import compile_listeners
        sums, interrupted = np.zeros(1, np.int64), threading.Event()
        def interrupt():
            os.kill(os.getpid(), signal.SIGINT)
            interrupted.wait(60)
        compile_listeners.append(interrupt)
        try:
            kernels.rows.add_rows(np.array([[2], [3]]), sums)
        except KeyboardInterrupt:
            interrupted.set()
            if not os.fork():
                signal.alarm(60)
                kernels.rows.add_rows(np.array([[4]]), sums)
                print(sums[0], flush=True)
                os._exit(0)
            os.wait()
    """
    assert output(start(program, NUMBA_CACHE_DIR=tmp_path)) == "4"


def test_after_compile_no_kernel_or_constant_needs_numba_or_a_place_to_write(command):
    from fastbleu.kernels.runtime.jit import every_kernel

    names = [kernel.name for kernel in every_kernel()]
    assert command("compile")[1] == f"{len(set(names))} kernels are ready\n"
    sources = (path.read_text("utf-8") for path in Path(fb.__file__).parent.rglob("*.py"))
    used = set(re.findall(r"(?<![.\w])kernels\.(\w+\.\w+)", "".join(sources)))
    assert "ngram_masks.MAX_ORDER" in used
    program = f"""
        import operator, sys
        from fastbleu import kernels
        from fastbleu.kernels.runtime import cache
        cache.write = None
        for name in {[*names, *used, "logits.BLOCK"]}:
            found = operator.attrgetter(name)(kernels)
            assert (type(found) is int or found.load()) and "numba" not in sys.modules, name
        print("loaded")
    """
    assert output(start(program)) == "loaded"


@pytest.mark.parametrize("variable", [{"NUMBA_OPT": "0"}, {"NUMBA_DEBUGINFO": "1"}])
def test_numbas_settings_for_debugging_do_no_harm_and_stay_set(variable, tmp_path):
    program = """
        from fastbleu.text.texts import Strings
        size = Strings.locate(("abc",)).sizes[0]
        from numba import config
        print(size, config.OPT == 0 or config.DEBUGINFO_DEFAULT == 1)
    """
    assert output(start(program, NUMBA_CACHE_DIR=tmp_path, **variable)) == "3 True"


@pytest.mark.skipif("x86-64-v3" not in machine.usable_levels(), reason="needs such a CPU")
def test_a_wheels_kernels_load_only_where_they_hold(installed):
    (built := installed / "fastbleu/kernels/built").mkdir()
    building._build(built, "rows.add_rows")
    features = [f"+{name}" for name in machine.portable_levels()["x86-64-v3"]]

    def probe(**env):
        shutil.rmtree(installed / "cache", ignore_errors=True)
        found = output(start(PROBE, installed, NUMBA_CACHE_DIR=installed / "cache", **env))
        assert (installed / "cache").exists() == (found == "5 compiled")
        return found

    assert probe() == probe(NUMBA_CPU_FEATURES=",".join(features)) == "5 loaded"
    assert probe(NUMBA_CPU_FEATURES=",".join([*features, "-bmi2"])) == "5 compiled"
    assert probe(NUMBA_BOUNDSCHECK=1) == "5 compiled"
    for path in built.iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert probe() == "5 compiled"


def test_a_build_that_cannot_compile_and_an_editable_one_give_plain_wheels(write_lines, tmp_path):
    pytest.importorskip("hatchling")
    write_lines("numba.py", ["raise ImportError"])
    root, path = Path(__file__).parents[2], os.pathsep.join(["scripts", str(tmp_path)])
    program = f"""
        import wheel_kernels as backend
        assert any("numba" in name for name in backend.get_requires_for_build_wheel())
        assert not any("numba" in name for name in backend.get_requires_for_build_editable())
        print(backend.build_editable({str(tmp_path / "editable")!r}))
        print(backend.build_wheel({str(tmp_path)!r}))
    """
    editable, wheel = output(start(program, root, PYTHONPATH=path)).split()
    assert editable == wheel == f"fastbleu-{fb.__version__}-py3-none-any.whl"
    with zipfile.ZipFile(tmp_path / wheel) as archive:
        assert "fastbleu/kernels/rows.py" in archive.namelist()
