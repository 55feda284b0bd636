"""`fastbleu explain --line` finds the same segment in every format that the main command reads."""

import json

import pytest

HYPOTHESES, REFERENCES = ["one two", "the café sat", "x y"], ["one", "the café sits down", "x"]
BACKWARDS = [*enumerate(HYPOTHESES)][::-1]


def sgml(kind, texts):
    segments = [f'<seg id="{number}">{text}</seg>' for number, text in enumerate(texts, 1)]
    return [f'<{kind} setid="s">', '<doc docid="d">', *segments, "</doc>", f"</{kind}>"]


def numbered(template, pairs):
    return [template.format(*pair) for pair in pairs]


# The lines of the hypotheses' file and of the references', and the flags that describe them.
LAYOUTS = {
    "keyed": (
        numbered("u{} {}", BACKWARDS),
        numbered("u{} {}", enumerate(REFERENCES)),
        "--table-format keyed",
    ),
    "trn": (
        numbered("{1} (u{0})", BACKWARDS),
        numbered("{1} (u{0})", enumerate(REFERENCES)),
        "--table-format trn",
    ),
    "sgml": (sgml("tstset", HYPOTHESES), sgml("refset", REFERENCES), "--table-format sgml"),
    "fairseq": (numbered("D-{}\t-0.5\t{}", BACKWARDS), REFERENCES, "--hyp-format fairseq"),
    "nbest": (
        numbered("{0} ||| {1} ||| f ||| -1\n{0} ||| worse ||| f ||| -2", enumerate(HYPOTHESES)),
        REFERENCES,
        "--hyp-format nbest",
    ),
    "ids": (
        ["id,text", *numbered("{},{}", BACKWARDS)],
        ["id,text", *numbered("{},{}", enumerate(REFERENCES))],
        "--table-format csv --id-column id --hyp-column text --ref-column text",
    ),
    "path": (
        [json.dumps({"choices": [{"text": text}]}) for text in HYPOTHESES],
        REFERENCES,
        "--hyp-format jsonl --hyp-column choices.0.text",
    ),
    "no header": (
        numbered("{}\t{}", enumerate(HYPOTHESES)),
        REFERENCES,
        "--hyp-format tsv --no-header --hyp-column 2",
    ),
    "subwords": (["one two", "the ca@@ fé sat", "x y"], REFERENCES, "--remove-bpe @@"),
}


@pytest.mark.parametrize("metric", ["bleu", "wer"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(layout, metric, write_lines, command):
    hypotheses, references, flags = LAYOUTS[layout]
    files = write_lines("ref", references), "-i", write_lines("hyp", hypotheses)
    status, output, errors = command("explain", *files, "-n", 2, "-m", metric, *flags.split())
    assert (status, errors) == (0, "")
    typed = command("explain", HYPOTHESES[1], REFERENCES[1], "-m", metric)[1]
    assert output.replace("|remove-bpe:@@", "") == typed


def test_an_encoding_for_one_side(write_lines, command, tmp_path):
    (tmp_path / "hyp").write_text("\n".join(HYPOTHESES), encoding="cp1252")
    files = write_lines("ref", REFERENCES), "-i", tmp_path / "hyp", "--hyp-encoding", "cp1252"
    assert command("explain", *files, "-n", 2) == command("explain", HYPOTHESES[1], REFERENCES[1])


def test_an_absent_hypothesis(write_lines, command):
    files = write_lines("ref", ["u1 a", "u2 b c"]), "-i", write_lines("hyp", ["u1 a"])
    arguments = "explain", *files, "-n", 2, "--table-format", "keyed", "-m", "wer"
    assert "--missing empty" in command(*arguments)[2]
    status, output, errors = command(*arguments, "--missing", "empty")
    assert (status, output) == command("explain", "", "b c", "-m", "wer")[:2]
    assert "empty" in errors


@pytest.mark.parametrize(("mark", "text"), [("@@", "a c@@ at"), ("sentencepiece", "▁a ▁c at")])
def test_subwords_are_joined_in_typed_texts_too(command, mark, text):
    assert command("explain", text, text, "--remove-bpe", mark) == command(
        "explain", "a cat", "a cat"
    )
