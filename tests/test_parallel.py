"""The ordered map, whose caller is one of its workers."""

import threading
import weakref

import pytest

from fastbleu.parallel import ordered_map


@pytest.mark.parametrize("workers", [2, 3, 5])
def test_so_many_threads_work_at_once_and_the_caller_is_one(workers):
    together = threading.Barrier(workers, timeout=30)

    def work(_):
        together.wait()
        return threading.get_ident()

    threads = set(ordered_map(work, range(workers), workers))
    assert len(threads) == workers
    assert threading.get_ident() in threads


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
