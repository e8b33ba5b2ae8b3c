"""Working on one item while the next is being made."""

import collections
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def overlapped(
    work: Callable[[_Item], _Result], items: Iterable[_Item], *, can_wait: Callable[[_Item], bool]
) -> Iterator[_Result]:
    """`map(work, items)`, in order, on two threads. Unlike an executor's, they let Ctrl-C end it.

    An item for which `can_wait` is false is finished before the next is taken.
    """
    pending = collections.deque[AsyncResult[_Result]]()
    with ThreadPool(2) as pool:
        for item in items:
            pending.append(pool.apply_async(work, [item]))
            while len(pending) > can_wait(item):
                yield pending.popleft().get()
        yield from (each.get() for each in pending)
