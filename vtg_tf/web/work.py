"""The queue: a bounded number of requests, each with a file on disk and a turn on a worker."""

import asyncio
import concurrent.futures
import contextlib
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

_TICK_SECONDS = 0.25


class Job:
    """One request's place in the queue.

    Attributes:
        path: An empty file for its upload, which is deleted when the work or the request ends.
        progress: What to tell the client: a `stage`, and while reading, the share that is `done`.
    """

    def __init__(self, request: Request, path: Path, pool: concurrent.futures.Executor) -> None:
        self.path = path
        self.progress: dict[str, Any] = {"stage": "waiting"}
        self._request, self._pool = request, pool
        self._future: asyncio.Future[Any] | None = None
        self._abandoned = False

    def report(self, done: float) -> None:
        """Called by the work. It raises if the client has gone, which ends the work."""
        if self._abandoned:
            raise ClientDisconnect
        self.progress = {"stage": "reading" if done < 1 else "writing", "done": round(done, 3)}

    async def watch(self, work: Callable[[], Any]) -> AsyncIterator[dict[str, Any]]:
        """Runs `work` in its turn, and yields the progress a few times a second until it ends."""

        def work_and_delete() -> Any:
            try:
                self.report(0)
                return work()
            finally:
                self.path.unlink(missing_ok=True)

        self._future = asyncio.wrap_future(self._pool.submit(work_and_delete))
        while not self._future.done():
            yield self.progress
            if await self._request.is_disconnected():
                raise ClientDisconnect
            await asyncio.wait([self._future], timeout=_TICK_SECONDS)

    def result(self) -> Any:
        """What the work returned or raised, once `watch` has ended."""
        assert self._future
        return self._future.result()

    async def run(self, work: Callable[[], Any]) -> Any:
        """Runs `work` in its turn, and returns its result."""
        async for _ in self.watch(work):
            pass
        return self.result()

    def close(self) -> None:
        """Stops work that nobody waits for, and deletes the upload."""
        self._abandoned = True
        if self._future:
            self._future.cancel()
        self._future = None  # Its exception's traceback would lead back here, in a cycle.
        self.path.unlink(missing_ok=True)


class Queue:
    """Admits `workers + waiting` requests at once.

    Attributes:
        taken: How many places are in use.
    """

    def __init__(self, *, workers: int, waiting: int) -> None:
        self.taken, self._places = 0, workers + waiting
        self._pool = concurrent.futures.ThreadPoolExecutor(workers, "vtg-worker")

    async def admit(self, request: Request) -> AsyncIterator[Job]:
        """A FastAPI dependency. It refuses before any of the body is read."""
        if self.taken >= self._places:
            raise HTTPException(503, "The queue is full. Try again soon.", {"Retry-After": "1"})
        self.taken += 1
        try:
            with tempfile.NamedTemporaryFile(prefix="vtg-upload-", delete=False) as file:
                job = Job(request, Path(file.name), self._pool)
            with contextlib.closing(job):
                yield job
        finally:
            self.taken -= 1
