"""Errors about transcripts name their cause, and a way on that suits the files."""

import pytest

FILES = {
    "a.stm": ["call A ann 0.0 2.0 we left"],
    "one.ctm": ["call 1 0.1 0.3 we"],
    "other.ctm": ["talk A 0.1 0.3 we"],
    "a.srt": ["1", "00:00:01,000 --> 00:00:02,000", "we left"],
    "two.txt": ["we", "left"],
    "a.trn": ["we left (ann-1)"],
    "b.trn": ["we left (bob-1)"],
    "utt2spk": ["ann-1 ann"],
    "text": [f"utt-{row} {'we left ' * 20}" for row in range(3)],
}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.stm -i one.ctm", "channels differ: one.ctm has '1', but a.stm has 'A'"),
        ("a.stm -i one.ctm --missing skip", "channels differ"),
        ("a.stm -i other.ctm", "recordings differ"),
        ("a.trn -i b.trn --missing empty", "share no id"),
        ("a.srt -i two.txt", "words on one line"),
        ("two.txt -i a.srt", "words on one line"),
        ("a.srt -i one.ctm", "words on one line"),
        ("a.trn -i a.trn --group-by speaker", "utt2spk, is given with --groups"),
        ("a.trn -i a.trn -sl --keep-column speaker", "only the column 'id'"),
        ("a.trn -i a.trn -sl --groups utt2spk --keep-column speaker", "--keep-column id"),
        ("text -i text", "...': read this file with"),
    ],
)
def test_the_error_has_a_way_on(command, write_lines, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name, lines in FILES.items():
        write_lines(name, lines)
    status, _, err = command(*arguments.split(), "-m", "wer")
    assert status
    assert message in err
    assert "--missing skip" not in err
