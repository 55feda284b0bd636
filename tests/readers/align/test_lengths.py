"""Files that cannot be paired by position get an error with a way on."""

import pytest

from tests.support.files import save
from tests.support.generated import sentences

pytestmark = pytest.mark.usefixtures("here")

TEXTS = sentences(40)
COLUMNS = "--hyp-column text --ref-column text"


@pytest.mark.parametrize(
    ("line", "ending"),
    [
        (f"all.csv -i some.csv {COLUMNS}", "pass --id-column id"),
        (f"sweep all.csv -i some.csv {COLUMNS}", "pass --id-column id"),
        ("de.ref.A -i some.csv --hyp-column text", "has 40 lines"),
        ("de.ref.* -i de.hyp", "one pattern for each reference"),
        ("sweep {set}.ref.* -i {set}.hyp", "one pattern for each reference"),
        ("sweep de.ref.A fr.ref.A -i de.hyp fr.hyp", "'out/{set}/*'"),
        ("de.ref.A -i fr.hyp", "has 40 lines"),
    ],
)
def test_the_likely_cause_is_named(command, line, ending):
    for name in "de.ref.A", "de.ref.B", "de.hyp", "fr.ref.A", "fr.hyp":
        save(name, TEXTS if name.startswith("de") else TEXTS[:30])
    rows = ["id,text", *(f"{at},word {at}" for at in range(40))]
    save("all.csv", rows), save("some.csv", rows[:30])
    status, _, err = command(*line.split())
    assert status != 0
    assert err.endswith(f"{ending}\n")
