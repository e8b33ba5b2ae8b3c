"""Running a `vtg` command in a process of its own, and measuring it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Measured(NamedTuple):
    """A command that succeeded."""

    output: str
    seconds: float
    peak_gb: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_gb:.2f} GB"

    def then(self, other: "Measured") -> "Measured":
        """Both, one after the other."""
        seconds, cpu_seconds = self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds
        peak_gb = max(self.peak_gb, other.peak_gb)
        return Measured(self.output + other.output, seconds, peak_gb, cpu_seconds)


def vtg(*words: object, cwd: Path | None = None, **variables: str) -> Measured:
    """`run`, of one of our commands."""
    return run([sys.executable, "-m", "vtg_tf", *words], cwd=cwd, **variables)


def run(command: Sequence[object], *, cwd: Path | None = None, **variables: str) -> Measured:
    """The peak is of resident memory, as Linux counts it."""
    words = list(map(str, command))
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, cwd=cwd, env={**os.environ, **variables})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{' '.join(words[2:4])} failed.")
        output.seek(0)
        peak_gb = usage.ru_maxrss * 1024 / 1e9
        return Measured(output.read(), seconds, peak_gb, usage.ru_utime + usage.ru_stime)


def stage_seconds(run: Path, *stages: str) -> float:
    """How long these stages of `run` took together."""
    paths = (run / "stages" / name / "stage.json" for name in stages)
    return sum(json.loads(path.read_text())["seconds"] for path in paths)


def print_each(measure: Callable[[int, Path], str], sizes: Iterable[str]) -> None:
    """Prints `measure(size, an empty folder)` for each of `sizes`."""
    for size in map(int, sizes):
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(size, Path(scratch)), flush=True)
