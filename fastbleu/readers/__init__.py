"""Line files and tables, read once, as aligned chunks or whole."""

from fastbleu.readers.align.whole_files import read_corpus, read_segments, read_texts
from fastbleu.readers.formats.json_values import read_json_lines
from fastbleu.readers.io.locations import Location
from fastbleu.readers.options import Reading

__all__ = ["Location", "Reading", "read_corpus", "read_json_lines", "read_segments", "read_texts"]
