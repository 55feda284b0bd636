"""Subtitles are scored by their words alone, a recording at a time."""

import pytest

import fastbleu as fb
from tests.support.files import save

pytestmark = pytest.mark.usefixtures("here")

WORDS = "tom & ann left in 1999 when x < y"
SRT = """1
00:00:01,000 --> 00:00:02,000
{\\an8}<i>tom & ann</i>
<font color="red">left</font>

3
00:00:05,000 --> 00:00:06,000
when x < y

2
00:00:03,000 --> 00:00:04,000
in
1999
"""
VTT = """WEBVTT - a title
Kind: captions

NOTE a remark
of two lines

opening
00:01.000 --> 00:02.000 align:start
<v Bob>tom &amp; ann<00:00:01.500><c.loud> left</c>

00:02.000 --> 00:03.000

closing
00:00:03.000 --> 00:00:06.000
in 1999 when x &lt; y
"""


def wer(reference, hypothesis, **options):
    return fb.score_files(hypothesis, reference, [fb.WER()], **options)[0]


def cues(*texts):
    timed = (f"{i}\n00:00:0{i},000 --> 00:00:0{i},900\n{text}\n" for i, text in enumerate(texts, 1))
    return "\n".join(timed)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "text"), [("talk.srt", SRT), ("talk.VTT", VTT)])
def test_only_the_words_are_read(name, text, end):
    save(name, text.replace("\n", end).encode("utf-8-sig"))
    save("plain.txt", [WORDS])
    save("other.srt", cues(WORDS))
    for files in (name, "plain.txt"), ("plain.txt", name), ("other.srt", name):
        result = wer(*files)
        assert (result.score, result.hits) == (0, 10)


@pytest.mark.parametrize("text", [SRT, VTT])
def test_subtitles_under_another_name_are_recognized(text):
    save("talk.txt", text)
    save("other.srt", cues(WORDS))
    with pytest.warns(fb.InputWarning, match="format subtitles"):
        assert wer("other.srt", "talk.txt").score == 0


def test_recordings_pair_by_the_part_of_the_path_that_differs():
    for name, text in ("ep.1", "a b"), ("ep.2", "c d"):
        save(f"{name}.en.srt", cues(text))
        save(f"{name}/heard.srt", cues(*text.split()))
    result = wer("*.en.srt", ["ep.2/heard.srt", "ep.1/heard.srt"])
    assert (result.score, result.segments) == (0, 2)


def test_rolling_captions_count_each_line_once():
    save("ref.srt", cues("a b c", "d", "d"))
    save("hyp.srt", cues("a", "a", "a\nb", "b", "b\nc", "c\nd d"))
    with pytest.warns(fb.InputWarning, match="rolling"):
        result = wer("ref.srt", "hyp.srt")
    assert (result.score, result.hits) == (0, 5)


@pytest.mark.parametrize(
    "text",
    [
        "plain words\n",
        SRT.replace("00:00:05,000 -->", "5 -->"),
        VTT.replace("00:01.000 -->", "1 -->"),
    ],
)
def test_a_cue_that_cannot_be_read_is_an_error(text):
    save("bad.srt", text)
    with pytest.raises(fb.InputError, match=r"bad\.srt.*a cue follows a blank line"):
        wer("bad.srt", "bad.srt")


def test_an_empty_file_is_an_error():
    with pytest.raises(fb.InputError, match=r"ref\.srt is empty"):
        wer(save("ref.srt", ""), save("hyp.srt", SRT))
