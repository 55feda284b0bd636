import pickle
import warnings

import pytest

import fastbleu as fb
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.findings import Caveat, Fault, Note, Repair, distinct

CAVEAT = Caveat("odd")
REPAIR = Repair("bent", reading="it was straightened", hint="straighten it")
OURS, THEIRS = Fault("broken", hint="mend it"), Fault("broken", hint="mend it", shared=True)


class Counted(Caveat):
    systems_named = 2


def outcomes(collector, *reports):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            for report in reports:
                collector.report(*report)
        except fb.InputError as error:
            return [f"error {error}"]
    return [f"{'note' if one.category is Note else 'warning'} {one.message}" for one in caught]


REFUSED = ["error broken: mend it; as_is=True scores it as it stands"]
WARNED, NOTED = ["warning broken: mend it"], ["note bent: it was straightened"]


@pytest.mark.parametrize(
    ("stance", "as_is", "expected"),
    [
        (Stance.SCORE, False, [NOTED, REFUSED, REFUSED]),
        (Stance.REWARD, False, [NOTED, WARNED, REFUSED]),
        (Stance.POOL, False, [NOTED, WARNED, WARNED]),
        (Stance.PEER, False, [["warning bent: straighten it"], WARNED, WARNED]),
        (Stance.SCORE, True, [[], [], []]),
    ],
)
def test_each_finding_has_its_outcome(stance, as_is, expected):
    found = [
        outcomes(Collector(stance, as_is=as_is), ([finding],))
        for finding in (CAVEAT, REPAIR, OURS, THEIRS)
    ]
    assert found == [["warning odd"], *expected]


def test_a_kind_is_told_once_or_for_a_few_systems():
    reports = [([CAVEAT, None, Counted(f"{n} odd")], name) for n, name in enumerate("aabc")]
    assert outcomes(Collector(), *reports) == [
        "warning a: odd",
        "warning a: 0 odd",
        "warning b: 2 odd",
    ]
    assert outcomes(Collector(), ([Caveat("odd", shared=True)], "a")) == ["warning odd"]
    kept = distinct([Counted("one"), CAVEAT, Counted("two"), Caveat("other")])
    assert list(map(str, kept)) == ["one", "odd", "other"]


def test_a_finding_travels_whole():
    moved = pickle.loads(pickle.dumps(REPAIR.at("line 2").within("a.txt")))
    assert (type(moved), str(moved)) == (Repair, "a.txt: line 2: bent: straighten it")
    assert str(moved.note()) == "a.txt: line 2: bent: it was straightened"
    assert pickle.loads(pickle.dumps(THEIRS)).shared
