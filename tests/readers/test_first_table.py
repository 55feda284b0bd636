"""Every command in the table that opens docs/files.md gives the score of the clean text."""

import json
import re
import shlex
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

import fastbleu as fb
from tests.support.files import HYPOTHESES, REFERENCES, SHUFFLED, fairseq_log, save, save_table

PAGE = (Path(fb.__file__).parent.parent / "docs/files.md").read_text("utf-8")
COMMANDS = re.findall(r"(?m)^\|.*\| `fastbleu (.*)` \|$", PAGE.partition("\n## ")[0])

OURS = [text.encode("cp1252", "ignore").decode("cp1252") + " café" for text in HYPOTHESES]


def lines(template, order=range(40)):
    return [template.format(i=i, ours=OURS[i], theirs=REFERENCES[i]) for i in order]


def records(record, order=range(40)):
    return [record(i, OURS[i], REFERENCES[i]) for i in order]


def segments(texts):
    return [f'<seg id="{i}">{text}</seg>' for i, text in enumerate(texts, 1)]


def answer(text):
    return {"body": {"choices": [{"message": {"content": text}}]}}


LINES = {
    "ref.txt": REFERENCES,
    "hyp.txt": OURS,
    "rows.tsv": lines("{i}\t{ours}\t{theirs}"),
    "columns.json": json.dumps({"prediction": OURS, "reference": REFERENCES}),
    "generate.log": list(fairseq_log(hypotheses=OURS)),
    "nbest.txt": lines("{i} ||| {ours} ||| lm= -2 ||| -1\n{i} ||| worse ||| lm= -9 ||| -5"),
    "text": lines("utt-{i} {theirs}"),
    "decoded": lines("utt-{i} {ours}", SHUFFLED),
    "ref.trn": lines("{theirs} (utt-{i})"),
    "hyp.trn": lines("{ours} (utt-{i})", SHUFFLED),
    "ref.stm": lines("call A ann {i}.0 {i}.9 {theirs}"),
    "hyp.ctm": [f"call A {i}.2 0.1 {word}" for i, text in enumerate(OURS) for word in text.split()],
    "ref.srt": lines("{i}\n00:00:{i:02},000 --> 00:00:{i:02},900\n{theirs}\n"),
    "hyp.vtt": ["WEBVTT\n", "00:00.000 --> 00:09.000", *map(escape, OURS)],
    "test.xml": [
        '<dataset><doc id="a"><ref>',
        *segments(map(escape, REFERENCES)),
        "</ref></doc></dataset>",
    ],
    "ref.sgm": ['<doc docid="a">', *segments(REFERENCES), "</doc>"],
    "hyp.sgm": ['<doc docid="a">', *segments(OURS), "</doc>"],
    "captions.json": json.dumps(
        {"annotations": records(lambda i, h, r: {"image_id": i, "caption": r})}
    ),
    "results.json": json.dumps(records(lambda i, h, r: {"image_id": i, "caption": h}, SHUFFLED)),
    "hyp.bpe": [text.replace("café", "ca@@ fé") for text in OURS],
    "windows.txt": "\r\n".join(OURS).encode("cp1252"),
}
TABLES = {
    "rows.csv": records(lambda i, h, r: {"prediction": h, "reference": r}),
    "out/": records(lambda i, h, r: {"prediction": h}),
    "samples.jsonl": records(lambda i, h, r: {"filtered_resps": [h], "target": str([r, r])}),
    "chats.jsonl": records(lambda i, h, r: {"messages": [{"role": "assistant", "content": h}]}),
    "ref.csv": records(lambda i, h, r: {"id": i, "gold": r}),
    "hyp.jsonl": records(lambda i, h, r: {"id": i, "output": h}, SHUFFLED),
    "devset.csv": records(lambda i, h, r: {"mr": f"name[{i}]", "ref": r}, [*range(40), 3, 3]),
    "ref.jsonl": records(lambda i, h, r: {"custom_id": f"r{i}", "gold": r}),
    "batch.jsonl": records(lambda i, h, r: {"custom_id": f"r{i}", "response": answer(h)}, SHUFFLED),
}


def test_the_table_is_found():
    assert len(COMMANDS) >= 18


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("line", COMMANDS)
def test_the_command(command, line):
    words = shlex.split(line)
    for name in words:
        if name in LINES:
            save(name, LINES[name])
        elif name in TABLES:
            save_table(name.replace("/", "/part-0.parquet"), TABLES[name])
    sides = [[" ".join(side)] if "ref.srt" in words else side for side in (OURS, REFERENCES)]
    (expected,) = fb.score(*sides, [fb.WER() if "wer" in words else fb.BLEU()])
    assert command(*words, "-b", "-w", 6)[:2] == (0, f"{expected.score:.6f}\n")
