"""Doing work on another thread, ahead of the time when it is needed."""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_END = object()


@contextlib.contextmanager
def prefetched(items: Generator[_Item, None, None], *, ahead: int) -> Iterator[Iterator[_Item]]:
    """Gives `items`, made up to `ahead` early. Errors reach the reader; leaving ends the thread."""
    ready: queue.Queue[Any] = queue.Queue(ahead)
    stopped = threading.Event()

    def produce() -> None:
        last: object = _END
        try:
            with contextlib.closing(items):
                for item in items:
                    ready.put((item, None))
                    if stopped.is_set():
                        return
        except BaseException as error:
            last = error
        ready.put((None, last))

    def consume() -> Iterator[_Item]:
        while True:
            item, last = ready.get()
            if last is _END:
                return
            if last is not None:
                raise last
            yield item

    thread = threading.Thread(target=produce, name="vtg-prefetch", daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stopped.set()
        while thread.is_alive():
            with contextlib.suppress(queue.Empty):
                ready.get_nowait()  # Makes room, in case the thread is waiting for some.
            thread.join(0.01)


class HeadStart:
    """Work that makes a later call quicker. A failure is left for that call to meet and report."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._thread = threading.Thread(target=self._try, args=[work], name="vtg-head-start")

    def begin(self) -> None:
        """Only the first call does anything."""
        if self._thread.ident is None:
            self._thread.start()

    def wait(self) -> None:
        """Returns once the work is not under way."""
        if self._thread.is_alive():
            self._thread.join()

    @staticmethod
    def _try(work: Callable[[], object]) -> None:
        with contextlib.suppress(Exception):
            work()
