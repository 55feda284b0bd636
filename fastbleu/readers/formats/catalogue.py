"""Every format that files can have. To add one, write its file and list its record here."""

from fastbleu.readers.formats.base import FileFormat
from fastbleu.readers.formats.coco import COCO
from fastbleu.readers.formats.ctm import CTM
from fastbleu.readers.formats.delimited import CSV, TSV
from fastbleu.readers.formats.fairseq import FAIRSEQ
from fastbleu.readers.formats.json_lines import JSON_LINES
from fastbleu.readers.formats.keyed import KEYED
from fastbleu.readers.formats.lines import LINES
from fastbleu.readers.formats.nbest import NBEST
from fastbleu.readers.formats.parquet import PARQUET
from fastbleu.readers.formats.sgml import SGML
from fastbleu.readers.formats.stm import STM
from fastbleu.readers.formats.subtitles import SUBTITLES
from fastbleu.readers.formats.trn import TRN
from fastbleu.readers.formats.xml import XML
from fastbleu.readers.io.shards import Shard

# Where several formats spot the same lines, the earliest wins.
FORMATS = {
    one.name: one
    for one in (
        JSON_LINES,
        CSV,
        TSV,
        PARQUET,
        LINES,
        FAIRSEQ,
        NBEST,
        COCO,
        XML,
        SGML,
        SUBTITLES,
        CTM,
        STM,
        TRN,
        KEYED,
    )
}


def format_by_suffix(shard: Shard) -> FileFormat | None:
    suffix = shard.suffix
    return next((one for one in FORMATS.values() if suffix in one.suffixes), None)
