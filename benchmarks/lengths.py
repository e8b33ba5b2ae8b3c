"""Shows how much of a paragraph run's CIDEr is lost to the paragraphs' lengths.

    python -m benchmarks.lengths RUN...

CIDEr-D multiplies each score by a Gaussian of the difference in length from the reference, with a
deviation of 6 words. This scores each run's validation paragraphs with that penalty and without it.
"""

import json
import re
import statistics
import sys
from pathlib import Path

from pycocoevalcap.cider.cider import Cider

from vtg_tf.evaluation.run_results import read_results
from vtg_tf.training.runs.run import Run


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z]+", text.lower()))


def measure(run: Run) -> dict[str, float]:
    """The two scores, and the mean and the deviation of the number of sentences."""
    lines = read_results(run.path, "val").predictions.read_bytes().splitlines()
    results = {result["video"]: result for result in map(json.loads, lines)}
    written = {video: [_words(result["paragraph"])] for video, result in results.items()}
    labels = {video.id: video.labels.paragraphs for video in run.dataset().split("val").videos}
    wanted = {
        video: [_words(" ".join(event.sentence for event in events)) for events in labels[video]]
        for video in written
    }
    counts = [len(result["events"]) for result in results.values()]
    return {
        "CIDEr": 100 * Cider().compute_score(wanted, written)[0],
        "without the penalty": 100 * Cider(sigma=1e9).compute_score(wanted, written)[0],
        "sentences": statistics.fmean(counts),
        "their deviation": statistics.pstdev(counts),
    }


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for path in map(Path, sys.argv[1:]):
        figures = {name: round(value, 2) for name, value in measure(Run(path)).items()}
        print(json.dumps({"run": path.name, **figures}), flush=True)
