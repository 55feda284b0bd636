"""A shard of a file as a stream of UTF-8, whatever its compression and encoding."""

import codecs
import importlib
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from fastbleu.errors import Hint, InputError, Option
from fastbleu.readers.io.locations import STDIN
from fastbleu.readers.io.shards import Shard

_STEP = 1 << 16

# What `head_of` took from stdin, for its next reader.
_stdin_heads: WeakKeyDictionary[Any, bytes] = WeakKeyDictionary()


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def byte_ranges(shard: Shard, encoding: str, size: int) -> list[Shard]:
    """Shards of about `size` bytes, if a reader can find a line's start in mid-file."""
    length = Path(shard.path).stat().st_size
    if shard.compression or not is_utf8(encoding) or length <= size:
        return [shard]
    return [replace(shard, start=start, stop=start + size) for start in range(0, length, size)]


def undecodable(shard: Shard, line: int, encoding: str) -> InputError:
    example = "such as utf-16 or cp1252"
    hint = Hint.naming(f"name the file's encoding, {example}, with {{}}", Option("encoding"))
    if shard.encoding_option != "encoding":
        hint = Hint.naming(
            f"name this file's encoding, {example}, with {{}} ({{}} is for every file at once)",
            Option(shard.encoding_option),
            Option("encoding"),
        )
    return InputError(f"{shard.name}, line {line:,} is not {encoding} text", hint=hint)


@contextmanager
def opened(shard: Shard, encoding: str) -> Iterator[io.BufferedIOBase]:
    """Bytes that claim to be UTF-8. Checking that is left to the threads that score them."""
    with ExitStack() as stack:
        stream: Any
        if shard.path == STDIN:
            stream = _stdin()
            if head := _stdin_heads.pop(stream, None):
                rest = iter(partial(stream.read, _STEP), b"")
                stream = io.BufferedReader(_Stream(chain([head], rest)))
        else:
            stream = stack.enter_context(Path(shard.path).open("rb"))
        if shard.compression:
            stream = stack.enter_context(_decompressed(stream, shard, shard.compression))
        if shard.stop is not None:
            stream = io.BufferedReader(_Stream(_byte_range(stream, shard.start, shard.stop)))
        if not is_utf8(encoding):
            stream = io.BufferedReader(_Stream(_transcoded(stream, shard, encoding)))
        yield stream


def head_of(shard: Shard, encoding: str, size: int) -> bytes:
    """Up to about `size` bytes from the start of a file, which `opened` will give again.

    Nothing is taken from a terminal, or from a pipe other than stdin.
    """
    if not shard.is_stream:
        with opened(shard, encoding) as stream:
            return stream.read(size)
    if shard.path != STDIN or (stdin := _stdin()).isatty():
        return b""
    if stdin not in _stdin_heads:
        _stdin_heads[stdin] = stdin.read(size)
    head = _stdin_heads[stdin]
    return head if is_utf8(encoding) else head.decode(encoding, "ignore").encode()


def _stdin() -> Any:
    if sys.stdin is None:
        raise InputError("stdin is closed: name a file")
    return sys.stdin.buffer


@contextmanager
def _decompressed(file: io.BufferedIOBase, shard: Shard, library: str) -> Iterator[Any]:
    try:
        module = importlib.import_module(library)
    except ImportError as error:
        raise InputError(
            f"{shard.name} needs the module {library}, which this Python was built without",
            hint="decompress the file first",
        ) from error
    if library == "gzip":
        stream, damage = module.open(file), importlib.import_module("zlib").error
    elif library == "lzma":
        stream, damage = _streams(file, module.LZMADecompressor), module.LZMAError
    else:
        stream, damage = _streams(file, module.BZ2Decompressor), OSError
    try:
        with stream:
            yield stream
    except (OSError, EOFError, damage) as error:
        raise InputError(
            f"{shard.name} is cut short, damaged, or not compressed as its suffix says: {error}"
        ) from error


def _streams(file: io.BufferedIOBase, new_decompressor: Callable[[], Any]) -> io.BufferedReader:
    """Every stream of a file. Python's own readers stop in silence at padding or a bad start."""

    def parts() -> Iterator[bytes]:
        data = file.read(_STEP)
        while data:
            decompressor = new_decompressor()
            while not decompressor.eof:
                if decompressor.needs_input and not (data := data or file.read(_STEP)):
                    raise EOFError("it ends inside a stream")
                yield decompressor.decompress(data, _STEP)
                data = b""
            data = decompressor.unused_data.lstrip(b"\0")
            while not data and (more := file.read(_STEP)):
                data = more.lstrip(b"\0")

    return io.BufferedReader(_Stream(parts()))


class _Stream(io.RawIOBase):
    """Reads from an iterator of byte strings."""

    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts = filter(None, parts)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._parts, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def _byte_range(file: io.BufferedIOBase, start: int, stop: int) -> Iterator[bytes]:
    """The lines that begin from `start` up to `stop`, whole."""
    if start:
        file.seek(start - 1)
        while file.tell() < stop and (skipped := file.readline(_STEP)):
            if skipped.endswith(b"\n"):
                break
    part = b"\n"
    while file.tell() < stop and (part := file.read(min(_STEP, stop - file.tell()))):
        yield part
    while not part.endswith(b"\n") and (part := file.readline(_STEP)):
        yield part


def _transcoded(stream: io.BufferedIOBase, shard: Shard, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line, more = 1, True
    while more:
        part, state = stream.read(_STEP), decoder.getstate()
        more = bool(part)
        try:
            text = decoder.decode(part, final=not more).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                decoder.setstate(state)
                sound = part[: max(0, len(part) - len(error.object) + error.start)]
                line += decoder.decode(sound).count("\n")
            raise undecodable(shard, line, encoding) from error
        line += text.count(b"\n")
        yield text
