"""How well each window of a video matches its titles, in the backbone's own space. This is ours."""

from collections.abc import Callable, Sequence

import numpy as np

from vtg_tf.analysis.vectors import unit
from vtg_tf.data.dataset import Dataset, Split
from vtg_tf.models.titles.windows import Windows
from vtg_tf.training.engine import streams
from vtg_tf.training.titles.labels import titled
from vtg_tf.video.backbones.catalog import DEFAULT_BACKBONE
from vtg_tf.video.backbones.sentences import WIDTH

_MOST_TITLES = 3  # Of one video. Embedding a title costs more than all the epochs that learn it.


def can_embed_titles(dataset: Dataset) -> bool:
    """Whether the rows lie in the text encoder's space. Ones that were projected no longer do."""
    return dataset.backbone == DEFAULT_BACKBONE and dataset.width == WIDTH


def window_cosines(
    split: Split, windows: Windows, embed: Callable[[Sequence[str]], np.ndarray]
) -> list[np.ndarray]:
    """For each video, `[windows]`: the mean cosine between a window's rows and its titles.

    A video with no title, or with one window, has zeros.
    """
    counts = windows.count(split.whole_spans[:, 1]).numpy()
    wanted = titled(split) & (counts > 1)
    titles = [
        video.labels.titles[: _MOST_TITLES * is_wanted]
        for video, is_wanted in zip(split.videos, wanted.tolist(), strict=True)
    ]
    embedded = embed([title for own in titles for title in own])
    by_video = np.split(embedded, np.cumsum([*map(len, titles)]))
    cosines = [np.zeros(count) for count in counts]
    length = windows.num_clips * windows.rows_per_clip
    for video, rows in streams.records(split, wanted).as_numpy_iterator():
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
