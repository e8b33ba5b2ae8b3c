"""How well each window of a video matches its titles, in the backbone's own space. This is ours."""

from collections.abc import Callable, Sequence

import numpy as np

from vtg_tf.analysis.vectors import unit
from vtg_tf.data.dataset import Split
from vtg_tf.models.titles.windows import Windows
from vtg_tf.training.engine import streams
from vtg_tf.training.titles.labels import titled


def window_cosines(
    split: Split, windows: Windows, embed: Callable[[Sequence[str]], np.ndarray]
) -> list[np.ndarray]:
    """For each video, `[windows]`: the mean cosine between a window's rows and its titles.

    A video with no title has zeros.
    """
    titles = [video.labels.titles for video in split.videos]
    embedded = embed([title for own in titles for title in own])
    by_video = np.split(embedded, np.cumsum([*map(len, titles)]))
    cosines = [np.zeros(count) for count in windows.count(split.whole_spans[:, 1]).numpy()]
    length = windows.num_clips * windows.rows_per_clip
    for video, rows in streams.records(split, titled(split)).as_numpy_iterator():
        each = unit(rows.astype(np.float32)) @ by_video[video].mean(axis=0)
        starts = np.arange(len(cosines[video])) * windows.rows_per_clip
        cosines[video] = np.array([each[start : start + length].mean() for start in starts])
    return cosines


def best_window(scores: Sequence[np.ndarray]) -> int:
    """The window with the highest sum of `scores`, each `[windows]`, whatever their scales.

    >>> best_window([np.array([-20.0, -22, -60]), np.array([0.01, 0.08, 0.09])])
    1
    """
    return int(np.argmax(sum(each / (each.std() or 1) for each in scores)))
