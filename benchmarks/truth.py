"""Counts how often the words written for real videos are specific and true, by a blind reading.

python -m benchmarks.truth STEP ...

docs/truth.md goes through the steps.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.truths import naming, pooling, results, running, scoring
from vtg_tf.errors import VtgError
from vtg_tf.io import files


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)

    step = steps.add_parser("run", help="analyses videos with the default settings")
    step.add_argument("videos", type=Path, help="a folder of videos, or a file of features")
    step.add_argument("out", type=Path, help="a folder for the results and the thumbnails")
    step.add_argument("--shared_cache", action="store_true", help="quicker, but spoils the times")

    step = steps.add_parser("peer", help="runs faster-whisper and SmolVLM2")
    step.add_argument("videos", type=Path, help="a folder of videos")
    step.add_argument("out", type=Path, help="a file of JSON lines")

    step = steps.add_parser("chapters", help="names the chapters of talks with human headings")
    step.add_argument("datatalks", type=Path, help="DataTalksClub/datatalksclub.github.io, cloned")
    step.add_argument("syntax", type=Path, help="syntaxfm/website, cloned")
    step.add_argument("out", type=Path, help="a file of JSON lines")
    step.add_argument("--part", choices=["tune", "test"], default="tune")
    step.add_argument("--talks", type=int, default=3, help="how many of each set")
    step.add_argument("--sample", type=int, default=10, help="how many chapters of each talk")

    step = steps.add_parser("pool", help="mixes the systems' texts, for the judges")
    step.add_argument("out", type=Path, help="a new folder for the judges")
    step.add_argument("key", type=Path, help="a new file outside it")
    step.add_argument("--videos", type=Path, help="the folder of videos, for the contact sheets")
    step.add_argument(
        "--system",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "PATH"),
        help="its files of JSON lines, or folders of them and of thumbnails; once for each system",
    )
    step.add_argument("--sentences", type=Path, help="people's, as ActivityNet Captions has them")
    step.add_argument("--chapters", type=Path, help="what the step chapters wrote")
    step.add_argument("--batches", type=int, default=1, help="one for each judge")

    step = steps.add_parser("score", help="prints the tables")
    step.add_argument("pool", type=Path, help="the judges' folder, with their verdicts")
    step.add_argument("key", type=Path)
    step.add_argument("--topics", type=Path, help="videos.tsv, for a row for each topic")
    return parser


def _pool(options: argparse.Namespace) -> None:
    systems = {name: results.read_system(map(Path, paths)) for name, *paths in options.system}
    videos = results.videos_in(options.videos) if options.videos else {}
    annotations = files.read_json(options.sentences) if options.sentences else {}
    cases = [
        *pooling.video_cases(systems, videos, annotations),
        *pooling.chapter_cases(results.read_lines(options.chapters) if options.chapters else ()),
    ]
    pooling.save(cases, options.out, options.key, options.batches)


def main(words: Sequence[str]) -> None:
    """Runs the step that `words` name."""
    options = _parser().parse_args(words)
    match options.step:
        case "run":
            running.run(options.videos, options.out, shared_cache=options.shared_cache)
        case "peer":
            running.run_peer(options.videos, options.out)
        case "chapters":
            sets = {"datatalks": options.datatalks, "syntax": options.syntax}
            counts = {"talk_count": options.talks, "chapter_count": options.sample}
            naming.name_chapters(sets, options.part, options.out, **counts)
        case "pool":
            _pool(options)
        case "score":
            topics = scoring.read_topics(options.topics) if options.topics else {}
            print(scoring.tables(scoring.judged(options.pool, options.key), topics))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (VtgError, OSError) as error:
        sys.exit(str(error))
