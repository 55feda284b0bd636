"""Output files, which appear only when complete and never replace an input."""

import errno
import importlib
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from fastbleu.errors import InputError
from fastbleu.readers.io.shards import Shard
from fastbleu.tokenizers.external import models_read

PathLike = str | os.PathLike[str]

_STDIN, _STDOUT, _STDERR = range(3)

# Programs take such a name at its word, so it is refused unless the content will fit it.
_PACKED = (".gz", ".bz2", ".xz")
_NEVER_PACKED = (".zst", ".zip")
_WORKBOOKS = (".xlsx", ".xls", ".ods")

# The slowest level takes several times as long, for a file that is a hundredth smaller.
_COMPRESSOR_OPTIONS = {"gzip": {"compresslevel": 4}, "lzma": {"preset": 1}}


@contextmanager
def output_file(
    path: PathLike, *, inputs: Iterable[PathLike] = (), binary: bool = False, packed: bool = False
) -> Iterator[IO[Any]]:
    """Open `path` for writing: bytes, or UTF-8 text whose line ends are left as written.

    The file takes its place when the block ends without an error; until then an older one stays
    whole. Enter the block before long work, so that a bad path fails at once. A link is written
    through, and an older file's permissions are kept. A pipe, a device or "-" (stdout) cannot
    wait, and is written directly. Among `inputs`, "-" is stdin. `packed` says that the caller
    compresses as .gz, .bz2 or .xz promises.
    """
    name = os.fspath(path)
    suffix = Path(name).suffix.lower()
    if suffix in _NEVER_PACKED or (suffix in _PACKED and not packed):
        raise InputError(f"{name} would not be compressed: write a plain file, and compress it")
    if suffix in _WORKBOOKS:
        raise InputError(f"results are not written as {suffix}: spreadsheets open .csv and .txt")
    existing = None
    if name != "-":
        with suppress(FileNotFoundError):
            existing = Path(name).stat()
    _check_is_not_read(name, existing, inputs)

    # Replacing or reopening the file behind /dev/stdout would lose what else is printed there.
    streams = [stream for stream in (_STDOUT, _STDERR) if existing and _is_same(existing, stream)]
    if name == "-" or streams:
        sys.stdout.flush()
        with _open(os.dup(streams[0] if streams else _STDOUT), name, binary) as file:
            yield file
    elif name.endswith(os.sep):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), name)
    elif existing and not stat.S_ISREG(existing.st_mode):
        with _open(os.open(name, os.O_WRONLY), name, binary) as file:
            yield file
    else:
        with _replacing(name, existing, binary) as file:
            yield file
            # The work may have loaded a further tokenizer, such as the one that an ARPA file names.
            _check_is_not_read(name, existing, ())


@contextmanager
def packed_file(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[IO[bytes]]:
    """An `output_file` for bytes, which are compressed if its suffix says so."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(output_file(path, inputs=inputs, binary=True, packed=True))
        if module := Shard(os.fspath(path)).compression:
            options = _COMPRESSOR_OPTIONS.get(module, {})
            file = stack.enter_context(importlib.import_module(module).open(file, "wb", **options))
        yield file


def _check_is_not_read(
    name: str, existing: os.stat_result | None, inputs: Iterable[PathLike]
) -> None:
    if existing and stat.S_ISREG(existing.st_mode):
        for source in [*inputs, *models_read]:
            if _is_same(existing, _STDIN if source == "-" else os.fspath(source)):
                raise InputError(f"{name} is also an input: choose another name for the output")


@contextmanager
def _replacing(name: str, existing: os.stat_result | None, binary: bool) -> Iterator[IO[Any]]:
    target = Path(name).resolve()
    if existing and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
    unfinished = target.with_name(f".fastbleu-{os.urandom(8).hex()}.part")
    mode = stat.S_IMODE(existing.st_mode) if existing else 0o666
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with _naming(name):
            nameless = _nameless(unfinished, mode)
            descriptor = os.open(unfinished, flags, mode) if nameless is None else nameless
        with _open(descriptor, name, binary) as file:
            if existing:
                with suppress(OSError, AttributeError):  # not our group, or no groups here
                    os.fchown(descriptor, -1, existing.st_gid)
                # The umask may have taken bits away.
                os.chmod(unfinished if nameless is None else descriptor, mode)  # noqa: PTH101
            yield file
            file.flush()
            with _naming(name):
                os.fsync(descriptor)
                if nameless is not None:
                    _give_name(descriptor, unfinished)
        with _naming(name):
            unfinished.replace(target)
    finally:
        with suppress(OSError):  # it took its place, or was never made
            unfinished.unlink()


def _nameless(path: Path, mode: int) -> int | None:
    """A file that can be named `path` later, and that no crash leaves behind. Only Linux has them.

    Naming is tried on an empty file first, since a failure after the work would lose the output.
    """
    with suppress(OSError, AttributeError):
        create = partial(os.open, path.parent, os.O_WRONLY | os.O_TMPFILE, mode)
        with open(create(), "wb") as trial:  # noqa: PTH123 (it is a descriptor)
            _give_name(trial.fileno(), path)
        path.unlink()
        return create()
    return None


def _give_name(descriptor: int, path: Path) -> None:
    # Python follows the link in /proc only if it is given some folder's descriptor.
    os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Let an error of the system name the file as the user did."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None


class _NamedFile(io.FileIO):
    """Python's own error for a full disk does not say which file was being written."""

    def __init__(self, descriptor: int, name: str) -> None:
        super().__init__(descriptor, "w")
        self._shown = name

    def write(self, data: Any) -> int:
        with _naming(self._shown):
            return super().write(data)

    def close(self) -> None:
        with _naming(self._shown):
            super().close()


def _open(descriptor: int, name: str, binary: bool) -> IO[Any]:
    file = io.BufferedWriter(_NamedFile(descriptor, name))
    if binary:
        return file
    return io.TextIOWrapper(
        file, "utf-8", "backslashreplace", newline="", line_buffering=file.isatty()
    )


def _is_same(status: os.stat_result, other: str | int) -> bool:
    try:
        return os.path.samestat(status, os.stat(other))  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return False
