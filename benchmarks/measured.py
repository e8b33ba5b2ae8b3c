"""Running a `vtg` command in a process of its own, and measuring it."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Measured(NamedTuple):
    """A command that succeeded."""

    output: str
    seconds: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_gb:.2f} GB"


def vtg(*words: object) -> Measured:
    """The peak is of resident memory, as Linux counts it."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "vtg_tf", *map(str, words)], stdout=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"vtg {words[0]} failed.")
        output.seek(0)
        return Measured(output.read(), seconds, usage.ru_maxrss * 1024 / 1e9)
