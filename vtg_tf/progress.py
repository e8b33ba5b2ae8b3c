"""Progress bars and log lines. Both go to standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from absl import logging
from tqdm import tqdm

# A child of absl's logger, so that an application can set our verbosity apart from TensorFlow's.
log = logging.get_absl_logger().getChild("vtg_tf")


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
