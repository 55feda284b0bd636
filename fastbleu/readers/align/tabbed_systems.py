"""sacrebleu's rule for stdin: each line holds every system's hypothesis, between tabs."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice

import numpy as np

from fastbleu.errors import InputError, counted
from fastbleu.parallel import ordered_map
from fastbleu.readers.align.aligned import FileChunk, chunks_of_files
from fastbleu.readers.align.passes import FileChunks, Pass
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import finished
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace


def pass_between_tabs(sources: Sequence[Source], workers: int | None) -> Pass:
    """The first source's first line, which is read at once, says how many systems there are."""
    together = chunks_of_files(sources, workers=workers)
    opening = list(islice(together, 1))
    systems = opening[0].blocks[0].rows[:1].checked().strings()[0].rstrip().count("\t") + 1

    def apart(chunk: FileChunk) -> list[FileChunk]:
        lines, *shared = chunk.blocks
        beside = [Block.of(block.parsed()) for block in shared]
        columns = _columns(sources[0], lines, systems)
        return [FileChunk([column, *beside], chunk.first) for column in columns]

    def chunks() -> FileChunks:
        with closing(together):
            for parts in ordered_map(apart, chain([opening.pop()], together), workers):
                yield from parts

    return Pass([f"System {number + 1}" for number in range(systems)], chunks())


def _columns(source: Source, block: Block, systems: int) -> list[Block]:
    raw: Texts = block.rows.checked()
    ends = without_trailing_whitespace(raw).ends
    tabs = np.flatnonzero(raw.data[raw.starts[0] : raw.ends[-1]] == ord("\t")) + raw.starts[0]
    first = np.searchsorted(tabs, raw.starts)
    # Tabs at the end of a line are either whitespace or empty hypotheses, whichever fits.
    fewest, most = (np.searchsorted(tabs, stops) - first + 1 for stops in (ends, raw.ends))
    if (odd := (fewest > systems) | (most < systems)).any():
        row = int(odd.argmax())
        raise InputError(
            f"{block.rows.where(row)} has {counted(fewest[row], 'tab-separated field')}, but "
            f"line 1 has {systems}, and on stdin a tab separates systems: to score tabs as spaces, "
            "give the hypotheses with -i FILE, or with -i - from stdin"
        )
    cuts = [tabs[first + system] for system in range(systems - 1)]
    spans = zip([raw.starts, *(cut + 1 for cut in cuts)], [*cuts, raw.ends], strict=True)
    findings = block[:1].parsed().findings
    parse = partial(finished, source, lambda texts: Parsed(texts, findings=list(findings)))
    return [Block(without_trailing_whitespace(Texts(raw.data, *span)), parse) for span in spans]
