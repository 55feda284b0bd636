"""The build backend: hatchling, with a hook that puts the compiled kernels in a wheel.

An editable install skips the hook. If compiling fails, the wheel compiles kernels on first use.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from hatchling import build
from hatchling.build import *  # noqa: F403 (the hooks that are not changed here)
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Numba reads its variables as it is imported, so they are set first.
_PROGRAM = """
import os, pathlib, sys
from fastbleu.kernels.runtime.machine import portable_levels
os.environ.update(NUMBA_CPU_NAME=list(portable_levels())[-1], NUMBA_CPU_FEATURES="")
from fastbleu.kernels.runtime.building import build_portable
from fastbleu.parallel import worker_count
build_portable(pathlib.Path(sys.argv[1]), worker_count(None))
"""


def get_requires_for_build_wheel(config_settings=None):
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    compilers = [one for one in project["dependencies"] if one.startswith(("numba", "numpy"))]
    return build.get_requires_for_build_wheel(config_settings) + compilers


class KernelsHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        # A variable such as NUMBA_BOUNDSCHECK is the builder's wish, and not the users'.
        env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        command = [sys.executable, "-B", "-c", _PROGRAM, self._folder.name]
        if subprocess.run(command, cwd=self.root, env=env, check=False).returncode:
            self.app.display_warning("The kernels did not compile, so the wheel has none.")
            return
        build_data["force_include"][self._folder.name] = "fastbleu/kernels/built"
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version, build_data, artifact_path):
        self._folder.cleanup()
