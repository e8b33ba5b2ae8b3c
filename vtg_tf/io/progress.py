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

_COUNTDOWN = "{l_bar}{bar}| {n:.1f}/{total} videos{postfix}"
_POSITION = "{l_bar}{bar}| {n:.1f}/{total} videos [{elapsed}<{remaining}]"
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
def positions(
    total: int, on_progress: Callable[[float], object] | None
) -> Iterator[Callable[[float], object]]:
    """`on_progress`, or else a bar that is told how many videos are extracted, such as 2.5."""
    options: dict[str, Any] = {"bar_format": _POSITION, "disable": on_progress is not None}
    with bar(label="Extracting", unit="video", total=total, **options) as shown:
        yield on_progress or (lambda position: shown.update(position - shown.n))


@contextlib.contextmanager
def countdown(total: int, *, label: str) -> Iterator[Callable[[float], None]]:
    """Shows the time left. It yields a function to tell how many videos are done, such as 2.5.

    Networks load during the first frame and after the first video, so the pace is taken anew
    after each. A log file gets a plain line once a pace is known, and then one every so often.
    """
    is_terminal = sys.stderr.isatty()
    since, done_then, due = 0.0, 0.0, 0.0

    def report(done: float) -> None:
        nonlocal since, done_then, due
        now = time.monotonic()
        if done_then == 0 or done_then <= 1 < done:
            since, done_then = now, done
        elif done > done_then and (done >= 2 or now - since >= _LINE_SECONDS):
            left = tqdm.format_interval((now - since) * (total - done) / (done - done_then))
            shown.set_postfix_str(f"{left} left", refresh=False)
            if not is_terminal and now >= due and done < total:
                log.info("%s: %d/%d videos, %s left.", label, done, total, left)
                due = now + _LINE_SECONDS
        shown.update(done - shown.n)

    options: dict[str, Any] = {"bar_format": _COUNTDOWN, "disable": not is_terminal}
    with bar(label=label, unit="video", total=total, **options) as shown:
        yield report
