"""A system's results: a line of JSON for each video, and perhaps thumbnails."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from vtg_tf.errors import InputError
from vtg_tf.io import listing

Result = dict[str, Any]

THUMBNAIL = ".highlight.jpg"  # As `vtg title --save_highlight` names it.
TIMES = ("title_cpu_seconds", "description_cpu_seconds")

_RECORDINGS = (".flac", ".mp3", ".wav")


def videos_in(folder: Path) -> dict[str, Path]:
    """By their names, with no ending. Sound recordings are left out."""
    found = listing.visible(folder)
    return {file.stem: file for file in found if file.is_file() and file.suffix not in _RECORDINGS}


def read_lines(path: Path) -> Iterator[Result]:
    """Each has a `video`, which is cut down to its name."""
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                fields = json.loads(line)
                yield fields | {"video": Path(fields["video"]).stem}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f'{path}, line {number}: expected {{"video": ..., ...}}.') from error


def finished(path: Path) -> set[str]:
    """The videos that an earlier run has written to `path`, which is made if it is not there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return {line["video"] for line in read_lines(path)}


def append(path: Path, lines: Iterable[Mapping[str, Any]]) -> None:
    """In one write, so that a run that is stopped can go on."""
    with path.open("a", encoding="utf-8") as file:
        file.write("".join(f"{json.dumps(line)}\n" for line in lines))


def read_system(paths: Iterable[Path]) -> dict[str, Result]:
    """Joins, by video, files of JSON lines, and folders of such files and of thumbnails."""
    results: dict[str, Result] = {}
    for path in paths:
        files = listing.visible(path) if path.is_dir() else [path]
        for file in files:
            if file.name.endswith(THUMBNAIL):
                results.setdefault(file.name.removesuffix(THUMBNAIL), {})["thumbnail"] = file
            elif file.suffix == ".jsonl" or file == path:
                for line in read_lines(file):
                    if "title" not in line:
                        line.pop("warning", None)  # Only the title's own warning counts.
                    results.setdefault(line["video"], {}).update(line)
    return results
