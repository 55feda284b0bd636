"""The `fastbleu` command: the only code that exits, or prints unasked."""

import errno
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from fastbleu.checks.findings import Note
from fastbleu.cli.signals import ending_on_signals
from fastbleu.errors import InputError, InputWarning, Mistake, printable
from fastbleu.kernels.runtime import compile_listeners

# A first argument that selects a command, and what that command does.
COMMANDS = {
    "sweep": "rank many systems against the same references",
    "perplexity": "perplexity from log-probabilities or from an n-gram model",
    "train-lm": "estimate a Kneser-Ney n-gram model, and save it as ARPA",
    "mbr": "pick the best of several candidates for each segment",
    "filter": "keep the rows of parallel files that score well",
    "self-bleu": "how alike a set of texts are",
    "explain": "show why one pair scored as it did",
    "compile": "compile every kernel now, for instance in a container image",
}

_INTERRUPTED, _BROKEN_PIPE = 130, 141


def tell(message: object) -> None:
    """Print a line on stderr. Messages quote users' text, which must not drive the terminal."""
    print(f"fastbleu: {printable(str(message))}", file=sys.stderr)


def in_shell_words(problem: object) -> str:
    """An error or a warning, with flags where a Python caller is told keywords."""
    return problem.message(shell=True) if isinstance(problem, Mistake) else str(problem)


class Heard:
    """The warnings of the command that is running, for its JSON and for `--strict`."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.warnings: list[str] = []
        self.is_strict = self.is_quiet = False

    def show(self, message: object) -> None:
        if not isinstance(message, Note):
            self.warnings.append(in_shell_words(message))
            tell(f"warning: {self.warnings[-1]}")
        elif not self.is_quiet:
            tell(f"note: {in_shell_words(message)}")


heard = Heard()


def main(arguments: Sequence[str]) -> int:
    """Run a command, and turn a user's mistake into one message and an exit status."""
    command, rest = "score", list(arguments)
    if rest and rest[0] in COMMANDS:
        command = rest.pop(0).replace("-", "_")
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = lambda message, *_, **__: heard.show(message)
        heard.clear()
        try:
            status: int = importlib.import_module(f"{__name__}.commands.{command}").main(rest)
            sys.stdout.flush()
        except BrokenPipeError:
            return _BROKEN_PIPE
        except KeyboardInterrupt:
            return _INTERRUPTED
        except MemoryError:
            tell("error: out of memory: use fewer --workers, shorter segments or a larger machine")
            return 1
        except OSError as error:
            tell(f"error: {_failure(error)}")
            return 1
        except InputError as error:
            tell(f"error: {in_shell_words(error)}")
            return 1
    if heard.is_strict and heard.warnings and not status:
        tell("error: --strict allows no warning")
        return 1
    return status


def _failure(error: OSError) -> str:
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    # The files that we write name themselves, which leaves the one that the shell opened.
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return f"stdout: {error.strerror}" if full else str(error)


def run() -> NoReturn:
    """The console script, which owns its process."""
    # Imports make objects that never die, and the collector would walk them again and again.
    gc.set_threshold(1_000_000)
    # No score uses BLAS, whose threads would spin on every core as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stderr = sys.stderr or io.StringIO()  # closed by the caller
    if not sys.stdout:
        sys.exit("fastbleu: error: stdout is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8 in any locale, as sacrebleu's
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.stderr.isatty():
        compile_listeners.append(_announce_compilation)
    with ending_on_signals():
        status = main(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # `main` has dealt with the broken pipe or full disk, which Python would report as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def _announce_compilation() -> None:
    compile_listeners.clear()
    tell("compiling kernels for this machine; this happens once")
