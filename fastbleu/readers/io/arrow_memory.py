"""Under `ulimit -v`, pyarrow reserves much of the room, and aborts where it gets none."""

import mmap
from typing import Any

_AMPLE = 4 << 30

# Enough for the stacks of pyarrow's threads, and for what our own take meanwhile.
_MARGIN = 48 << 20


def is_cramped() -> bool:
    try:
        import resource
    except ImportError:  # Windows has no such limit
        return False
    return resource.getrlimit(resource.RLIMIT_AS)[0] in range(_AMPLE)


def pool_with_room(size: int) -> Any:
    """For parsing `size` bytes, or None for pyarrow's default. Raises MemoryError in good time."""
    if not is_cramped():
        return None
    import pyarrow as pa

    try:
        mmap.mmap(-1, _MARGIN + 4 * size).close()
    except OSError as error:
        raise MemoryError(str(error)) from error
    return pa.system_memory_pool()
