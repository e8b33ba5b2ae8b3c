"""Measures the memory of `vtg score --protocol=dense` on a submission of ActivityNet's size.

Usage: python -m benchmarks.dense VAL_1 VAL_2 [--videos=N] [--java]

VAL_1 and VAL_2 are ActivityNet Captions' annotation files. The submission is generated: each video
gets 100 random spans, each with the sentence of some other event. The command runs under a cap of
2 GB, and fails if it needs more. METEOR is slow, so --java is best given with --videos.
"""

import argparse
import json
import random
import resource
import tempfile
from pathlib import Path

from benchmarks import measured

EVENTS, CAP_BYTES = 100, 2 * 10**9


def write_submission(references: Path, path: Path, videos: int | None) -> int:
    """Returns the number of its events."""
    entries, draw = json.loads(references.read_text()), random.Random(0)
    sentences = [sentence for entry in entries.values() for sentence in entry["sentences"]]
    results = {
        video: [
            {
                "timestamp": sorted(draw.uniform(0, entry["duration"]) for _ in range(2)),
                "sentence": draw.choice(sentences),
            }
            for _ in range(EVENTS)
        ]
        for video, entry in list(entries.items())[:videos]
    }
    path.write_text(json.dumps({"version": "VERSION 1.0", "results": results}))
    return EVENTS * len(results)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("references", type=Path, nargs=2)
    parser.add_argument("--videos", type=int)
    parser.add_argument("--java", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "submission.json")
        events = write_submission(options.references[0], path, options.videos)
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        done = measured.vtg(
            *("score", f"--predictions={path}", "--references", *options.references),
            *("--protocol=dense", "--missing=skip", "--format=json", f"--java={options.java}"),
        )
    print(done.output, end="")
    print(f"{events:,} events: {done.cpu_seconds:.0f} CPU-seconds, {done.peak_gb:.2f} GB")


if __name__ == "__main__":
    main()
