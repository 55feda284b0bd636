"""What decoders and test sets write on their lines: ids, scores, markup and subwords."""

import io
import json
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu import parallel
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.cleaning import SUBWORD_STEPS
from tests.support.files import (
    HYPOTHESES,
    REFERENCES,
    SHUFFLED,
    assert_scores,
    fairseq_log,
    save,
    score,
)

pytestmark = pytest.mark.usefixtures("small_chunks", "here")


def sgml(texts, order=range(4), system="ref"):
    yield '<tstset setid="news" srclang="any">'
    for document in order:
        yield f'<DOC sysid="{system}" docid="d{document}" genre="news">\n<p>'
        yield from (f'<seg id="{i + 1}"> {texts[10 * document + i]} </seg>' for i in range(10))
        yield "</p>\n</DOC>"
    yield "</tstset>"


def each(template, texts=HYPOTHESES, order=SHUFFLED):
    return [template.format(i=i, text=texts[i]) for i in order]


BY_NUMBER = {
    "fairseq": ("fairseq", list(fairseq_log())),
    "fairseq without D": ("fairseq", list(fairseq_log(kinds="SHP"))),
    "fairseq n-best": ("fairseq", list(fairseq_log(kinds="STHDPhdP"))),
    "moses": (
        "nbest",
        each("{i} ||| {text}  ||| lm: -3 ||| -1.5\n{i} ||| worse ||| lm: -9 ||| -7"),
    ),
    "marian": ("nbest", each("{i}||| {text}")),
    "codexglue": ("keyed", each("{i}\t{text}")),
    "padded": ("keyed", each("{i:03}\t{text}")),
    "sgml": ("sgml", list(sgml(HYPOTHESES))),
}
BY_NAME = {"keyed": "utt-{i} {text}", "trn": "{text} (spk_1-{i})"}


@pytest.mark.parametrize(("name", "lines"), BY_NUMBER.values(), ids=BY_NUMBER)
def test_against_plain_references(command, name, lines):
    files = save("hyp.out", "\ufeff" + "\r\n".join(lines)), save("ref.txt", REFERENCES)
    assert_scores(score(*files, hyp_format=name))
    status, _, err = command(files[1], "-i", files[0], "-o", "guessed.json")
    if name == "keyed":
        assert (status, "--hyp-format keyed" in err) == (1, True)
    else:
        assert f"read in the format {name}" in err
        with pytest.warns(fb.InputWarning, match=f"read in the format {name}"):
            assert_scores(score(*files))


@pytest.mark.parametrize("name", BY_NAME)
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_both_sides_by_name(command, name):
    ours = save("hyp.txt", each(BY_NAME[name], ["", *HYPOTHESES[1:]]))
    theirs = save("ref.txt", each(BY_NAME[name], REFERENCES, range(40)))
    assert_scores(score(ours, theirs, table_format=name), ["", *HYPOTHESES[1:]])
    assert_scores(score(save("plain.txt", HYPOTHESES), theirs, ref_format=name))
    told = {"keyed": "--table-format keyed", "trn": "read in the format trn"}[name]
    assert told in command(theirs, "-i", ours)[2]
    assert "-format" not in command(theirs, "-i", ours, "--table-format", "lines")[2]
    with pytest.raises(fb.InputError, match=r"plain.txt has no ids.*ref_format="):
        score(ours, "plain.txt", hyp_format=name)


def test_an_id_before_a_tab_is_no_reference(command):
    files = (
        save("r", ["0\twe walk home today and then we cook dinner"]),
        "-i",
        save("h", ["0\twe walk home today"]),
    )
    _, out, err = command(*files, "-b", "-w", 2)
    assert (out, "num-refs" in err, "--ref-format keyed" in err) == ("", False, True)
    assert command(*files, "-b", "-w", 2, "--as-is") == (0, "36.79\n", "")
    assert command(*files, "-b", "-w", 2, "--hyp-format", "keyed", "--ref-format", "keyed") == (
        0,
        "28.65\n",
        "",
    )


def test_a_log_has_its_own_references(command, monkeypatch):
    path = save("gen.log", fairseq_log())
    in_order = [[texts[i] for i in SHUFFLED] for texts in (HYPOTHESES, REFERENCES)]
    assert_scores(score(path, None, hyp_format="fairseq"), *in_order)
    assert_scores(score(save("hyp.txt", HYPOTHESES), path, ref_format="fairseq"), *in_order)
    labels = save("groups.txt", ["first"] + ["rest"] * 39)
    first = score(path, None, table_format="fairseq", groups=labels).by()["first"]
    assert_scores(first, HYPOTHESES[:1], REFERENCES[:1])
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(fairseq_log()).encode()))
    )
    out = command("--hyp-format", "fairseq", "-sl", "-f", "jsonl")[1]
    assert [json.loads(line)["id"] for line in out.splitlines()] == SHUFFLED
    other = save("b.log", fairseq_log(range(40)))
    swept = command(
        "sweep", "-i", path, other, "--hyp-format", "fairseq", "--baseline", path, "-f", "json"
    )
    assert {row["BLEU p"] for row in json.loads(swept[1])["rows"]} == {None, 1}


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        ("fairseq", [*fairseq_log(), *fairseq_log()], f"the id {SHUFFLED[0]} again"),
        ("fairseq", [*fairseq_log(), "D-40\tno score"], "line 203 is not in the format fairseq"),
        ("fairseq", HYPOTHESES, "no line that opens with D- or H-"),
        ("fairseq", fairseq_log(range(39)), "lacks the id 39, which ref.txt has"),
        ("nbest", [*each("{i} ||| {text}"), "", "words"], "line 42 is not in the format nbest"),
        ("keyed", [f"{i + 1} a" for i in range(40)], "lacks the id 0.*from 0"),
        ("keyed", [*each("{i} {text}"), "40 a"], "has the id 40, which ref.txt lacks"),
        ("keyed", [], "no segments"),
        ("trn", ["a (0)", "b"], "line 2 is not in the format trn"),
        ("sgml", ["<doc>", "<seg id=1>a", "<seg id=2>b</seg>"], "line 2 is not in the format sgml"),
        ("sgml", HYPOTHESES, "hyp.out is not in the format sgml"),
        (
            "sgml",
            [*sgml(HYPOTHESES, system="A"), *sgml(HYPOTHESES, system="B")],
            "several .*'A', 'B'",
        ),
    ],
    ids=range(12),
)
def test_faults_are_named(name, lines, cause):
    with pytest.raises(fb.InputError, match=cause):
        score(save("hyp.out", lines), save("ref.txt", REFERENCES), hyp_format=name)


def test_a_log_without_references_says_so():
    with pytest.raises(fb.InputError, match="no line that opens with T-"):
        score(save("gen.log", fairseq_log(kinds="SHD")), None, hyp_format="fairseq")


def test_blank_lines_at_the_end_of_the_plain_side():
    ours, theirs = save("hyp.out", each("{i} {text}")), save("ref.txt", [*REFERENCES, *[""] * 900])
    with pytest.warns(fb.InputWarning, match="ignored 900 blank lines .* ref.txt"):
        assert_scores(score(ours, theirs, hyp_format="keyed"))
    with pytest.warns(fb.InputWarning, match="ignored 899 blank lines"):
        result = score(save(ours, [*each("{i} {text}"), "40 a"]), theirs, hyp_format="keyed")
    assert_scores(result, [*HYPOTHESES, "a"], [*REFERENCES, ""])
    log = save("gen.log", fairseq_log(range(40)))
    with pytest.warns(fb.InputWarning, match="ignored 1 blank line .* hyp.txt"):
        assert_scores(score(save("hyp.txt", [*HYPOTHESES, ""]), log, ref_format="fairseq"))


def test_sgml_pairs_documents_by_name_and_leaves_the_text_alone():
    ours, theirs = (
        ["AT&T <said> 1 < 2 &amp; so on", *texts[1:]] for texts in (HYPOTHESES, REFERENCES)
    )
    files = save("hyp.sgm", sgml(ours, [2, 0, 3, 1], "mine")), save("ref.sgm", sgml(theirs))
    assert_scores(score(*files, table_format="sgml"), ours, theirs)


POOLS = {2: ["x", "a b c", "a b c", "a b"], 0: ["only"], 1: ["e f", "e f", "y"]}


@pytest.mark.parametrize(
    ("name", "template"), [("nbest", "{} ||| {} ||| 0"), ("fairseq", "H-{}\t0\t{}")]
)
def test_the_lines_of_an_id_are_a_pool(command, name, template):
    lines = [template.format(i, text) for i, pool in POOLS.items() for text in pool]
    pools = "mbr", save("pools.out", lines), "--hyp-format", name
    assert command(*pools) == (0, "only\ne f\na b c\n", "")
    assert [json.loads(line)["id"] for line in command(*pools, "-f", "json")[1].splitlines()] == [
        0,
        1,
        2,
    ]
    assert command(*pools, "-r", save("ref.txt", ["z", "y", "x"]))[1] == "only\ny\nx\n"
    longer = "-r", save("ref.txt", ["z", "y", "x", "w"])
    assert "lacks the id 3" in command(*pools, *longer)[2]
    assert command(*pools, *longer, "--missing", "empty")[1] == "only\ny\nx\n\n"
    assert command(*pools[:2])[:2] == command(*pools)[:2]
    save("pools.out", lines[:5])
    assert "lacks the id 1" in command(*pools)[2]


def test_commands_that_read_one_file(command):
    log, plain = save("gen.log", fairseq_log()), save("hyp.txt", HYPOTHESES)
    assert command("self-bleu", log, "--hyp-format", "fairseq", "-sl") == command(
        "self-bleu", plain, "-sl"
    )


@given(st.lists(st.lists(st.sampled_from([*"a @▁é▂", "@@", "@@ "])).map("".join)))
def test_subwords_are_joined_as_fairseq_joins_them(texts):
    bpe = [f"{text} ".replace("@@ ", "").rstrip() for text in texts]
    pieces = [
        text.replace(" ", "").replace("▁", " ").strip() if "▁" in text else text.rstrip()
        for text in texts
    ]
    assert SUBWORD_STEPS["@@"](Texts.of(texts)).strings() == bpe
    assert SUBWORD_STEPS["sentencepiece"](Texts.of(texts)).strings() == pieces


@pytest.mark.parametrize("marks", ["@@", "sentencepiece"])
def test_remove_bpe(command, monkeypatch, marks):
    def cut(text):
        return " ".join(
            (f"{w[0]}@@ {w[1:]}" if marks == "@@" else f"▁{w[0]} {w[1:]}")
            if w[1:]
            else "▁" * (marks != "@@") + w
            for w in text.split()
        )

    files = save("hyp.txt", map(cut, HYPOTHESES)), save("ref.txt", map(cut, REFERENCES))
    result = score(*files, remove_bpe=marks == "@@" or marks)
    assert_scores(result)
    assert f"remove-bpe:{marks}" in result.signature
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(cut, HYPOTHESES)).encode()))
    )
    printed = json.loads(command(files[1], "--remove-bpe", marks)[1])
    assert (printed["score"], printed["remove-bpe"]) == (round(result.score, 1), marks)
    plain = command("self-bleu", save("plain.txt", HYPOTHESES), "-b")
    assert float(plain[1]) > 0
    assert command("self-bleu", files[0], "-b", "--remove-bpe", marks) == plain
    assert f"remove-bpe:{marks}" in command("self-bleu", files[0], "--remove-bpe", marks)[1]


def wer(ours, theirs, **options):
    return fb.score_files(ours, theirs, [fb.WER()], **options)[0].score


def test_trn_as_sclite_and_sphinx_write_it():
    theirs = save("ref.trn", [";; a comment (c1)", "a b (SPK_1)", ";;", "c d (spk_2)"])
    assert wer(save("hyp.trn", ["c x (SPK_2 -310)", "a b (spk_1 -4.5)"]), theirs) == 25


def test_the_spans_of_moses_are_dropped():
    lines = [
        "0 ||| a b |0-1| c |2-2|  ||| lm: -3 ||| -1",
        "1 ||| the score |2-1| stood ||| 0 ||| 0",
    ]
    files = save("hyp.txt", lines), save("ref.txt", ["a b c", "the score |2-1| stood"])
    with pytest.warns(fb.InputWarning, match="spans.*dropped"):
        assert wer(*files, hyp_format="nbest") == 0
    (literal,) = fb.score_files(*files, [fb.WER(as_is=True)], hyp_format="nbest")
    assert literal.score == pytest.approx(200 / 7)


def test_a_tab_ends_an_id():
    theirs = save("ref.txt", ["u1 take.wav\ta b", "u1 other.wav \tc", "u2 d"])
    ours = save("hyp.txt", ["u2\td", "u1 other.wav\t", "u1 take.wav\ta b\t"])
    with warnings.catch_warnings(action="ignore"):
        assert wer(ours, theirs, table_format="keyed") == 25
    spaced = save("spaced.txt", ["u1 a b\t", "u2 c"])
    assert wer(spaced, save("ref.txt", ["u2 c", "u1 a b"]), table_format="keyed") == 0


def test_each_set_of_references_in_sgml_is_read():
    others = [f"{text} more" for text in REFERENCES]
    theirs = save("ref.sgm", [*sgml(REFERENCES, system="A"), *sgml(others, system="B")])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parallel, "CHUNK_SIZE", 10_000)
        result = score(save("hyp.txt", HYPOTHESES), theirs)
    assert_scores(result, HYPOTHESES, list(zip(REFERENCES, others, strict=True)))


def test_filter_finds_the_ids_of_trn_in_any_case(command):
    theirs = save("ref.trn", [";; a comment", "a b (U1)", "c d (U2)", "a c (U1)"])
    ours = save("hyp.trn", ["x y (u2)", "a b (u1)"])
    assert command("filter", theirs, "-i", ours, "--min", 50, "-o", "out")[0] == 0
    assert Path("out/ref.trn").read_text() == ";; a comment\na b (U1)\na c (U1)\n"
    assert Path("out/hyp.trn").read_text() == "a b (u1)\n"


def test_a_mistyped_log_is_no_lack_of_references():
    with pytest.raises(FileNotFoundError):
        score("generate.lgo", None)
