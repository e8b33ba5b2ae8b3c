"""Running a generator ahead of its reader, on another thread."""

import contextlib
import queue
import threading
from collections.abc import Generator, Iterator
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
