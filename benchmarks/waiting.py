"""Times what a user waits for, from a cold process with no cached features, beside a baseline.

    python -m benchmarks.waiting --old=CHECKOUT --silent=FOOTAGE --spoken=TALK
    python -m benchmarks.waiting --folder=VIDEOS [--every=N]
    python -m benchmarks.waiting --talks TALK... [--minutes=60]

Each part runs if its input is named. The two sides take turns, after an untimed run of each that
downloads, converts and compiles. A line of JSON gives each side's medians, and their ratio.
"""

import argparse
import functools
import json
import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks import measured, waiting_videos
from benchmarks.measured import Measured
from benchmarks.sides.processes import ROOT, python_for
from vtg_tf.speech import weights
from vtg_tf.video.finder import find_videos

_Side = Callable[[Sequence[Path], Path], Measured]  # It takes videos, and an empty folder.


def _vtg(empty: Path, *words: object, checkout: Path = ROOT) -> Measured:
    return measured.vtg(
        *words,
        cwd=checkout,
        PYTHONPATH=str(checkout),
        PYTHONDONTWRITEBYTECODE="",
        VTG_FEATURE_CACHE=str(empty / "cache"),
    )


def _title(videos: Sequence[Path], empty: Path, checkout: Path = ROOT) -> Measured:
    return _vtg(empty, "title", *videos, checkout=checkout)


def _analyze(videos: Sequence[Path], empty: Path) -> Measured:
    return _vtg(empty, "analyze", *videos, f"--out={empty / 'sheet.csv'}")


def _subtitles(videos: Sequence[Path], empty: Path) -> Measured:
    return _vtg(empty, "transcribe", *videos, "--format=srt")


def _everything(videos: Sequence[Path], empty: Path) -> Measured:
    """The sheet has the title and the chapters. The subtitles then come from the cache."""
    return _analyze(videos, empty).then(_subtitles(videos, empty))


def _peer(videos: Sequence[Path], empty: Path, python: Path) -> Measured:
    whisper = weights.locate(weights.SIZES["base"])
    module = "benchmarks.truths.smolvlm"
    return measured.run([python, "-m", module, whisper, empty / "out.jsonl", *videos], cwd=ROOT)


def _compare(
    part: str, sides: dict[str, _Side], videos: Sequence[Path], *, first: Path, rounds: int
) -> None:
    """`first` is the video of the untimed run. The ratio is of the first side to the second."""

    def cold(side: _Side, inputs: Sequence[Path]) -> Measured:
        with tempfile.TemporaryDirectory() as empty:
            return side([video.resolve() for video in inputs], Path(empty))

    for side in sides.values():
        cold(side, [first])
    turns = [[cold(side, videos) for side in sides.values()] for _ in range(rounds)]
    report = {
        name: {
            "seconds": round(statistics.median(run.seconds for run in runs), 1),
            "cpu_seconds": round(statistics.median(run.cpu_seconds for run in runs), 1),
            "peak_gb": round(max(run.peak_gb for run in runs), 2),
        }
        for name, runs in zip(sides, zip(*turns, strict=True), strict=True)
    }
    ours, baseline = (each["seconds"] for each in report.values())
    line = {"part": part, "videos": len(videos), **report, "ratio": round(ours / baseline, 2)}
    print(json.dumps(line), flush=True)


def main() -> None:
    """Runs the parts whose inputs are named."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", type=Path, help="a checkout of an earlier release")
    parser.add_argument("--silent", type=Path, help="footage, from which a minute is made")
    parser.add_argument("--spoken", type=Path, help="a talk, whose first minute is taken")
    parser.add_argument("--rounds", type=int, default=3, help="of those two parts")
    parser.add_argument("--folder", type=Path, help="videos to analyse beside the peer")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth of them")
    parser.add_argument("--peer_python", type=Path, help="by default, the peer is installed")
    parser.add_argument("--talks", type=Path, nargs="+", help="in H.264 and AAC, to be joined")
    parser.add_argument("--minutes", type=int, default=60, help="the length of the joined talks")
    options = parser.parse_args()
    if (options.silent or options.spoken) and not options.old:
        parser.error("--silent and --spoken need --old.")
    if not (options.silent or options.spoken or options.folder or options.talks):
        parser.error("Name --silent, --spoken, --folder or --talks.")

    minutes = {"silent": waiting_videos.silent_minute, "spoken": waiting_videos.first_minute}
    for part, make in minutes.items():
        if source := getattr(options, part):
            old, video = functools.partial(_title, checkout=options.old.resolve()), make(source)
            sides: dict[str, _Side] = {"title": _title, "old": old}
            _compare(part, sides, [video], first=video, rounds=options.rounds)
    if options.folder:
        videos = list(find_videos([options.folder]).values())[:: options.every]
        peer = functools.partial(_peer, python=options.peer_python or python_for("pytorch"))
        smallest = min(videos, key=lambda video: video.stat().st_size)
        _compare("folder", {"analyze": _analyze, "peer": peer}, videos, first=smallest, rounds=1)
    if options.talks:
        video = waiting_videos.joined(options.talks, options.minutes)
        sides = {"everything": _everything, "transcribe": _subtitles}
        _compare("talks", sides, [video], first=options.talks[0], rounds=1)


if __name__ == "__main__":
    main()
