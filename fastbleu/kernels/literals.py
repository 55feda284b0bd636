"""Steps that recognize ASCII letters, and fixed texts in any ASCII letter case."""

from fastbleu.kernels.runtime.jit import Bytes, inline

_CAPITAL_A, _CAPITAL_Z, _SMALL_A, _SMALL_Z, _ZERO, _NINE, _UNDERSCORE = b"AZaz09_"


@inline
def is_small(byte: int) -> bool:
    return bool(_SMALL_A <= byte <= _SMALL_Z)


@inline
def is_letter(byte: int) -> bool:
    return bool(_SMALL_A <= byte | 0x20 <= _SMALL_Z)


@inline
def is_in_name(byte: int) -> bool:
    return bool(
        _SMALL_A <= byte | 0x20 <= _SMALL_Z or _ZERO <= byte <= _NINE or byte == _UNDERSCORE
    )


@inline
def literal_size(data: Bytes, position: int, end: int, table: Bytes) -> int:
    """The size of the first text in `table` that stands at `position`, or 0.

    Each entry of the table is a size, and that many bytes in lower case.
    """
    entry = 0
    while entry < len(table):
        size, same = int(table[entry]), 0
        while same < min(size, end - position):
            byte = data[position + same]
            if byte | 0x20 * (_CAPITAL_A <= byte <= _CAPITAL_Z) != table[entry + 1 + same]:
                break
            same += 1
        if same == size:
            return size
        entry += size + 1
    return 0
