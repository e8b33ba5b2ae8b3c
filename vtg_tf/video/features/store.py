"""Reading features: one `[rows, width]` array a video, and a features.json that says what they are.

Example:
    store = open_features("features")
    rows = store["clip"]  # Row k stands for the seconds from k / rate to (k + 1) / rate.
    rate = store.spec.rate
"""

import contextlib
import dataclasses
import difflib
import itertools
import math
import statistics
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from vtg_tf.errors import InputError, UsageError
from vtg_tf.io import files, listing
from vtg_tf.io.names import as_path
from vtg_tf.io.progress import log
from vtg_tf.video.backbones import canonical_name
from vtg_tf.video.features import row_times, sources
from vtg_tf.video.features.files import (
    MAX_VALUES,
    SPEC_FILE,
    Entry,
    as_rows,
    is_feature_file,
    list_entries,
    reading,
)
from vtg_tf.video.preprocessing import CURRENT, Preprocessing

_FORMAT_VERSION = 1
_PICKLE_SUFFIXES = {".pkl", ".pickle", ".pt", ".pth"}
_VIDEOS_SAMPLED = 200  # To find the usual rate of rows that come with their times.
_LOOKED_FOR = (
    "Looked for ID.npy, ID.npz or ID.csv; ID_resnet.npy with ID_bn.npy; ID_MODEL.npy; "
    "and .npz, .h5, .hdf5 or .csv keyed by id."
)


@dataclasses.dataclass(frozen=True)
class FeatureSpec:
    """What made the features, and at how many rows a second. None where that is not known.

    Features that vtg-tf did not write are taken to have the present `preprocessing`. Specs are
    equal if their backbone and rate are, since most rows serve one model whatever it was.
    """

    backbone: str | None = None
    rate: float | None = None
    preprocessing: Preprocessing = dataclasses.field(default=CURRENT, compare=False)


class FeatureStore(Mapping[str, np.ndarray]):
    """Features by video id. A lookup reads and checks the array, and gives float32."""

    def __init__(
        self, entries: Mapping[str, Entry], spec: FeatureSpec, *, needs_times: bool = False
    ) -> None:
        """With `needs_times`, nothing but their timestamps gives the rows' rate."""
        self._entries, self._needs_times = entries, needs_times
        self.spec = spec

    def __getitem__(self, video_id: str) -> np.ndarray:
        entry = self._entries[video_id]
        place = f"{entry.file}, video {video_id!r}"
        with reading(place):
            stored = as_rows(entry.read())
        if stored.ndim != 2:
            raise InputError(f"{place}: expected [rows, width], but the shape is {stored.shape}.")
        if stored.size == 0:
            raise InputError(f"{place}: the features are empty (shape {stored.shape}).")
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(stored, np.float32)
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            raise InputError(f"{place}: NaN or infinity in row {finite.argmin()}.")
        if entry.times and self.spec.rate:
            return _at_rate(rows, entry.times(), self.spec.rate, place)
        if self._needs_times:
            raise InputError(
                f"{place}: it has no timestamps, as the other videos have, so its rate is unknown."
            )
        return rows

    def __contains__(self, video_id: object) -> bool:
        return video_id in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def file(self, video_id: str) -> Path:
        """The one that holds the video's rows."""
        return self._entries[video_id].file

    def duration(self, video_id: str) -> float | None:
        """The video's length in seconds, if `vtg extract` recorded it."""
        source = sources.read(self.file(video_id).parent, video_id)
        return source.duration if source else None


def open_features(path: files.StrPath, *, rate: float | None = None) -> FeatureStore:
    """Opens a folder of features, or one file of them, in any layout of docs/features.md.

    Args:
        path: The folder or the file.
        rate: Rows that come with their times are brought to this many a second, unless a
            features.json gives a rate. By default, to the rate that is usual among them.
    """
    if not (path := as_path(path)).exists():
        raise InputError(f"{path}: No such file or directory.")
    if not path.is_dir() and not is_feature_file(path):
        raise InputError(f"{path}: not a feature file. {_LOOKED_FOR}{_of_pickles([path])}")
    spec = read_spec(path if path.is_dir() else path.parent)
    entries = list_entries(path)
    if not entries:
        found = listing.summary(path) if path.is_dir() else "no array"
        hint = _of_pickles(path.iterdir()) if path.is_dir() else ""
        raise InputError(f"{path}: holds no features. Found {found}. {_LOOKED_FOR}{hint}")
    if path.is_dir():
        spec = _common_spec(path, spec, {entry.file.parent for entry in entries.values()} - {path})
    spec = spec or FeatureSpec()
    if spec.rate is None and (usual := _usual_rate(entries.values())):
        return FeatureStore(
            entries, dataclasses.replace(spec, rate=rate or usual), needs_times=True
        )
    return FeatureStore(entries, spec)


def _common_spec(folder: Path, spec: FeatureSpec | None, below: set[Path]) -> FeatureSpec | None:
    """What the features.json of `folder`, which is `spec`, and those of its subfolders agree on."""
    specs = {other: read_spec(other) or spec for other in sorted(below)}
    specs = {folder: spec} | specs if spec else specs
    first, common = next(((x, own) for x, own in specs.items() if own), (folder, None))
    for other, own in specs.items() if common else ():
        assert common
        if own is None:
            raise InputError(
                f"{other}: it has no {SPEC_FILE}, but {first} has. Copy that if it holds for both."
            )
        if own != common or own.preprocessing.conflict(common.preprocessing, own.backbone):
            raise InputError(
                f"{other}: its {SPEC_FILE} differs from that of {first}. Name one of the two."
            )
    return common


def _usual_rate(entries: Iterable[Entry]) -> float | None:
    steps = []
    for times in itertools.islice((e.times for e in entries if e.times), _VIDEOS_SAMPLED):
        with contextlib.suppress(InputError):  # Reported when the video is read.
            steps.append(row_times.step_of(times()))
    known = [step for step in steps if step]
    return float(f"{1 / statistics.median_low(known):.6g}") if known else None


def _at_rate(rows: np.ndarray, times: np.ndarray, rate: float, place: str) -> np.ndarray:
    if abs(len(times) - len(rows)) > 1:
        raise InputError(f"{place}: it has {len(rows):,} rows, and {len(times):,} timestamps.")
    if (step := row_times.step_of(times)) is None:
        return rows
    bounds = row_times.edges(np.append(times, times[-1] + step)[: len(rows)], step)
    if bounds[-1] * rate * rows.shape[1] > MAX_VALUES:
        raise InputError(
            f"{place}: its timestamps span {bounds[-1]:g} s, which at {rate:g} rows a second is "
            f"above the limit of {MAX_VALUES:,} values."
        )
    return row_times.at_rate(rows, bounds, rate)


def _of_pickles(paths: Iterable[Path]) -> str:
    if _PICKLE_SUFFIXES.isdisjoint(path.suffix.lower() for path in paths):
        return ""
    return " Pickles can run code, so they are never loaded: save each array with numpy.save."


def read_spec(folder: Path) -> FeatureSpec | None:
    """Reads the features.json of `folder`, if it has one."""
    path = folder / SPEC_FILE
    if not path.exists():
        return None
    stored = files.read_json(path)
    if not isinstance(stored, dict):
        raise InputError(f'{path}: expected an object like {{"backbone": "c3d", "rate": 0.5}}.')
    files.check_format(path, {"format_version": _FORMAT_VERSION, **stored}, _FORMAT_VERSION)
    _warn_of_misspellings(path, stored)
    backbone, rate = stored.get("backbone"), stored.get("rate")
    if backbone is not None:
        if not isinstance(backbone, str):
            raise InputError(f"{path}: the backbone must be a name, not {backbone!r}.")
        with contextlib.suppress(UsageError):  # Features may come from a backbone that we lack.
            backbone = canonical_name(backbone)
    if isinstance(rate, str):
        with contextlib.suppress(ValueError):
            rate = float(rate)
    if rate is not None and not (_is_number(rate) and 0 < float(rate) < math.inf):
        raise InputError(f"{path}: the rate must be a positive number, not {rate!r}.")
    ours = "format_version" in stored or "preprocessing" in stored
    preprocessing = Preprocessing.read(stored, path) if ours else CURRENT
    return FeatureSpec(backbone, None if rate is None else float(rate), preprocessing)


def _is_number(value: object) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 2**53)


def _warn_of_misspellings(path: Path, stored: Mapping[str, object]) -> None:
    """Other keys are allowed, so only one that resembles an absent field is pointed out."""
    absent = [field.name for field in dataclasses.fields(FeatureSpec) if field.name not in stored]
    for key in stored:
        if nearest := difflib.get_close_matches(key.lower().split("_")[-1], absent, cutoff=0.7):
            log.warning("warning: %s: %r is ignored. Did you mean %r?", path, key, nearest[0])


def write_spec(folder: Path, spec: FeatureSpec) -> None:
    """Writes the features.json of `folder`."""
    stored = {"format_version": _FORMAT_VERSION, **dataclasses.asdict(spec)}
    files.write_json(folder / SPEC_FILE, stored)
