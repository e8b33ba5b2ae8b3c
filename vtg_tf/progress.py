"""Progress bars and log lines. Both go to standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from absl import logging
from tqdm import tqdm

# A child of absl's logger, so that an application can set our verbosity apart from TensorFlow's.
log = logging.get_absl_logger().getChild("vtg_tf")

_COUNTDOWN = "{l_bar}{bar}| {n:.1f}/{total} videos, {remaining} left"
_LINE_SECONDS = 10.0


def bar(items: Iterable[Any] | None = None, *, label: str, unit: str, **options: Any) -> tqdm:
    """A bar that appears once the work has taken a second. In a log file it redraws rarely."""
    interval = 0.2 if sys.stderr.isatty() else 30.0
    return tqdm(
        items,
        desc=label,
        unit=unit,
        leave=False,
        delay=1.0,
        mininterval=interval,
        maxinterval=2 * interval,
        dynamic_ncols=True,
        **options,
    )


@contextlib.contextmanager
def countdown(total: int, *, label: str) -> Iterator[Callable[[float], object]]:
    """Shows the time left. It yields a function to tell how many videos are done, such as 2.5.

    A log file gets a plain line when the first video is done, and then one every so often.
    """
    if sys.stderr.isatty():
        with bar(label=label, unit="video", total=total, bar_format=_COUNTDOWN, smoothing=0) as it:
            yield lambda done: it.update(done - it.n)
        return
    started, due = time.monotonic(), 0.0

    def report(done: float) -> None:
        nonlocal due
        spent = time.monotonic() - started
        if 0 < done < total and spent >= due and (done >= 1 or spent >= _LINE_SECONDS):
            left = tqdm.format_interval(spent * (total - done) / done)
            log.info("%s: %d/%d videos, %s left.", label, done, total, left)
            due = spent + _LINE_SECONDS

    yield report
