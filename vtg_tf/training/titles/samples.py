"""What TensorBoard shows of a few validation videos."""

import itertools
from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from vtg_tf.data.dataset import Split
from vtg_tf.models.pooling import pool_spans
from vtg_tf.models.soft_attention import SoftAttention
from vtg_tf.models.windows import Windows
from vtg_tf.render import plots
from vtg_tf.training import streams
from vtg_tf.training.board import Board
from vtg_tf.training.titles.passes import Located, Passes

_TITLES, _REFERENCES, _PICTURES = 12, 3, 4


def log_titles(board: Board, val: Split, titles: Mapping[int, str], step: int) -> None:
    """Titles beside their references."""
    rows = [
        (val.videos[place].id, title, " / ".join(val.videos[place].labels.titles[:_REFERENCES]))
        for place, title in itertools.islice(titles.items(), _TITLES)
    ]
    board.table("val/titles", [("video", "title", "references"), *rows], step)


def log_curves(board: Board, val: Split, located: Located, windows: Windows, step: int) -> None:
    """The detector's curve, with the true highlights and the chosen window marked."""
    curves = [
        plots.HighlightCurve(
            name=video.id,
            probabilities=located.curves[place],
            clip_seconds=windows.rows_per_clip / val.rate,
            chosen=tuple(located.spans[place] / val.rate),
            true=video.labels.highlights,
        )
        for place, video in enumerate(val.videos[:_PICTURES])
    ]
    board.image("val/highlights", plots.highlight_curves(curves), step)


def log_attention(board: Board, passes: Passes, val: Split, spans: np.ndarray, step: int) -> None:
    """Where the captioner looks for each word, if it is one that attends."""
    titler = passes.titler
    if not isinstance(titler.captioner, SoftAttention):
        return
    batch = next(iter(streams.batch_videos(val.stream(), _PICTURES)))
    places = batch.places.numpy()
    titles = passes.caption(val, spans, np.isin(np.arange(len(val.videos)), places))
    tokens = passes.vocabulary.encode(list(titles.values()), max_words=titler.decoder.max_words)
    clips = pool_spans(batch.rows, tf.constant(spans[places]), titler.max_clips)
    weights = titler.captioner.attention_weights(clips, tf.constant(tokens)).numpy()
    maps = [
        plots.AttentionMap(
            name=val.videos[place].id,
            words=(words := titles[place].split()),
            weights=weights[row, : len(words), : clips.count[row]],
            span=tuple(spans[place] / val.rate),
        )
        for row, place in enumerate(places)
    ]
    board.image("val/attention", plots.attention_maps(maps), step)
