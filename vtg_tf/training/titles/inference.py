"""Running a titler over a whole split, with no learning."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from vtg_tf.data.dataset import Split
from vtg_tf.io import progress
from vtg_tf.models.layers.pooling import count_clips, pool_spans
from vtg_tf.models.titles.titler import Titler
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.engine import streams
from vtg_tf.training.titles.data import Sentences
from vtg_tf.training.titles.labels import titled

_PAIRS_AT_ONCE = 48


class Located(NamedTuple):
    """Where the detector sees each video's highlight."""

    spans: np.ndarray  # int32 [videos, 2], in rows; the whole video where none was asked for
    curves: dict[int, np.ndarray]  # A video's index to its clips' probabilities


class TitlerInference:
    """Runs a titler's parts over whole splits. Each part is traced once."""

    def __init__(self, titler: Titler, vocabulary: Vocabulary, *, width: int) -> None:
        self.titler, self.vocabulary = titler, vocabulary
        rows, num_rows = streams.rows_signature(width)
        spans, tokens = tf.TensorSpec([None, 2], tf.int32), tf.TensorSpec([None, None], tf.int32)
        self._locate = tf.function(titler.locate, input_signature=[rows, num_rows], autograph=False)
        self._caption = tf.function(
            titler.caption_in_video, input_signature=[rows, num_rows, spans], autograph=False
        )
        self._losses = tf.function(
            titler.window_losses, input_signature=[rows, num_rows, tokens], autograph=False
        )
        self._loss = tf.function(
            self._span_loss, input_signature=[rows, spans, tokens], autograph=False
        )

    def locate(self, split: Split, wanted: np.ndarray | None = None) -> Located:
        """Runs the detector on the `wanted` videos, bool `[videos]`. By default, on all."""
        wanted = np.ones(len(split.videos), bool) if wanted is None else wanted
        located = Located(split.whole_spans.copy(), {})
        for batch in streams.each_batch(split, wanted, label="Finding highlights"):
            spans, curves = self._locate(batch.rows, batch.num_rows)
            indices = batch.indices.numpy()
            located.spans[indices] = spans
            counts = count_clips(batch.num_rows.numpy(), self.titler.windows.rows_per_clip)
            for index, curve, count in zip(indices.tolist(), curves.numpy(), counts, strict=True):
                located.curves[index] = curve[:count]
        return located

    def caption(self, split: Split, spans: np.ndarray, wanted: np.ndarray) -> dict[int, str]:
        """A title for each `wanted` video, from its entry in `spans`, by the video's index."""
        titles: dict[int, str] = {}
        for batch in streams.each_batch(split, wanted, label="Writing titles"):
            indices = batch.indices.numpy().tolist()
            tokens = self._caption(batch.rows, batch.num_rows, spans[indices]).tokens.numpy()
            titles.update(zip(indices, map(self.vocabulary.decode, tokens), strict=True))
        return titles

    def loss(self, split: Split, spans: np.ndarray) -> float:
        """The mean cross-entropy of each video's first title, given its entry in `spans`."""
        losses = []
        for batch in streams.each_batch(split, titled(split), label="Scoring titles"):
            indices = batch.indices.numpy()
            titles = [split.videos[index].labels.titles[0] for index in indices]
            tokens = self.vocabulary.encode(titles, max_words=self.titler.decoder.max_words)
            losses.append(self._loss(batch.rows, spans[indices], tokens))
        return float(np.concatenate(losses).mean())

    def window_losses(self, split: Split, titles: Sentences) -> list[np.ndarray]:
        """What equation 4 minimises: for each video, `[windows]`, the loss of its titles."""
        counts = self.titler.windows.count(split.whole_spans[:, 1]).numpy()
        wanted = (titles.counts > 0) & (counts > 1)
        totals = [np.zeros(count) for count in counts]
        pairs = titles.pairs(streams.records(split, wanted), split.whole_spans)
        total = int(titles.counts[wanted].sum())
        with progress.bar(label="Picking windows", unit="title", total=total) as bar:
            for batch in pairs.padded_batch(_PAIRS_AT_ONCE).prefetch(1):
                losses = self._losses(tf.cast(batch.rows, tf.float32), batch.num_rows, batch.tokens)
                for index, row in zip(batch.video.numpy(), losses.numpy(), strict=True):
                    totals[index] += row[: counts[index]]
                bar.update(len(losses))
        return totals

    def _span_loss(self, rows: tf.Tensor, spans: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        return self.titler.captioner(pool_spans(rows, spans, self.titler.max_clips), tokens)
