"""Arrays that are worked out from a video's frames: once for a `Video`, and once for its file."""

import contextlib
import io
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from vtg_tf.analysis import media
from vtg_tf.analysis.video import Video
from vtg_tf.video.media.revision import REVISION

_IN_MEMORY = weakref.WeakKeyDictionary[Video, dict[str, np.ndarray]]()


def kept(
    video: Video, keys: Sequence[object], compute: Callable[[list[int]], Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """An array for each of `keys`. `compute` is given the indices of those that are not known."""
    known, names = _IN_MEMORY.setdefault(video, {}), list(map(repr, keys))
    cache = digest = None
    if video.cache and isinstance(video.source, Path):
        with contextlib.suppress(OSError):  # The decoder will say why.
            cache, digest = video.cache, video.cache.digest(video.source)
    for name in set(names) - set(known):
        if cache and (stored := cache.get([digest, REVISION, name])):
            known[name] = np.load(io.BytesIO(stored))
    if missing := [index for index, name in enumerate(names) if name not in known]:
        with media.named(video.name, video.source):
            found = compute(missing)
        for index, array in zip(missing, found, strict=True):
            known[names[index]] = array
            if cache:
                np.save(content := io.BytesIO(), array)
                cache.put([digest, REVISION, names[index]], content.getvalue())
    return [known[name] for name in names]
