"""Peers that cannot share this process: one that needs a newer Python, and the last release."""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

MOJO = Path(__file__).parent.parent / ".benchmarks/sacrebleu-mojo"
MOJO_PYTHON = MOJO / "bin/python"
NEWER_PYTHONS = "python3.12", "python3.13", "python3.14"

_SERVE = """
import pickle, sys, warnings
warnings.simplefilter("ignore")
setup, values = pickle.load(sys.stdin.buffer)
exec(setup, values)
while expression := pickle.load(sys.stdin.buffer):
    pickle.dump(eval(expression, values), sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


@contextlib.contextmanager
def interpreter(python, setup, values, checkout=None):
    """A function that evaluates an expression in another process, which has run `setup`.

    The process is given `values` once, so that a timed call sends none of its input.
    """
    environment = os.environ | {"PYTHONPATH": str(checkout or "")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([python, "-P", "-c", _SERVE], env=environment, **pipes) as process:

        def send(message):
            pickle.dump(message, process.stdin)
            process.stdin.flush()

        def evaluate(expression):
            send(expression)
            return pickle.load(process.stdout)

        send((setup, values))
        yield evaluate
        send(None)


def mojo_version():
    """The version of sacrebleu-mojo, or None unless it is installed with its compiled kernel."""
    code = (
        "import importlib.metadata, sacrebleu_mojo\n"
        "assert sacrebleu_mojo.backend_info()['native_available']\n"
        "print(importlib.metadata.version('sacrebleu-mojo'))"
    )
    if not MOJO_PYTHON.exists():
        return None
    done = subprocess.run([MOJO_PYTHON, "-c", code], capture_output=True, text=True)
    return done.stdout.strip() or None


def _suits_mojo(python):
    """Being on the PATH is not enough: pyenv's stand-in for a Python that is not selected fails."""
    check = [python, "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]
    return shutil.which(python) and subprocess.run(check, capture_output=True).returncode == 0


def install_mojo():
    """Give sacrebleu-mojo an environment of its own, or say why it will be skipped."""
    if mojo_version():
        return
    if python := next(filter(_suits_mojo, [sys.executable, *NEWER_PYTHONS]), None):
        create = [python, "-m", "venv", MOJO]
    elif shutil.which("micromamba"):
        create = ["micromamba", "create", "-qyp", MOJO, "-c", "conda-forge", "python=3.12", "pip"]
    else:
        print("Skipping sacrebleu-mojo: it needs Python 3.12 or later, or micromamba, on the PATH.")
        return
    print(f"Installing sacrebleu-mojo into {MOJO}", flush=True)
    if subprocess.run(create).returncode == 0:
        subprocess.run([MOJO_PYTHON, "-m", "pip", "install", "--quiet", "sacrebleu-mojo"])
    if not mojo_version():
        print("Skipping sacrebleu-mojo: it could not be installed with its compiled kernel.")
