"""From annotations and videos, or ready features, to a dataset."""

import collections
import dataclasses
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from vtg_tf import progress
from vtg_tf.data.annotation import Annotation
from vtg_tf.data.cleaning import fit_labels
from vtg_tf.data.dataset import Dataset, Video
from vtg_tf.data.readers import Annotations, match_ids
from vtg_tf.data.splits import assign_splits
from vtg_tf.data.writer import DatasetWriter, check_destination
from vtg_tf.errors import InputError, UsageError
from vtg_tf.video.extract import Extractor, extract_videos
from vtg_tf.video.features import FeatureStore, open_features
from vtg_tf.video.finder import find_videos

_T = TypeVar("_T")
_VIDEOS_SAMPLED = 200  # To estimate a rate or a width.


@dataclasses.dataclass
class Prepared:
    """What `prepare` made, and what it met on the way.

    Attributes:
        dataset: The result.
        failed: One message for each entry, video or feature file that could not be used.
        missing: Annotated videos that have no file. Downloads of public sets always lack some.
        notes: Counts of harmless untidiness.
    """

    dataset: Dataset
    failed: list[str]
    missing: list[str]
    notes: collections.Counter[str]


def prepare_videos(
    annotations: Annotations, videos: Path, out: Path, *, extractor: Extractor, seed: int = 0
) -> Prepared:
    """Extracts the annotated videos into `out/features`, then calls `prepare_features`."""
    check_destination(out)
    found = find_videos([videos])
    matched = _match(annotations.videos, list(found), videos)
    wanted = {name: found[name] for name in matched.values()}
    summary = extract_videos(wanted, out / "features", extractor)
    if len(summary.failed) == len(wanted):
        first = next(iter(summary.failed.values()))
        raise InputError(f"{videos}: none of the annotated videos can be read. The first: {first}")

    readable = {v: annotations.videos[v] for v in matched if matched[v] not in summary.failed}
    usable = dataclasses.replace(annotations, videos=readable)
    prepared = prepare_features(usable, out / "features", out, seed=seed)
    prepared.failed += summary.failed.values()
    prepared.missing += [video for video in annotations.videos if video not in matched]
    return prepared


def prepare_features(
    annotations: Annotations,
    features: Path,
    out: Path,
    *,
    backbone: str | None = None,
    rate: float | None = None,
    seed: int = 0,
) -> Prepared:
    """Writes a dataset to `out`.

    Args:
        annotations: From `read_annotations`.
        features: Anything that `open_features` opens.
        out: The dataset's folder.
        backbone: Where the features came from, if no features.json says.
        rate: Rows a second, if no features.json says. Failing both, the durations give it.
        seed: Orders the videos, and draws any split that the annotations lack.
    """
    check_destination(out)
    store = open_features(features)
    matched = _match(annotations.videos, list(store), features)
    labels = {video: annotations.videos[video] for video in matched}
    failed, notes = list(annotations.skipped), collections.Counter(annotations.notes)
    shapes = _sample_shapes(store, matched, features)
    width = statistics.mode(shape[1] for shape in shapes.values())
    backbone = _agreed(features, "backbone", store.spec.backbone, backbone)
    rate = _agreed(features, "rate", store.spec.rate, rate) or _rate(shapes, labels, features)

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".", suffix=".partial") as scratch:
        writer = DatasetWriter(Path(scratch))
        splits = assign_splits(labels, seed=seed, notes=notes)
        in_order = [(split, video) for split, videos in splits.items() for video in videos]
        for split, video in progress.bar(in_order, label="Writing records", unit="video"):
            try:
                rows = _checked_rows(store, matched[video], width, features)
            except InputError as error:
                failed.append(str(error))
                continue
            covered = len(rows) / rate
            duration = store.duration(matched[video]) or labels[video].duration or covered
            if abs(duration - covered) > max(0.25 * duration, 2 / rate):
                notes["videos have far more or fewer rows than their duration implies"] += 1
            fitted = fit_labels(labels[video], split=split, duration=duration, notes=notes)
            writer.add(split, Video(video, len(rows), fitted), rows)
        if writer.width is None:
            raise InputError(f"{features}: no video's features can be used. The last: {failed[-1]}")
        writer.publish(out, backbone=backbone, rate=rate)
    missing = [video for video in annotations.videos if video not in matched]
    return Prepared(Dataset(out), failed, missing, +notes)


def _match(videos: Mapping[str, Annotation], present: Sequence[str], place: Path) -> dict[str, str]:
    if matched := match_ids(videos, present):
        return matched
    raise InputError(
        f"{place}: holds none of the annotated videos. The annotations have ids like "
        f"{list(videos)[:3]}, and it has {list(present)[:3] or 'nothing'}."
    )


def _sample_shapes(
    store: FeatureStore, matched: Mapping[str, str], features: Path
) -> dict[str, tuple[int, ...]]:
    shapes, problem = {}, None
    for video in sorted(matched):
        try:
            shapes[video] = store[matched[video]].shape
        except InputError as error:  # Reported when the video's turn comes.
            problem = error
        if len(shapes) == _VIDEOS_SAMPLED:
            break
    if not shapes:
        raise InputError(f"{features}: no video's features can be used. The last: {problem}")
    return shapes


def _agreed(features: Path, name: str, recorded: _T | None, given: _T | None) -> _T | None:
    if None not in (recorded, given) and recorded != given:
        raise UsageError(f"{features}: its features.json gives the {name} {recorded}, not {given}.")
    return recorded or given


def _rate(
    shapes: Mapping[str, tuple[int, ...]], labels: Mapping[str, Annotation], features: Path
) -> float:
    rates = [shapes[v][0] / seconds for v in shapes if (seconds := labels[v].duration)]
    if not rates:
        raise UsageError(
            f"{features}: the rows a second are unknown: there is no features.json, and the "
            "annotations give no durations. Pass --feature_rate."
        )
    return float(f"{statistics.median(rates):.4g}")


def _checked_rows(store: FeatureStore, name: str, width: int, features: Path) -> np.ndarray:
    rows = store[name]
    if rows.shape[1] != width:
        raise InputError(f"{features}: {name} is {rows.shape[1]} wide, and the others {width}.")
    if (largest := np.abs(rows).max()) > np.finfo(np.float16).max:
        raise InputError(f"{features}: {name} holds {largest:g}, too large for float16. Scale it.")
    return rows
