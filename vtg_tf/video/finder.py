"""Finding video files, and giving each an id."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from vtg_tf.errors import InputError
from vtg_tf.files import listed
from vtg_tf.progress import log

VIDEO_SUFFIXES = frozenset(
    {".3g2", ".3gp", ".asf", ".avi", ".dv", ".f4v", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov"}
    | {".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)


def find_videos(inputs: Sequence[Path]) -> dict[str, Path]:
    """Maps an id to each file of `inputs`, and to each video at any depth in its folders.

    The id is the file's stem. Files that share one get their folders in front (`day1_clip`) and,
    if need be, their ending behind (`clip_mov`). A named file is taken whatever its ending, even
    if it is missing: it fails when it is read, and the rest go on.

    Raises:
        InputError: `inputs` are all folders with no videos.
    """
    files: dict[Path, Path] = {}
    empty = []
    for path in map(_as_path, listed(inputs)):
        found = list(_walk(path, set())) if path.is_dir() else [path]
        if not found:
            empty.append(str(path))
        for file in found:
            files.setdefault(file.parent.resolve() / file.name, file)
    if empty:
        message = f"{', '.join(empty)}: no video files ({' '.join(sorted(VIDEO_SUFFIXES))})."
        if not files:
            raise InputError(message)
        log.warning("warning: %s", message)
    ids = _unique_ids(list(files))
    return {ids[place]: file for place, file in files.items()}


def holds_videos(folder: Path) -> bool:
    """Whether there is a video in `folder`, at any depth."""
    return any(_walk(folder, set()))


def _as_path(path: Path | str) -> Path:
    return Path(path) if isinstance(path, str) else path  # Any other may be in a bucket.


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yields videos in name order. It skips hidden files, and follows a link only once."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            try:
                yield from _walk(path, seen)
            except PermissionError as error:
                log.warning("warning: %s: %s.", path, error.strerror)
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            yield path


def _unique_ids(files: Sequence[Path]) -> dict[Path, str]:
    """Ids that differ by more than case, since some file systems ignore it."""
    groups = collections.defaultdict(list)
    for file in sorted(files, key=lambda file: file.parts):
        groups[file.stem.casefold()].append(file)
    ids = {group[0]: group[0].stem for group in groups.values() if len(group) == 1}
    taken = {name.casefold() for name in ids.values()}
    for group in (group for group in groups.values() if len(group) > 1):
        levels = zip(*(file.parent.parts for file in group), strict=False)
        shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
        neighbours = collections.Counter(file.parent for file in group)
        for file in group:
            ending = [file.suffix[1:]] if neighbours[file.parent] > 1 else []
            base = name = "_".join([*file.parent.parts[shared:], file.stem, *ending])
            copy = 1
            while name.casefold() in taken:
                copy += 1
                name = f"{base}_{copy}"
            taken.add(name.casefold())
            ids[file] = name
    return ids
