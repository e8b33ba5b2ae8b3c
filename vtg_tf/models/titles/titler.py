"""The highlight-sensitive titler (Zeng et al., section 4.2): from feature rows to a title."""

import dataclasses
from typing import Any, ClassVar, NamedTuple

import tensorflow as tf

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.decoding.step import IMPOSSIBLE, Decoded
from vtg_tf.models.captioner import Captioner
from vtg_tf.models.layers.pooling import pool_fixed, pool_spans
from vtg_tf.models.layers.ragged import ranges
from vtg_tf.models.network import Network
from vtg_tf.models.titles.detector import HighlightDetector
from vtg_tf.models.titles.windows import Windows
from vtg_tf.text.vocabulary import PAD, Vocabulary

# Windows scored together by equation 4: enough for large products, few enough that their logits
# stay small however long the video is.
_WINDOWS_AT_ONCE = 512


class Titles(NamedTuple):
    """A batch of titles, and where they were seen."""

    tokens: tf.Tensor  # int32 [batch, longest]
    log_probability: tf.Tensor  # [batch]
    span: tf.Tensor  # int32 [batch, 2], in rows
    curve: tf.Tensor  # [batch, clips]: each clip's highlight probability; 0 at the padding


class Titler(Network):
    """Finds the highlight, then captions it. With no detector it captions the whole video.

    Every method takes `rows`, float32 `[batch, rows, width]`, and most take `num_rows`, int32
    `[batch]`. The padding may hold anything.

    Args:
        captioner: Writes the title.
        detector: Scores the clips, or None.
        windows: The grid that a highlight is chosen from.
        decoder: How the captioner is decoded.
        max_clips: The most observations that the captioner is shown.
        vocabulary: Spells the captioner's tokens. It is only kept, and saved with the model.
    """

    REPLACEABLE: ClassVar = (
        "captioner",
        "detector",
        "windows",
        "decoder",
        "max_clips",
        "vocabulary",
    )

    def __init__(
        self,
        captioner: Captioner,
        detector: HighlightDetector | None,
        *,
        windows: Windows,
        decoder: Decoder,
        max_clips: int = 45,
        vocabulary: Vocabulary | None = None,
        **options: Any,
    ) -> None:
        super().__init__(autocast=False, **options)
        self.captioner = captioner
        self.detector = detector
        self.windows = windows
        self.decoder = decoder
        self.max_clips = max_clips
        self.vocabulary = vocabulary
        self.built = True

    def call(self, rows: tf.Tensor, num_rows: tf.Tensor) -> Titles:
        span, curve = self.locate(rows, num_rows)
        decoded = self.caption(rows, span)
        return Titles(decoded.tokens, decoded.log_probability, span, curve)

    def batch_loss(self, batch: Any, *, training: bool = False) -> tf.Tensor:
        """The captioner's loss. The detector is fitted by itself."""
        return self.captioner.batch_loss(batch, training=training)

    def rate_multipliers(self) -> list[Any]:
        return self.captioner.rate_multipliers()

    def locate(self, rows: tf.Tensor, num_rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The `span` and the `curve` of `Titles`. With no detector the curve is all ones."""
        clips = pool_fixed(rows, num_rows, self.windows.rows_per_clip)
        real = tf.cast(clips.mask(), tf.float32)
        if self.detector is None:
            return tf.stack([tf.zeros_like(num_rows), num_rows], axis=1), real
        curve = tf.sigmoid(self.detector(clips)) * real
        return self.windows.best(curve, num_rows), curve

    def caption(self, rows: tf.Tensor, span: tf.Tensor) -> Decoded:
        """A sentence about each `span`, int32 `[batch, 2]`."""
        return self.captioner.generate(pool_spans(rows, span, self.max_clips), self.decoder)

    def caption_in_video(self, rows: tf.Tensor, num_rows: tf.Tensor, span: tf.Tensor) -> Decoded:
        """`caption`, for a titler that may also look at the rest of each video."""
        return self.caption(rows, span)

    def alternatives(self, rows: tf.Tensor, span: tf.Tensor, count: int) -> tf.Tensor:
        """int32 `[batch, count, longest]`: a beam of sentences. An impossible one is empty."""
        decoder = dataclasses.replace(self.decoder, method="beam", beam_size=count, keep_all=True)
        found = self.captioner.generate(pool_spans(rows, span, self.max_clips), decoder)
        tokens = tf.where(found.log_probability[:, None] > IMPOSSIBLE / 2, found.tokens, PAD)
        return tf.reshape(tokens, [tf.shape(span)[0], count, -1])

    def window_losses(self, rows: tf.Tensor, num_rows: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        """What equation 4 minimises: the loss of each video's title in each of its windows.

        Args:
            tokens: int32 `[batch, length]`: one title for each video.

        Returns:
            float32 `[batch, windows]`, infinite past a video's last window.
        """
        # The projection is affine, so overlapping windows can share one pass over the rows.
        projected = self.captioner.projection(pool_fixed(rows, num_rows, 1)).values
        counts = self.windows.count(num_rows)
        windows, videos = ranges(tf.zeros_like(counts), counts)
        spans = self.windows.span(windows, tf.gather(num_rows, videos))

        def score_more(losses: tf.Tensor) -> list[tf.Tensor]:
            part = slice(tf.size(losses), tf.size(losses) + _WINDOWS_AT_ONCE)
            clips = pool_spans(projected, spans[part], self.max_clips, videos=videos[part])
            more = self.captioner.cross_entropy(clips, tf.gather(tokens, videos[part]))
            return [tf.concat([losses, more], axis=0)]

        [losses] = tf.while_loop(
            lambda losses: tf.size(losses) < tf.size(videos),
            score_more,
            [tf.zeros([0])],
            shape_invariants=[tf.TensorShape([None])],
        )
        is_real = tf.sequence_mask(counts)
        padded = tf.scatter_nd(tf.stack([videos, windows], axis=1), losses, tf.shape(is_real))
        return tf.ensure_shape(tf.where(is_real, padded, float("inf")), [None, None])
