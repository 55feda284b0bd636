"""One call's way through the rules: choose the settings, check the segments, and repair them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from fastbleu.checks.blanks import BlankReference, Empties, without_blank_references
from fastbleu.checks.choice import Checked, Choice, Evidence, Settings, census_of
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.findings import Caveat, Fault, Finding, Repair
from fastbleu.checks.held import Held, corpus_of, held, spread_in, stride_for
from fastbleu.checks.ids import ids_as_words
from fastbleu.checks.lists import with_lists_read
from fastbleu.checks.row_order import out_of_step
from fastbleu.checks.sample import HEAD_SEGMENTS, SAMPLED_SEGMENTS, Batch, Sample, Segments
from fastbleu.checks.text import unsplit_sentences
from fastbleu.checks.tokens import stray_tokens
from fastbleu.checks.writing import Writing
from fastbleu.errors import InputError
from fastbleu.text.tokens import Tokens

# Segments sampled from each system of a sweep after the first. More would rival the counting.
_LATER_SAMPLE = 48

# A later batch with fewer segments shows no habit, and one with this many is always worth a look.
_SMALL_BATCH, _LARGE_BATCH = 8, 4096

# An accumulator holds its first segments, up to this number and this size.
_OPENING_SEGMENTS, _OPENING_SIZE = 1024, 1 << 22

Outcome = TypeVar("Outcome")


class Inspection(NamedTuple):
    """What some segments add to the review of their system."""

    evidence: Evidence = Evidence()
    empties: Empties = Empties()
    spread: Sequence[Held] = ()

    def plus(self, other: "Inspection") -> "Inspection":
        evidence, spread = self.evidence + other.evidence, [*self.spread, *other.spread]
        return Inspection(evidence, self.empties.plus(other.empties), spread)


@dataclass(frozen=True)
class Inspector(Generic[Settings]):
    """Does to each chunk of a system what its first segments decided, on any thread or machine."""

    choice: Choice[Settings]
    repairs: tuple[Repair, ...]
    drops_blanks: bool

    def repaired(self, corpus: Batch) -> tuple[Batch, list[Finding]]:
        """The segments to count, and a finding if references were left out of them."""
        for repair in self.repairs:
            corpus = repair.applied_to(corpus)
        corpus, blank = without_blank_references(corpus) if self.drops_blanks else (corpus, None)
        return corpus, [blank] if blank else []

    def inspect(self, corpus: Batch) -> tuple[Batch, list[Finding], Inspection]:
        corpus, findings = self.repaired(corpus)
        findings += filter(None, [out_of_step(corpus)])
        evidence = self.choice.evidence_in(corpus, corpus.first)
        empties = Empties.of(corpus, self.choice.counting)
        return corpus, findings, Inspection(evidence, empties, spread_in(corpus))


@dataclass
class _Spread:
    """An even sample of a file's first `count` segments. `like` is an empty corpus."""

    like: Segments
    segments: Sequence[Held] = ()
    count: int = 0


class Review(Collector, Generic[Settings]):
    """The collector of a call that scores text. It makes one choice for all systems and batches.

    Segments in memory go through `admit`, and an accumulator's through `admit_batch`. A file goes
    through `open`, then `add` for each chunk, and then `close`.

    keeps_blanks: the caller has said that a blank reference is a real one.
    from_files: what is admitted has been through the readers.
    by_sentence: the caller reports no corpus score.
    """

    def __init__(
        self,
        metrics: Sequence[Settings],
        stance: Stance = Stance.SCORE,
        *,
        as_is: bool = False,
        keeps_blanks: bool = False,
        from_files: bool = False,
        by_sentence: bool = False,
    ) -> None:
        super().__init__(stance, as_is=all(one.as_is for one in metrics) if metrics else as_is)
        self.given, self._keeps_blanks = list(metrics), keeps_blanks
        self._from_files = from_files
        self._is_one_score = stance is Stance.SCORE and not by_sentence
        self.choice: Choice[Settings] | None = None
        self.empties = Empties()  # of the batches so far
        self.applied: tuple[Repair, ...] = ()  # to the last system, or to the batches
        self.has_rewritten = False  # the last system's references, as it might not another's
        self._writing = Writing()
        self._surveyed: str | None = None  # the file whose references are being counted
        self._may_start_again = False
        self._opening: tuple[Held, ...] = ()  # an accumulator's segments, while they are few
        self._opening_size = 0
        self._spreads: dict[str, _Spread] = {}  # by the name of each open file

    @property
    def metrics(self) -> list[Settings]:
        """What to count and sign with. Their settings are final once every segment is admitted."""
        return self.choice.metrics if self.choice else self.given

    def report(self, findings: Iterable[Finding | None], system: str | None = None) -> None:
        findings = list(findings)
        if self.repairs and any(metric.as_is for metric in self.given):
            for repair in (one for one in findings if isinstance(one, Repair) and one.changes_text):
                hint = "score the metrics that have as_is=True in a call of their own"
                raise InputError(repair.problem, place=repair.place, hint=hint)
        super().report(findings, system)

    def admit(
        self,
        corpus: Batch,
        *,
        system: str | None = None,
        aligned: bool = True,
        workers: int | None = None,
    ) -> Batch:
        """A whole system's segments, as they are to be counted with `metrics`.

        `aligned` is false for two lists whose rows are not meant to belong together.
        """
        if not len(corpus):
            return corpus
        size = _LATER_SAMPLE if self.choice else SAMPLED_SEGMENTS
        given, corpus = corpus, self._unlisted(corpus)
        self.choice = self.choice or self._choose(corpus)
        self.applied, is_unlisted = (), corpus is not given
        corpus = self._checked(corpus, self._sampled(corpus, size), system, aligned)
        self.has_rewritten = is_unlisted or bool(self.applied)
        if self.stance is Stance.SCORE:
            self.report_empties(Empties.of(corpus, self.choice.counting), system)
            self.fit([corpus], workers)
        return corpus

    def fit(self, corpora: Iterable[Segments], workers: int | None) -> None:
        """Show a system's segments, repaired, to the chosen metrics that await all references."""
        if self.choice and any(metric.awaited for metric in self.metrics):
            self.choice = self.choice.fitted(corpora, workers)

    def report_empties(self, empties: Empties, system: str | None = None) -> None:
        """Where each segment has a score of its own, that shows an empty text well enough."""
        shown = empties if self._is_one_score else Empties(unmatched=empties.unmatched)
        self.report(shown.caveats(), system)

    def admit_batch(self, corpus: Batch, first: int) -> tuple[Batch, bool]:
        """The segments after `first` earlier ones, or all so far if they must be counted again.

        Batches are sampled at the start, and then whenever their number of segments has doubled.
        """
        if not len(corpus):
            return corpus, False
        corpus = self._unlisted(corpus)
        is_held = self._has_room(corpus, first)
        revised = None
        if self.choice is None:
            self.choice = self._choose(corpus)
        elif (
            later := self.choice.after(self.choice.evidence_in(corpus, first))
        ) is not self.choice:
            before, self._writing = self._writing.script, later.evidence.census.writing
            # Accents and sentences show only in many rows, whereas one row shows its script.
            script = self._writing.script
            if is_held and (script is before or (script.has_spaces and before.has_spaces)):
                revised = later.revised()
            else:
                later.check_tolerable(f"the batch from segment {first + 1:,}")
            self.choice = revised.after(later.evidence) if revised else later
        doubles = first.bit_length() < (first + len(corpus)).bit_length()
        is_due = first < SAMPLED_SEGMENTS or doubles or len(corpus) >= _LARGE_BATCH
        found = self._sampled(corpus, SAMPLED_SEGMENTS) if is_due else []
        if len(corpus) < first + (len(corpus) < _SMALL_BATCH):  # too few of all to be a habit
            faults = [finding for finding in found if isinstance(finding, Fault)]
            found = [finding for finding in found if finding not in faults]
            found += [fault.as_caveat() for fault in faults if len(corpus) >= _SMALL_BATCH]
        corpus = self._checked(corpus, found, None, True)
        self.empties = self.empties.plus(Empties.of(corpus, self.choice.counting))
        if not is_held:
            self._opening = ()
            return corpus, False
        self._opening += tuple(held(corpus, first, np.arange(len(corpus))))
        if doubles and 0 < first < SAMPLED_SEGMENTS:  # a habit that no one batch is enough to show
            found = self._sampled(corpus_of(self._opening, corpus), SAMPLED_SEGMENTS)
            self.report(finding for finding in found if isinstance(finding, Fault))
        return (corpus_of(self._opening, corpus), True) if revised else (corpus, False)

    def open(
        self, head: Segments, sample: Segments, name: str, *, system: str | None, is_whole: bool
    ) -> Inspector[Settings]:
        """For the chunks of the file `name`, which starts with `head`, and that with `sample`."""
        if self.choice is None:
            self.choice = self._choose(head)
            self._surveyed = None if is_whole else name
        found, self.applied = self._sampled(sample, SAMPLED_SEGMENTS), ()
        self.report([*found, out_of_step(head)], system)
        if self._surveyed == name:
            self.choice = self.choice.without_census()
        self._spreads[name] = _Spread(corpus_of((), sample))
        return self._inspector(found)

    def add(self, name: str, inspection: Inspection, end: int) -> None:
        """Take in a chunk of the file `name`, which ends with segment `end`."""
        spread, stride, evidence = self._spreads[name], stride_for(end), inspection.evidence
        segments = (*spread.segments, *inspection.spread)
        spread.segments, spread.count = [one for one in segments if not one.number % stride], end
        if name == self._surveyed and self.choice:
            self.choice = self.choice.after(evidence)
            if not self._may_start_again and evidence.census.rows:
                self.choice.check_tolerable(f"by segment {end:,}")

    def close(self, name: str, system: str | None = None) -> None:
        """Check the whole of the file `name`, for what begins after the rows that `open` saw."""
        spread = self._spreads.pop(name, None)
        if spread is None or spread.count <= HEAD_SEGMENTS:
            return
        corpus, stride = corpus_of(spread.segments, spread.like), stride_for(spread.count)
        found = _in_sample(corpus, self.metrics, self._writing, SAMPLED_SEGMENTS, stride)
        self.report(map(_too_late, found), system)

    def until_settled(self, job: Callable[[], Outcome]) -> Outcome:
        """Run a job that reads files, and run it again if their later rows change the choice."""
        self._may_start_again = True
        outcome = job()
        if self.choice and (revised := self.choice.revised()):
            self._writing, self.choice = self.choice.evidence.census.writing, revised
            outcome = job()
        return outcome

    def copy(self) -> Self:
        """One that can take a batch, and be dropped if that is refused."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _has_room(self, corpus: Segments, first: int) -> bool:
        """Whether all the earlier segments are held, and these may be too."""
        if first != len(self._opening) or first + len(corpus) > _OPENING_SEGMENTS:
            return False
        if isinstance(corpus.hypotheses, Tokens):
            return False
        self._opening_size += int(corpus.hypotheses.sizes.sum() + corpus.references.sizes.sum())
        return self._opening_size <= _OPENING_SIZE

    def _unlisted(self, corpus: Batch) -> Batch:
        """The readers do this for files. In a pool, the references are a model's to write."""
        if self._from_files or not self.repairs or self.stance is Stance.POOL:
            return corpus
        corpus, finding = with_lists_read(corpus)
        self.report([finding])
        return corpus

    def _choose(self, corpus: Segments) -> Choice[Settings]:
        choice = Choice.of(self.given, corpus)
        self._writing = choice.evidence.census.writing
        return choice

    def _sampled(self, corpus: Segments, size: int) -> list[Finding]:
        assert self.choice
        ids = None if self._from_files else ids_as_words(corpus)  # the readers judge a file's
        return [*filter(None, [ids]), *_in_sample(corpus, self.metrics, self._writing, size)]

    def _inspector(self, found: list[Finding]) -> Inspector[Settings]:
        assert self.choice
        if self.repairs:
            new = (one for one in found if isinstance(one, Repair) and one.changes_text)
            self.applied = tuple({one.kind: one for one in (*self.applied, *new)}.values())
        return Inspector(self.choice, self.applied, self.repairs and not self._keeps_blanks)

    def _checked(
        self, corpus: Batch, found: list[Finding], system: str | None, aligned: bool
    ) -> Batch:
        if found or self.applied or not corpus.has_single_references:
            corpus, blank = self._inspector(found).repaired(corpus)
            found = found + blank
        if (disorder := out_of_step(corpus) if aligned else None) or found:
            self.report([*found, disorder], system)
        return corpus


def _too_late(finding: Finding) -> Finding:
    """Segments that are counted already cannot be repaired."""
    if isinstance(finding, Repair) and finding.changes_text:
        return Fault(finding.problem, place=finding.place, hint=finding.hint)
    return finding


def findings_in(corpus: Segments, metrics: Sequence[Checked]) -> list[Finding]:
    """All that a review would find, for an adapter, which scores the segments as they are."""
    if not len(corpus):
        return []
    found = _in_sample(corpus, metrics, census_of(corpus, 0, metrics).writing, SAMPLED_SEGMENTS)
    others = ids_as_words(corpus), without_blank_references(corpus)[1], out_of_step(corpus)
    return [*found, *filter(None, others)]


def findings_in_segment(texts: tuple[str, ...], metric: Checked) -> list[Finding]:
    """For a hypothesis and then its references, with as few steps as can be."""
    hypothesis, *references = texts
    sample = Sample.of_strings([hypothesis], references, metric.units)
    found = [finding for check in metric.checks if (finding := check(sample))]
    if len(references) > 1 and 0 < sum(not text.strip() for text in references) < len(references):
        found.append(BlankReference.in_segment(0))
    return found


def _in_sample(
    corpus: Segments, metrics: Sequence[Checked], writing: Writing, size: int, stride: int = 1
) -> list[Finding]:
    """Metrics that clean the text alike share a sample, and each check runs once on that."""
    found: list[Finding] = []
    alike: dict[object, list[Checked]] = {}
    for metric in metrics:
        unit = metric.units[0]
        alike.setdefault((unit.normalize, unit.clean, metric.as_is), []).append(metric)
    for group in alike.values():
        if isinstance(corpus.hypotheses, Tokens):
            own = [unsplit_sentences(corpus), stray_tokens(corpus, size)]
        else:
            units = [unit for one in group for unit in one.units]
            sample = Sample.of(corpus, units, writing, size, stride)
            checks = dict.fromkeys(check for metric in group for check in metric.checks)
            own = [check(sample) for check in checks]
        wanted = Caveat if group[0].as_is else Finding
        found += [finding for finding in own if isinstance(finding, wanted)]
    return found
