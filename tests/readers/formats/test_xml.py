"""WMT's XML since 2021, and NIST's."""

import json

import pytest

import fastbleu as fb
from tests.support.files import assert_reads, save

pytestmark = pytest.mark.usefixtures("here")

OURS = ["AT&T sold <it> today", "we walk home now", "the cat sat down"]
THEIRS = [["AT&T sold <it> today", "AT&T sold it"], ["we walk home", "we go"], ["a cat sat down"]]

SYSTEM = """<hyp system="mine" lang="en"><p>{}</p></hyp>"""
WMT = f"""<?xml version='1.0' encoding='utf-8'?>
<dataset id="news"><collection id="general">
  <doc id="a" origlang="de">
    <src lang="de"><p><seg id="1">eins</seg><seg id="2">zwei</seg></p></src>
    <!-- <ref><seg id="1">old</seg></ref> -->
    <ref lang="en" translator="A"><p>
      <seg src-id="9" id="1">AT&amp;T sold &lt;it&gt; today</seg> <seg id="2">we walk
home</seg></p></ref>
    <ref lang="en" translator="B"><p><seg id="2">we go</seg>
      <seg id="1">AT&#38;T sold it</seg></p></ref>
    <hyp system="mine"><seg id="1"><![CDATA[AT&T sold <it> today]]></seg>
      <seg id="2">we walk home now</seg></hyp>
  </doc>
  <doc id="suite" testsuite="x">{SYSTEM.format('<seg id="1">extra</seg>')}</doc>
  <doc id="b"><src><seg id="1">drei</seg></src>
    <ref translator="A"><seg id="1">a cat sat down</seg></ref>
    {SYSTEM.format('<seg id="1">the cat sat down</seg>')}</doc>
</collection></dataset>
"""


def test_one_file_with_sources_references_and_a_system():
    path, plain = save("all.xml", WMT), save("hyp.txt", OURS)
    assert_reads(path, None, (OURS, THEIRS))
    assert_reads(path, path, (OURS, THEIRS))
    assert_reads(plain, path, (OURS, THEIRS))
    assert_reads(plain, path, (OURS, THEIRS), ref_format="sgml")
    with pytest.warns(fb.InputWarning, match="read in the format xml"):
        assert_reads(plain, save("test", WMT), (OURS, THEIRS))


def test_the_sets_of_nist():
    sets = (
        f'<refset refid="{n}"><doc docid="d"><seg id="1">{text}</seg></doc></refset>'
        for n, text in enumerate(THEIRS[1])
    )
    path = save("ref.xml", f"<mteval>{''.join(sets)}</mteval>")
    assert_reads(save("hyp.txt", OURS[1:2]), path, (OURS[1:2], THEIRS[1:2]))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WMT.replace("hyp", "src"), "no <hyp> element"),
        (WMT.replace("ref", "src"), "no <ref> element"),
        (
            WMT.replace("</doc>", '<hyp system="other"><seg id="1"/></hyp></doc>'),
            "several systems: 'mine', 'other'",
        ),
        (WMT.replace("&amp;", "&"), "not XML .*line 7.*hyp_format='sgml'"),
        (WMT[:-30], "not XML"),
        (WMT.replace('<seg id="2">', "<seg>"), "without an id"),
        (f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><seg id="1">&e9;</seg>', "not XML"),
    ],
    ids=range(7),
)
def test_faults_are_named(text, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.score_files(save("a.xml", text), None, [fb.BLEU()])


OTHERS = ["AT&T sold", "we go", "a cat sat down"]
SEVERAL = (
    WMT.replace('id="a"', 'id="a" domain="news"')
    .replace('id="b"', 'id="b" domain="social"')
    .replace(
        "\n  </doc>",
        '<hyp system="other"><seg id="1">AT&amp;T sold</seg><seg id="2">we go</seg></hyp></doc>',
    )
    .replace(
        "</doc>\n</coll", '<hyp system="other"><seg id="1">a cat sat down</seg></hyp></doc></coll'
    )
)


def test_columns_choose_a_system_and_a_translator():
    path = save("all.xml", SEVERAL)
    assert_reads(path, None, (OTHERS, THEIRS), hyp_column="other")
    first = [references[:1] for references in THEIRS]
    assert_reads(path, None, (OURS, first), hyp_column="mine", ref_column="A")
    assert_reads(save("hyp.txt", OURS), path, (OURS, first), ref_column="A")
    for options, cause in [
        ({}, "choose one with hyp_column="),
        ({"hyp_column": "A"}, "no system 'A': it has 'mine', 'other'"),
        ({"hyp_column": "mine", "ref_column": "C"}, "no translator 'C': it has 'A', 'B'"),
    ]:
        with pytest.raises(fb.InputError, match=cause):
            fb.score_files(path, None, [fb.BLEU()], **options)


@pytest.mark.parametrize("references", [[], ["all.xml"]])
def test_a_sweep_ranks_every_system_by_domain(command, references):
    save("all.xml", SEVERAL), save("new", OURS[:2] + OTHERS[2:])
    arguments = "sweep", *references, "-i", "all.xml", "new", "-f", "json", "--group-by"
    status, out, _ = command(*arguments, "domain", "--baseline", "other")
    systems = {"mine": OURS, "other": OTHERS, "new": OURS[:2] + OTHERS[2:]}
    expected = fb.sweep(systems, THEIRS, groups=["news", "news", "social"], baseline="other")
    assert (status, json.loads(out)["rows"]) == (0, expected.records())
    assert "no <doc> of all.xml has the attribute 'genre'" in command(*arguments, "genre")[2]


def test_a_sweep_does_not_guess_whose_references_hold(command):
    save("a.xml", SEVERAL), save("b.xml", SEVERAL.replace('system="', 'system="new '))
    assert "may have different references" in command("sweep", "-i", "a.xml", "b.xml")[2]
    assert command("sweep", "a.xml", "-i", "a.xml", "b.xml")[0] == 0
