"""A run as Markdown: every case for the terminal, and the main ones for the manual."""

import re
import textwrap

START, END = "<!-- Written by scripts/benchmark: start -->", "<!-- end -->"

# How a note that a case saves is worded. Any other is shown by its name.
NOTES = {
    "extra_megabytes": "allocates at most {:,.0f} MB",
    "peak_megabytes": "the process peaks at {:,.0f} MB",
    "peak_megabytes_for_10M": "for 10M lines at {:,.0f} MB",
    "time_ratio_for_10M": "10M lines take {:.1f} times as long",
    "load_megabytes": "loading adds {:,.0f} MB",
    "peer_load_megabytes": "and {:,.0f} MB in the peer",
    "gil_share": "{:.0%} of one worker's time may hold the GIL",
    "review_share": "choosing and checking take {:.1%} of it",
    "first_run_seconds": "a checkout that must compile its kernels first takes {:.1f} s",
    "seconds_per_task": "a task's overhead is {:.4f} s",
    "pairs_per_second": "one core scores {:,.0f} pairs a second",
    "billion_scoring_seconds": "that predicts {:,.0f} s of scoring for a billion pairs on 64 cores",
    "billion_overhead_seconds": "their tasks would add at most {:,.0f} s",
}

# The cases of the manual and its chart. Each has its standard peer, then the fast rewrites of it.
HEADLINES = {
    "BLEU, 1M pairs of strings$": ("sacrebleu", "bleuscore", "sacrebleu-mojo"),
    "BLEU, 1M-line files, whole process": ("sacrebleu",),
    "BLEU sentence scores, 1M padded pairs$": ("NLTK `corpus_bleu`",),
    "chrF, 200,000 pairs$": ("sacrebleu", "sacrebleu-mojo"),
    "TER, 200,000 pairs of strings$": ("sacrebleu",),
    "ROUGE-1, 2 and L, ": ("rouge-score", "rouge-rust", "rouge-score-rs"),
    "ROUGE-1, .* with stems, .* pairs$": ("rouge-score", "rouge-score-rs"),
    "WER, .* pairs of strings": ("jiwer", "werx", "fastwer"),
    "CER, .* pairs of strings": ("jiwer", "fastwer"),
    "WER after Whisper's normalizer, ": ("the normalizer and jiwer",),
    "METEOR, .* pairs$": ("NLTK",),
    "CIDEr from raw text": ("pycocoevalcap with its tokenizer",),
    "Exact match and F1": ("torchmetrics",),
    "ANLS": ("anls",),
    "Scoring .* back-off model": ("kenlm",),
    "Perplexity from .* float32 logits$": ("torch cross_entropy",),
    "Pairwise chrF": ("fastchrf",),
    "BLEU, one test set": ("the `sacrebleu` command",),
    "BLEU, 5,000 pairs one at a time": ("sacrebleu",),
}

# The cases whose notes the manual gives too.
NOTED = (
    "Choosing and checking, BLEU$|BLEU, one test set|`-m bleu`,|`-m bleu -sl`,|.* on a Dask cluster"
)


def headlines(run):
    """Each main case's title and record, with its ratios to the standard and the fastest peer."""
    for pattern, (standard, *others) in HEADLINES.items():
        for title, case in run["cases"].items():
            if re.match(pattern, title):
                found = ratios(case)
                fastest = min(found.keys() & {standard, *others}, key=found.get)
                yield title, case, {peer: found[peer] for peer in (standard, fastest)}


def missing(run):
    """The patterns of the main cases that the run lacks."""
    return [one for one in HEADLINES if not any(re.match(one, title) for title in run["cases"])]


def ratios(case):
    return {peer["name"]: peer["seconds"] / case["seconds"] for peer in case["peers"]}


def duration(seconds):
    value, unit = (seconds * 1000, "ms") if seconds < 1 else (seconds, "s")
    return f"{value:,.0f} {unit}" if value >= 10 else f"{value:.2g} {unit}"


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x"


def _peer_cells(peer, ratio):
    sliced = f" (from {100 * peer['share']:.2g}%)" if peer["share"] < 1 else ""
    target = (
        peer["target"]
        and f"{round(peer['target'], 2):,g}x, {'met' if ratio >= peer['target'] else '**not met**'}"
    )
    return [peer["name"], duration(peer["seconds"]) + sliced, f"**{times(ratio)}**", target or ""]


def _rows(title, case):
    own = [title, duration(case["seconds"]), duration(case["read_seconds"])]
    peers = list(map(_peer_cells, case["peers"], ratios(case).values())) or [[""] * 4]
    for cells in peers:
        yield f"| {' | '.join([*own, *cells])} |"
        own = [""] * 3


def _notes(run, titles=""):
    """A list item for each case whose title matches and which saved more than its times."""
    for title, case in run["cases"].items():
        notes = [
            NOTES.get(name, name.replace("_", " ") + " {:,.4g}").format(value)
            for name, value in case.items()
            if name not in ("seconds", "read_seconds", "peers")
        ]
        if notes and re.match(titles, title):
            yield f"- {title}: {'; '.join(notes)}."


def _setting(run):
    versions = ", ".join(f"{name} {number}" for name, number in run["versions"].items())
    return f"Measured on {run['workload']}. Machine: {run['machine']}. {versions}."


def markdown(run):
    cases = run["cases"].items()
    return "\n".join(
        [
            _setting(run),
            "",
            "| Work | fastbleu | Plain read | Peer | Peer's time | Ratio | Target |",
            "| --- | --: | --: | --- | --: | --: | --- |",
            *(row for title, case in cases for row in _rows(title, case)),
            "",
            *_notes(run),
        ]
    )


def write(run, page):
    rows = [
        f"| {title} | {duration(case['seconds'])} | "
        + "; ".join(f"**{times(ratio)}** {peer}" for peer, ratio in shown.items())
        + " |"
        for title, case, shown in headlines(run)
    ]
    header = ["| Work | fastbleu | Speed against the peer |", "| --- | --: | --- |"]
    notes = [textwrap.fill(note, 100, subsequent_indent="  ") for note in _notes(run, NOTED)]
    setting = textwrap.fill(_setting(run), 100)
    block = "\n".join([START, *header, *rows, "", *notes, "", setting, END])
    text = page.read_text(encoding="utf-8")
    text, found = re.subn(f"{START}.*{END}", lambda _: block, text, flags=re.DOTALL)
    assert found == 1, f"{page} has lost its markers"
    page.write_text(text, encoding="utf-8")
