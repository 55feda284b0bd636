"""A file scored by a back-off model on a Dask cluster, whose workers each load the model once."""

import functools
from collections.abc import Generator, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from fastbleu.checks.findings import Finding
from fastbleu.engine.cluster import mapping_on
from fastbleu.errors import InputError
from fastbleu.language_models import arpa
from fastbleu.language_models.backoff_model import BackoffModel
from fastbleu.language_models.scoring import ScoredChunk
from fastbleu.language_models.text_stream import read_file_chunk
from fastbleu.language_models.word_settings import unit_from
from fastbleu.parallel import process_lock
from fastbleu.readers.align.aligned import FileChunk
from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.shards import Shard
from fastbleu.tokenizers.units import Words

_loading = process_lock()


def scored_on(
    client: Any, source: Source, path: str, settings: dict[str, Any], keep: bool, as_is: bool
) -> Generator[ScoredChunk, None, None]:
    """In order. Unless `keep` is set, a chunk has one row of totals for all its texts."""
    if Shard(path).is_stream:
        raise InputError(
            f"a cluster's workers cannot read the model from {Shard(path).name}",
            hint="save it as a file on storage that they share",
        )
    with arpa.reading(path) as reader:
        unit, finding = unit_from(reader.comments, path, settings)
    model = Path(path).absolute()
    task = functools.partial(_score, source, model, model.stat().st_size, unit, keep, as_is)
    metrics, told = set(), [finding] if finding else []
    with mapping_on(client, [source], task, large=keep, alone=True, units=[unit]) as (_, outcomes):
        for chunk in chain.from_iterable(outcomes):
            metrics.add(chunk.metric)
            if len(metrics) > 1:
                raise _another_model(model)
            yield chunk._replace(findings=told + chunk.findings)


def _score(
    source: Source,
    path: Path,
    size: int,
    unit: Words,
    keep: bool,
    as_is: bool,
    chunks: Iterable[FileChunk],
) -> list[ScoredChunk]:
    if (status := path.stat()).st_size != size:
        raise _another_model(path)
    with _loading():
        model, findings = _loaded(path, unit, (size, status.st_mtime_ns))
    readers = (functools.partial(read_file_chunk, source, chunk, unit) for chunk in chunks)
    return [
        (chunk if keep else chunk.summed())._replace(findings=findings + chunk.findings)
        for chunk in model.scorer(as_is).chunks(readers, 1)
    ]


@functools.lru_cache(maxsize=1)
def _loaded(path: Path, unit: Words, _file_version: object) -> tuple[BackoffModel, list[Finding]]:
    with arpa.reading(str(path)) as reader:
        return BackoffModel(reader.tables(), unit), reader.findings


def _another_model(path: Path) -> InputError:
    return InputError(f"{path} is not the same model on every machine, or has just changed")
