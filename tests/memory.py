"""A cap on the memory that a block of code may take."""

import contextlib
import re
import resource
import sys
from pathlib import Path

import pytest


@contextlib.contextmanager
def capped(megabytes):
    """An allocation fails if this process would then hold so much more than it does now.

    A process that the block starts inherits the limit.
    """
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a limit on a process's data")
    held = int(re.search(r"VmData:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 2**10
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (held + megabytes * 2**20, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
