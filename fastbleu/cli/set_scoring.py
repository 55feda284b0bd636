"""One test set of a sweep, from its files to its table."""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

from fastbleu.cli import in_shell_words
from fastbleu.cli.options.outside_scores import ScoreFiles
from fastbleu.cli.options.reading import reading_from
from fastbleu.cli.parser import progress_from
from fastbleu.cli.sweep_files import SetFiles
from fastbleu.errors import InputError
from fastbleu.ranking.naming import group_names
from fastbleu.ranking.plan import Plan
from fastbleu.ranking.scoring import System, scored_table
from fastbleu.ranking.table import Table
from fastbleu.readers.align.systems import WholeSystems
from fastbleu.readers.io.locations import check_stdin_once, paths_of
from fastbleu.readers.io.placeholders import filled


class SetScoring:
    """Checks the options at once, and reads the files only in `table`.

    If `keep`, the table has every segment's statistics, and `systems` then has the texts.
    """

    def __init__(self, args: argparse.Namespace, files: SetFiles, *, keep: bool) -> None:
        self._args, self._files, self._keep = args, files, keep
        groups = args.groups and filled(args.groups, files.title)
        self._reading = replace(reading_from(args), groups=groups)
        self._scores = ScoreFiles(args, files)
        self._excluded: dict[str, int] = {}
        self.systems: dict[str, System] = {}
        references = [path for location in files.references for path in paths_of(location)]
        self.inputs = [
            *references,
            *(files.parts[path].path if path in files.parts else path for path in files.paths),
            *self._scores.paths,
            *filter(None, [groups, args.sources]),
        ]
        check_stdin_once(self.inputs)

    def table(self, plan: Plan) -> Table:
        args, files = self._args, self._files
        measures = self._scores.among_metrics(args)
        systems = WholeSystems(
            files.paths, files.references, self._reading, args.workers, files.parts
        )
        table = scored_table(
            {name: partial(self._load, systems, name) for name in files.systems},
            measures,
            plan,
            title=files.title,
            admitted=self.systems if self._keep else None,
            lengths=args.lengths,
            keep_going=args.keep_going,
            keep_sentences=self._keep,
            signed=self._reading.signed,
            keeps_blanks=self._reading.blank_ref == "empty",
            wording=in_shell_words,
            workers=args.workers,
            progress=progress_from(args),
        )
        return replace(table, excluded=self._excluded)

    def _load(self, systems: WholeSystems, name: str) -> System:
        system = System(systems.read(self._files.systems[name]), systems.labels, systems.lines)
        self._scores.check(name, system.listed)
        return self._without_excluded(system)

    def _without_excluded(self, system: System) -> System:
        if (labels := system.labels) is None or not self._args.exclude_group:
            return system
        titles = group_names(labels.values)
        dropped = np.isin(titles, self._args.exclude_group)
        self._excluded = {titles[at]: int(labels.sizes[at]) for at in np.flatnonzero(dropped)}
        if dropped.all():
            raise InputError("--exclude-group leaves no segments to score")
        return system.take(np.flatnonzero(~dropped[labels.codes]))
