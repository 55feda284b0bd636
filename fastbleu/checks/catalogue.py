"""The checks on text that serve every metric. A metric adds its own to these, in its `checks`."""

from fastbleu.checks.markers import language_tag, stray_marker
from fastbleu.checks.sample import Check
from fastbleu.checks.scripts import lost_marks, unspaced_words
from fastbleu.checks.sentences import scored_break
from fastbleu.checks.text import looks_tokenized, mixed_accents, words_as_references

TEXT_CHECKS: tuple[Check, ...] = (
    stray_marker,
    language_tag,
    scored_break,
    looks_tokenized,
    words_as_references,
    mixed_accents,
    unspaced_words,
    lost_marks,
)
