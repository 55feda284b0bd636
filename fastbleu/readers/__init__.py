"""Files, read once, as aligned chunks or whole.

`io` finds a file's rows, `formats` makes columns of them, and `align` pairs those of several files.
"""

from fastbleu.readers.align.whole_files import read_segments, read_texts
from fastbleu.readers.io.locations import Location
from fastbleu.readers.options import Reading

__all__ = ["Location", "Reading", "read_segments", "read_texts"]
