"""Measures `vtg analyze`. Each run starts with an empty cache, and FLAGS go to every command.

    python -m benchmarks.library resuming FOLDER [FLAGS...]
    python -m benchmarks.library growth NUMBER_OF_VIDEOS... [FLAGS...]

The first compares it with `vtg describe --nocache`, and with itself when it is killed halfway and
run again. The second gives it ever more generated videos of 4 s.
"""

import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

from benchmarks.measured import print_each, vtg
from vtg_tf.video.finder import find_videos


def _resuming(folder: Path, flags: Sequence[str], work: Path) -> None:
    os.environ["VTG_FEATURE_CACHE"] = str(work / "first")
    described = vtg("describe", folder, "--nocache", *flags)
    unbroken = vtg("analyze", folder, f"--out={work}/unbroken.csv", *flags)
    ratio = unbroken.cpu_seconds / described.cpu_seconds
    print(f"describe: {described.cpu_seconds:.1f} CPU-s")
    print(f"analyze: {unbroken.cpu_seconds:.1f} CPU-s, {ratio:.2f} times as long", flush=True)

    os.environ["VTG_FEATURE_CACHE"] = str(work / "second")
    words = ["analyze", str(folder), f"--out={work}/killed.csv", *flags]
    half = len(find_videos([folder])) // 2
    with subprocess.Popen([sys.executable, "-m", "vtg_tf", *words]) as process:
        while len(list(work.glob("second/*/*.npz"))) <= half and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    print(f"killed, and run again: {vtg(*words).output.partition(': ')[2].strip()}")
    sheets = {(work / f"{name}.csv").read_bytes() for name in ("unbroken", "killed")}
    print(f"The two sheets are {'the same' if len(sheets) == 1 else 'different'}.")


def _growth(flags: Sequence[str], count: int, work: Path) -> str:
    os.environ["VTG_FEATURE_CACHE"] = str(work / "cache")
    (folder := work / "videos").mkdir()
    random = np.random.default_rng(0)
    for number in range(count):
        with av.open(folder / f"{number}.mp4", "w") as container:
            stream = container.add_stream("mpeg4", rate=1, width=160, height=128)
            for blocks in random.integers(256, size=(4, 4, 5, 3), dtype=np.uint8):
                frame = av.VideoFrame.from_ndarray(blocks.repeat(32, 0).repeat(32, 1))
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    first, again = (vtg("analyze", folder, f"--out={work}/sheet.csv", *flags) for _ in range(2))
    return (
        f"{count} videos: {first.cpu_seconds:.1f} CPU-s, {first.peak_gb:.3f} GB; "
        f"with nothing to do, {again.cpu_seconds:.1f} CPU-s"
    )


def main(words: Sequence[str]) -> None:
    """Prints the figures."""
    flags = [word for word in words if word.startswith("--")]
    match [word for word in words if word not in flags]:
        case ["resuming", folder]:
            with tempfile.TemporaryDirectory() as work:
                _resuming(Path(folder), flags, Path(work))
        case ["growth", *sizes] if sizes:
            print_each(functools.partial(_growth, flags), sizes)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
