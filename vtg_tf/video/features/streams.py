"""Features that come as several files for each video, named `ID_STREAM.npy`.

TSN has the streams `resnet` (appearance) and `bn` (motion). The video_features tool writes one
named after its model, or I3D's `rgb` and `flow`, and beside them `fps` and `timestamps_ms`.
"""

import collections
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from vtg_tf.errors import InputError

_PAIRS = (("resnet", "bn"), ("rgb", "flow"))  # In the order in which their makers join them.
_TIMES, _FPS, _SOUND = "timestamps_ms", "fps", "vggish"
_BESIDE_THE_PICTURE = {_SOUND, "raft", "pwc"}  # The last two give flow for every pixel.
_WORDS = {"clip", "flow", _FPS}  # A video's own name may end in one of these.
_KNOWN = re.compile(
    r"(.+?)_(resnet\d*|bn|rgb|flow|clip|timm|i3d|s3d|r21d(?:_rgb)?|vggish|raft|pwc|fps"
    r"|timestamps_ms)",
    re.IGNORECASE,
)


class Streams(NamedTuple):
    """One video's files: those to set side by side, which may be missing, and the rows' times."""

    parts: list[Path]
    times: Path | None


def without_stream(name: str) -> str:
    """Reads "abc_resnet" as "abc". A name that ends in no known stream stays whole."""
    return known[1] if (known := _KNOWN.fullmatch(name)) else name


def companions(file: Path) -> list[Path]:
    """`file`, and the files beside it that belong with it."""
    video, stream = _parted(file)
    pair = next((pair for pair in _PAIRS if stream in pair), ())
    others = [file.with_name(f"{video}_{other}{file.suffix}") for other in pair if other != stream]
    others += [file.with_name(f"{video}_{_TIMES}.npy")] if stream != _TIMES else []
    return [file, *(other for other in others if video and other.is_file())]


def group(files: Sequence[Path], place: Path) -> tuple[dict[str, Streams], list[Path]]:
    """The videos that `files` hold as streams, and the files whose whole stem is an id."""
    videos: dict[str, dict[str, list[Path]]] = collections.defaultdict(dict)
    for file in files:
        video, stream = _parted(file)
        videos[video].setdefault(stream, []).append(file)
    used = _streams_in_use([own.keys() for video, own in videos.items() if video], files)
    wanted = _wanted(used - {_TIMES, _FPS}, place)
    if not wanted:
        return {}, list(files)
    grouped, plain = {}, []
    for video, own in videos.items():
        ours = own.keys() & {*used, _TIMES, _FPS} if video and own.keys() & used else set()
        plain += [file for stream in own.keys() - ours for file in own[stream]]
        if present := [own[stream][0] for stream in wanted if stream in ours]:
            for first, *again in (own[stream] for stream in (*wanted, _TIMES) if stream in ours):
                if again:
                    raise InputError(f"{again[0]}: {video!r} is also in {first}.")
            parts = [
                own[stream][0]
                if stream in own
                else present[0].with_name(f"{video}_{stream}{present[0].suffix}")
                for stream in wanted
            ]
            is_timed = _TIMES in own and _SOUND not in wanted  # The times are the picture's.
            grouped[video] = Streams(parts, own[_TIMES][0] if is_timed else None)
    return grouped, sorted(plain)


def _parted(file: Path) -> tuple[str, str]:
    known = _KNOWN.fullmatch(file.stem)
    video, stream = known.groups() if known else file.stem.rpartition("_")[::2]
    return video, stream.lower()


def _streams_in_use(videos: list[Collection[str]], files: Sequence[Path]) -> set[str]:
    """The endings that name streams, which it takes more than one such name to show."""
    used = {stream for own in videos if _TIMES in own for stream in own}
    for pair in _PAIRS:
        if any(set(pair).issubset(own) for own in videos):
            used.update(pair)
    if all(_KNOWN.fullmatch(file.stem) for file in files) or all(_FPS in own for own in videos):
        every = {stream for own in videos for stream in own}
        if every - _WORDS or any(len(own) > 1 for own in videos):
            used |= every
    return used


def _wanted(streams: set[str], place: Path) -> Sequence[str]:
    streams = streams - _BESIDE_THE_PICTURE or streams
    if len(streams) <= 1:
        return list(streams)
    for pair in _PAIRS:
        if streams == set(pair):
            return pair
    found = ", ".join(f"ID_{stream}" for stream in sorted(streams))
    pairs = " or ".join(f"ID_{first} with ID_{second}" for first, second in _PAIRS)
    raise InputError(
        f"{place}: found the features of several models ({found}). Looked for those of one, or "
        f"for {pairs}. Give each model a folder of its own, and name one."
    )
