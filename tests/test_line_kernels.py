"""The kernels under the readers, against plain Python."""

import csv
import io
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fastbleu import kernels
from fastbleu.readers.lines import distinct_characters


def array_of(data):
    return np.frombuffer(bytearray(data), np.uint8)


def is_utf8(data):
    return data.decode(errors="ignore").encode() == data


@given(st.lists(st.sampled_from([b"\n", b"a", b"b" * 31]), max_size=40), st.integers(0, 45))
def test_finds_each_byte_that_fits(parts, room):
    data, positions = b"".join(parts), np.empty(room, np.int64)
    count = kernels.lines.find_byte(array_of(data), 10, positions)
    assert positions[:count].tolist() == [i for i, byte in enumerate(data) if byte == 10][:room]


CHARACTERS = [
    *(character.encode() for character in "a\0\x80éя\u07ff\u0800中😀\U0010ffff"),
    b"a" * 30,
]
FAULTS = [
    *(b"\x80", b"\xbf" * 9, b"\xc0\x80", b"\xc1\xbf", b"\xc3", b"\xe0\x80\x80", b"\xe4\xb8"),
    *(b"\xed\xa0\x80", b"\xf0\x9f\x98", b"\xf4\x90\x80\x80", b"\xf8\x88\x80\x80\x80", b"\xff"),
]


def test_a_fault_survives_at_every_offset_and_after_every_character():
    for offset in range(54, 70):
        for character in CHARACTERS:
            for tail in (b"", b"a" * 70, "я".encode() * 40):
                before = b"a" * offset + character
                assert is_utf8(distinct_characters(array_of(before + tail)).tobytes())
                for fault in FAULTS:
                    data = array_of(before + fault + tail)
                    assert not is_utf8(distinct_characters(data).tobytes())


@settings(max_examples=300)
@given(st.lists(st.sampled_from(CHARACTERS * 12 + FAULTS), max_size=60).map(b"".join))
def test_distinct_characters_are_utf8_exactly_if_the_text_is(data):
    assert is_utf8(distinct_characters(array_of(data)).tobytes()) == is_utf8(data)


def test_text_with_no_repeated_character_is_checked_whole():
    data = "".join(map(chr, range(0x4E00, 0x6000))).encode()
    assert is_utf8(distinct_characters(array_of(data)).tobytes())
    assert not is_utf8(distinct_characters(array_of(data + b"\xff")).tobytes())


def rows_by_the_csv_module(text):
    """The line on which each row ends, and whether a quote then closes too early."""
    # The module is stricter than we are about spaces after a closing quote.
    reader = csv.reader(io.StringIO(re.sub('" +(?=[,\n])', '"', text), newline="\n"), strict=True)
    lines = []
    try:
        for _ in reader:
            lines.append(reader.line_num)
    except csv.Error as error:
        return lines, "expected after" in str(error)
    return lines, False


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*'",\na ', '""', ',"', '",', "x" * 29]), max_size=30))
def test_rows_end_where_the_csv_module_ends_them(parts):
    text = "".join(parts) + "\n"
    ends, lines = np.empty((2, 40), np.int64)
    count, stray = kernels.lines.find_rows(array_of(text.encode()), ord(","), True, ends, lines)
    assert (lines[:count].tolist(), stray) == rows_by_the_csv_module(text)
    newlines = [i for i, character in enumerate(text) if character == "\n"]
    assert ends[:count].tolist() == [newlines[line - 1] for line in lines[:count]]
