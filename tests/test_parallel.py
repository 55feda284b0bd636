"""The ordered map over threads."""

import threading
import time
import weakref

import pytest

from fastbleu.parallel import ordered_map, stop_if_abandoned


@pytest.mark.parametrize("workers", [2, 3])
@pytest.mark.parametrize("first", range(9))
def test_long_tasks_that_are_neighbours_run_at_once(workers, first):
    together = threading.Barrier(workers, timeout=30)

    def work(item):
        return together.wait() if first <= item < first + workers else None

    assert set(ordered_map(work, range(20), workers)) == {None, *range(workers)}


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_the_caller_alone_reads_items_and_only_a_few_ahead(workers):
    readers = []

    def items():
        for item in range(200):
            readers.append(threading.get_ident())
            yield item

    for done, outcome in enumerate(ordered_map(str, items(), workers)):
        assert outcome == str(done)
        assert len(readers) <= done + 2 * workers + 1
    assert readers == [threading.get_ident()] * 200


def test_the_earliest_error_wins_though_a_later_one_came_first():
    has_failed = threading.Event()

    def work(item):
        if item == 0:
            assert has_failed.wait(30)
        has_failed.set()
        raise LookupError(item)

    with pytest.raises(LookupError, match="0"):
        list(ordered_map(work, range(9), 2))


def test_an_error_does_not_wait_for_a_later_task():
    has_begun, finished = threading.Event(), []

    def work(item):
        if item == 0:
            assert has_begun.wait(30)
            raise LookupError
        has_begun.set()
        for _ in range(3000):
            stop_if_abandoned()
            time.sleep(0.01)
        finished.append(item)

    with pytest.raises(LookupError):
        list(ordered_map(work, range(2), 2))
    assert not finished


def test_an_item_is_freed_once_it_is_done_though_its_outcome_waits():
    class Item:
        is_first = False

    are_freed = threading.Event()

    def items():
        first, second = Item(), Item()
        first.is_first = True
        weakref.finalize(second, are_freed.set)
        held = [second, first]
        del first, second
        yield held.pop()
        yield held.pop()

    def work(item):
        return are_freed.wait(30) if item.is_first else True

    assert list(ordered_map(work, items(), 2)) == [True, True]
