"""The options that say how files are read. Each field describes its own flag."""

import os
from dataclasses import dataclass, field, fields
from typing import Any

from fastbleu.errors import InputError, check_choice, check_integer
from fastbleu.limits import MAX_REFERENCES


def _flag(
    default: Any, help: str, *spellings: str, references: bool = False, **parsing: Any
) -> Any:
    """A field that commands offer as a flag, by default under its own name.

    `parsing` goes to argparse. A flag about `references` is left out where a command reads none.
    """
    flag = {"spellings": spellings, "references": references, "parsing": {"help": help, **parsing}}
    return field(default=default, metadata=flag)


@dataclass(frozen=True, kw_only=True)
class Reading:
    encoding: str = _flag("utf-8", "of every text file (default: utf-8)", "-e", "--encoding")
    hyp_column: str | None = _flag(
        None,
        "the column of a table that holds the hypotheses; any column may be a path, "
        "such as choices.0.message.content",
        metavar="NAME",
    )
    ref_columns: tuple[str, ...] = _flag(
        (),
        "a column of references, in the reference files or else beside the hypotheses; "
        "may be repeated",
        "--ref-column",
        references=True,
        metavar="NAME",
        action="append",
    )
    num_refs: int = _flag(
        1,
        "each line of a reference file holds N references, with tabs between them",
        "-nr",
        "--num-refs",
        references=True,
        metavar="N",
        type=int,
    )
    blank_ref: str | None = _flag(
        None,
        "what a blank reference is (default: missing, if its segment has another)",
        references=True,
        choices=("empty", "missing"),
    )
    table_format: str | None = _flag(
        None,
        "one of %(choices)s, where the suffix does not say; 'lines' reads any file as plain text",
        metavar="FORMAT",
    )
    hyp_format: str | None = _flag(
        None, "--table-format for the hypotheses alone", metavar="FORMAT"
    )
    hyp_encoding: str | None = _flag(
        None, "--encoding for the hypotheses alone", metavar="ENCODING"
    )
    ref_format: str | None = _flag(
        None, "--table-format for the references alone", references=True, metavar="FORMAT"
    )
    ref_encoding: str | None = _flag(
        None, "--encoding for the references alone", references=True, metavar="ENCODING"
    )
    id_column: str | None = _flag(
        None, "pair the rows of tables by this column, in any order", metavar="NAME"
    )
    missing: str = _flag(
        "error",
        "an absent or null hypothesis is an error (the default), is scored as empty, "
        "or is skipped with its references",
        choices=("error", "empty", "skip"),
    )
    remove_bpe: str | None = _flag(
        None,
        "first join the subwords of every text (default mark: @@)",
        nargs="?",
        const="@@",
        choices=("@@", "sentencepiece"),
    )
    no_header: bool = _flag(False, "number the columns of CSV or TSV from 1", action="store_true")
    quoting: str | None = _flag(
        None,
        "whether cells may stand between quotes (default: csv for CSV, none for TSV)",
        choices=("csv", "none"),
    )
    keep_columns: tuple[str, ...] = ()
    keep_ids: bool = False  # as one more kept column, where the segments have ids
    group_by: str | None = None  # a column, which is in `groups` if that is named
    groups: str | os.PathLike[str] | None = None  # a file of labels
    as_is: bool = False  # the metrics' setting: nothing is repaired, or refused for how it looks
    unanswered: bool = False  # the metrics take an empty list of references for one empty text

    def __post_init__(self) -> None:
        sides = [name for name in (self.hyp_encoding, self.ref_encoding) if name is not None]
        for encoding in self.encoding, *sides:
            _check_encoding(encoding)
        vars(self)["num_refs"] = check_integer("num_refs", self.num_refs, 1, MAX_REFERENCES)
        for option in fields(self):
            if choices := option.metadata.get("parsing", {}).get("choices"):
                allowed = dict.fromkeys([option.default, *choices])
                check_choice(option.name, getattr(self, option.name), allowed)
        check_choice("no_header", self.no_header, (False, True))
        single = [c for c in (self.hyp_column, self.id_column, self.group_by) if c is not None]
        for column in *single, *self.ref_columns, *self.keep_columns:
            if not isinstance(column, str):
                raise InputError(f"a column is named by a string, not by {column!r}")
        if not isinstance(self.groups, str | os.PathLike | None):
            raise InputError(
                "groups names a file with a label on each line",
                hint="for labels in memory, pass keep_sentences=True and call result.by(labels)",
            )

    @property
    def signed(self) -> dict[str, Any]:
        """The options that change the text, under the names that a signature takes them by."""
        return {"blank_is_missing": self.blank_ref == "missing", "remove_bpe": self.remove_bpe}

    @property
    def allows_absent(self) -> bool:
        return self.missing != "error"

    @property
    def has_labels(self) -> bool:
        return self.group_by is not None or self.groups is not None


def _check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{encoding!r} is not a text encoding", hint="try utf-8, utf-16 or cp1252"
        ) from error
