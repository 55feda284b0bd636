"""The parts of a file that can be read by themselves."""

from dataclasses import dataclass, field
from pathlib import Path

from fastbleu.readers.io.locations import STDIN, Location, paths_of
from fastbleu.stored import Stored

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


@dataclass(frozen=True)
class Shard(Stored):
    """What can be read by itself: a file, the lines that begin in a byte range, or row groups."""

    path: str
    start: int = 0
    stop: int | None = None
    lines_before: int = 0
    # What to name in a hint about the file's encoding.
    encoding_option: str = field(default="encoding", compare=False)

    @property
    def name(self) -> str:
        return "stdin" if self.path == STDIN else self.path

    @property
    def is_stream(self) -> bool:
        """Whether this can be read only once, or only by this process."""
        path = Path(self.path)
        ours = self.path == STDIN or self.path.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
        return ours or path.is_fifo() or path.is_char_device()

    @property
    def compression(self) -> str | None:
        """The module that opens this file."""
        return COMPRESSIONS.get(Path(self.path).suffix.lower())

    @property
    def suffix(self) -> str:
        path = Path(self.path.lower())
        return (path.with_suffix("") if self.compression else path).suffix


def shards_of(location: Location, encoding_option: str = "encoding") -> tuple[Shard, ...]:
    return tuple(Shard(path, encoding_option=encoding_option) for path in paths_of(location))
