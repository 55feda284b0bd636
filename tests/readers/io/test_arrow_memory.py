import pytest

import fastbleu as fb
from fastbleu.readers.io import arrow_memory


def test_csv_under_a_limit_on_address_space_is_read_only_while_there_is_room(
    write_lines, monkeypatch
):
    path, columns = (
        write_lines("rows.csv", ["h,r", "a b,a c"]),
        {"hyp_column": "h", "ref_column": "r"},
    )
    monkeypatch.setattr(arrow_memory, "is_cramped", lambda: True)
    assert fb.score_files(path, None, [fb.WER()], **columns)[0].score == 50
    monkeypatch.setattr(arrow_memory, "_MARGIN", 1 << 60)
    with pytest.raises(MemoryError):
        fb.score_files(path, None, [fb.WER()], **columns)
