"""The feature cache, through which each video file goes through the backbone only once.

It is a folder of small files. Whatever is missing, damaged or out of date is computed again.

    KEY.npz     a video's rows. KEY is a hash of its content, the backbone, the rate, the
                preprocessing, the precision, and which rows the fast path looked at
    KEY.sha256  a file's digest, to spare reading it again. KEY is a hash of its path and its stamp
    KEY.bin     what `put` was given, such as a transcript, after its SHA-256
"""

import contextlib
import functools
import hashlib
import io
import json
import math
import os
import re
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtg_tf.errors import UsageError
from vtg_tf.io import files, ownership
from vtg_tf.video import identity, sparse
from vtg_tf.video.cache_folder import CacheFolder
from vtg_tf.video.extract import Extraction, Extractor, Features
from vtg_tf.video.frames import Frames
from vtg_tf.video.media.revision import REVISION, is_current

__all__ = ["FeatureCache"]

DEFAULT_GB = 2.0

_VERSION = "v1"  # Raise it when the files change. For the rows of a video, see `REVISION`.


class _Slot(NamedTuple):
    """Where a video's rows belong, and the stamp of its file when that was worked out."""

    name: str
    fast_name: str  # The fast path may have encoded every row too.
    stamp: list[int]


def default_folder() -> Path:
    """$VTG_FEATURE_CACHE, or else vtg-tf/features in the user's cache."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("VTG_FEATURE_CACHE") or Path(home, "vtg-tf", "features"))


class FeatureCache:
    """Keeps rows in `folder`, and drops those that were used longest ago to stay within `gb`.

    By default those are `default_folder()`, and $VTG_FEATURE_CACHE_GB or else `DEFAULT_GB`.
    """

    def __init__(self, folder: files.StrPath | None = None, *, gb: float | None = None) -> None:
        limit = _checked(os.environ.get("VTG_FEATURE_CACHE_GB") if gb is None else gb) * 1e9
        self._folder = CacheFolder(Path(folder or default_folder(), _VERSION), limit)

    def get(self, key: object) -> bytes | None:
        """What was `put` under `key`, if it is still here and whole."""
        stored = self._folder.read(_name(key, "bin")) or b""
        return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None

    def put(self, key: object, content: bytes) -> None:
        """Keeps `content`, room allowing. `key` is any JSON value, and holds all that made it."""
        self._folder.write(_name(key, "bin"), hashlib.sha256(content).digest() + content)

    def extract_all(
        self,
        extractor: Extractor,
        videos: Sequence[Path | Frames],
        *,
        on_progress: Callable[[float], object] | None = None,
    ) -> Generator[Extraction, None, None]:
        """`extractor.extract_all`, which decodes only the videos that are not here."""
        slots: dict[int, _Slot | None] = {}

        def is_here(index: int) -> bool:  # On the decoding thread, so it needs no TensorFlow.
            slot = slots[index] = self._slot(extractor, videos[index])
            return bool(slot and any(map(self._folder.holds, (slot.name, slot.fast_name))))

        network = functools.cache(lambda: extractor.network.fingerprint(self.digest))
        results = extractor.extract_all(videos, on_progress=on_progress, apart=True, skip=is_here)
        with contextlib.closing(results):
            for index, (extraction, video) in enumerate(zip(results, videos, strict=True)):
                if (slot := slots.pop(index)) is None or isinstance(video, Frames):
                    yield extraction
                    continue
                if extraction.features is None:
                    if kept := self._find(slot, video, network()):
                        yield kept
                        continue
                    [extraction] = extractor.extract_all(
                        [video], on_progress=on_progress and _quiet
                    )
                # A file that is still being copied has changed since its digest was taken.
                if identity.stamp(video) == slot.stamp:
                    self._save(slot, extraction, network)
                yield extraction

    def digest(self, file: Path) -> str:
        """The SHA-256 of `file`, which is read only if it is new or has been touched."""
        stamp = identity.stamp(file)
        memo = _name([os.fspath(file.resolve()), stamp], "sha256")
        if re.fullmatch(b"[0-9a-f]{64}", known := self._folder.read(memo) or b""):
            return known.decode()
        found = ownership.digest(file)
        if identity.stamp(file) == stamp:
            self._folder.write(memo, found.encode())
        return found

    def _slot(self, extractor: Extractor, video: Path | Frames) -> _Slot | None:
        if isinstance(video, Frames) or (stamp := identity.stamp(video)) is None:
            return None
        try:
            key = [self.digest(video), repr(extractor.spec)]
        except OSError:  # The decoder will say why.
            return None
        precision = ["int8"] if extractor.network.is_quantized else []
        paths = extractor.fast_path, extractor.fast_path or [sparse.VERSION]
        name, fast_name = (_name([*key, *path, *precision], "npz") for path in paths)
        return _Slot(name, fast_name, stamp)

    def _find(self, slot: _Slot, video: Path, network: str) -> Extraction | None:
        if kept := self._load(slot.name, video, network):
            return kept
        fast = self._load(slot.fast_name, video, network)
        features = fast.features if fast else None
        return fast if isinstance(features, Features) and sparse.is_whole(features.rows) else None

    def _load(self, name: str, video: Path, network: str) -> Extraction | None:
        """What the file `name` holds, if it is whole and is what `network` makes of `video`."""
        try:
            with np.load(io.BytesIO(self._folder.read(name) or b"")) as stored:
                rows, facts = stored["rows"], json.loads(stored["facts"].item())
            if facts["network"] != network or not is_current(video, facts.get("revision", 1)):
                return None
            return Extraction(Features(rows, facts["duration"]), facts["blank"], facts["damage"])
        except Exception:  # The zip, with its checksums, and NumPy each raise their own kinds.
            return None

    def _save(self, slot: _Slot, extraction: Extraction, network: Callable[[], str]) -> None:
        features, blank, damage = extraction
        if isinstance(features, Features):
            facts = {"duration": features.duration, "blank": blank, "damage": damage}
            text = json.dumps({**facts, "network": network(), "revision": REVISION}).encode()
            np.savez(content := io.BytesIO(), rows=features.rows, facts=text)
            self._folder.write(slot.name, content.getvalue())


def _name(key: object, ending: str) -> str:
    return f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()}.{ending}"


def _checked(gb: float | str | None) -> float:
    with contextlib.suppress(ValueError):
        if 0 < (value := DEFAULT_GB if gb in (None, "") else float(str(gb))) < math.inf:
            return value
    raise UsageError(f"The cache's size must be a number of gigabytes above 0, not {gb!r}.")


def _quiet(position: float) -> None:
    """Takes a report of progress that has been given already."""
