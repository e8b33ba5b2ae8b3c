"""Pairs annotated videos with video files, or with features, and explains what stays unpaired."""

import collections
import dataclasses
from collections.abc import Collection, Mapping
from pathlib import Path

from vtg_tf.data.readers import Annotations, match_ids
from vtg_tf.data.readers._ids import near_misses
from vtg_tf.errors import InputError
from vtg_tf.video.features.streams import without_stream


@dataclasses.dataclass
class Matches:
    """Where the annotated videos are.

    Attributes:
        names: For each video that was found, the id of its file or its features.
        doubtful: A message for each video that could be one of several, or is misspelt.
        missing: The videos that nothing resembles.
    """

    names: dict[str, str]
    doubtful: list[str] = dataclasses.field(default_factory=list)
    missing: list[str] = dataclasses.field(default_factory=list)


def match_features(annotations: Annotations, present: Collection[str], place: Path) -> Matches:
    """Pairs videos with the ids `present` in `place`. Raises `InputError` if none can be paired."""
    names = match_ids(annotations.videos, present) or _by_stream(annotations.videos, present)
    return _explained(annotations, names, {name: name for name in present}, place)


def _by_stream(videos: Collection[str], present: Collection[str]) -> dict[str, str]:
    """Pairs `ID` with `ID_MODEL`, if every name on one side ends in the same model."""
    models = {name.rpartition("_")[2] for name in present}
    if len(models) == 1 and models.pop()[:1].isalpha():
        files = {name.rpartition("_")[0]: name for name in present}
        if found := match_ids(videos, files):
            return {video: files[name] for video, name in found.items()}
    written = {without_stream(video): video for video in videos}
    if len({video.removeprefix(bare) for bare, video in written.items()}) > 1:
        return {}
    return {written[video]: name for video, name in match_ids(written, present).items()}


def match_videos(annotations: Annotations, found: Mapping[str, Path], folder: Path) -> Matches:
    """Like `match_features`. Files that share a stem are told apart by folder and ending."""
    depth = len(folder.parts)
    paths = {name: "/".join(file.parts[depth:]) or file.name for name, file in found.items()}
    written = {
        f"{video}.{ending}" if (ending := annotations.endings.get(video)) else video: video
        for video in annotations.videos
    }
    by_path = {_with_small_ending(path): name for name, path in paths.items()}
    stems = [file.stem.casefold() for file in found.values()]
    shared = {stem for stem, count in collections.Counter(stems).items() if count > 1}
    names = {
        written[spelling]: by_path[path]
        for spelling, path in match_ids(written, by_path).items()
        if found[by_path[path]].stem.casefold() in shared
    }
    rest = [video for video in annotations.videos if video not in names]
    names |= match_ids(rest, found.keys() - set(names.values()))
    return _explained(annotations, names, paths, folder)


def _with_small_ending(path: str) -> str:
    stem, point, ending = path.rpartition(".")
    return f"{stem}{point}{ending.lower()}" if point else path


def _explained(
    annotations: Annotations, names: dict[str, str], shown: Mapping[str, str], place: Path
) -> Matches:
    """`shown` has the spelling in which a user would write each id that is present."""
    matches = Matches({video: names[video] for video in annotations.videos if video in names})
    unpaired = [video for video in annotations.videos if video not in names]
    free = [shown[name] for name in shown.keys() - set(names.values())]
    misses = near_misses(unpaired, free) if unpaired else {}
    for video in unpaired:
        if video in misses:
            matches.doubtful.append(
                f"{annotations.places.get(video, place)}: {video!r} could mean "
                f"{' or '.join(map(repr, misses[video][:3]))} in {place}. Write the name in full."
            )
        else:
            matches.missing.append(video)
    if not names:
        raise InputError(
            f"{place}: holds none of the annotated videos. The annotations have ids like "
            f"{list(annotations.videos)[:3]}, and it has {list(shown.values())[:3] or 'nothing'}."
            + "".join(f" {message}" for message in matches.doubtful[:1])
        )
    return matches
