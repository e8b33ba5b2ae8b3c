"""What a split's labels say, as arrays over its videos."""

import statistics

import numpy as np

from vtg_tf.data.dataset import Split
from vtg_tf.metrics.highlights import clip_labels
from vtg_tf.models.layers.pooling import count_clips
from vtg_tf.models.titles.windows import Windows
from vtg_tf.training.titles.config import HighlightConfig

ClipLabels = dict[int, np.ndarray]
"""A video's index in its split to bool `[clips]`: which clips are its highlight."""


def titled(split: Split) -> np.ndarray:
    """bool `[videos]`: which have a title."""
    return np.array([bool(video.labels.titles) for video in split.videos])


def fit_windows(config: HighlightConfig, train: Split) -> Windows:
    """The grid of windows: as configured, or a multiple of the median labelled highlight."""
    seconds = config.window_seconds
    if config.fit_window and config.use_labels:
        lengths = [end - start for video in train.videos for start, end in video.labels.highlights]
        seconds = config.window_scale * statistics.median(lengths) if lengths else seconds
    return Windows.from_seconds(clip=config.clip_seconds, window=seconds, rate=train.rate)


def true_clips(split: Split, windows: Windows) -> ClipLabels:
    """The labelled highlights, for the videos that have one."""
    spans = {index: video.labels.highlights for index, video in enumerate(split.videos)}
    return _clips(split, windows, spans)


def chosen_clips(split: Split, windows: Windows, spans: np.ndarray) -> ClipLabels:
    """Chosen `spans`, int32 `[videos, 2]` in rows, as labels for the videos that have a title."""
    indices = np.flatnonzero(titled(split)).tolist()
    return _clips(split, windows, {index: [tuple(spans[index] / split.rate)] for index in indices})


def true_spans(split: Split) -> np.ndarray:
    """int32 `[videos, 2]`: each video's longest labelled highlight, or else all of it, in rows."""
    spans = split.whole_spans.copy()
    for span, video in zip(spans, split.videos, strict=True):
        if highlights := video.labels.highlights:
            start, end = max(highlights, key=lambda pair: pair[1] - pair[0])
            span[:] = split.to_rows(start, end, video)
    return spans


def _clips(split: Split, windows: Windows, spans: dict[int, list]) -> ClipLabels:
    size = windows.rows_per_clip
    labels = {
        index: clip_labels(
            seconds, count_clips(split.videos[index].num_rows, size), size / split.rate
        )
        for index, seconds in spans.items()
        if seconds
    }
    return {index: clips for index, clips in labels.items() if clips.any()}
