"""The Hierarchical-RNN baseline (after Yu et al. 2016): a topic RNN above a sentence RNN."""

from typing import Any

import tensorflow as tf

from vtg_tf.models.bidirectional import BidirectionalLSTM
from vtg_tf.models.layers import AdditiveAttention, LSTMCell, LSTMState, dense
from vtg_tf.models.packing import Packing
from vtg_tf.models.paragraphs.describer import Describer
from vtg_tf.models.paragraphs.events import Events, Story, equal_parts
from vtg_tf.models.paragraphs.narration import pad_to
from vtg_tf.models.pooling import Clips, pool_spans


class HierarchicalRNN(Describer):
    """Reads the whole video, gives out topics until it chooses to stop, and tells each topic.

    It finds no events, so its sentences share the video's length equally.

    Args:
        hidden_size: The width of the topic RNN, and of each direction of the video's encoder.
        max_clips: The most clips that the video is pooled into.
        max_sentences: The most topics that it gives out.

    See `Describer` for the rest. Its captioner is its own, and is trained with it.
    """

    def __init__(
        self, *parts: Any, hidden_size: int, max_clips: int, max_sentences: int, **options: Any
    ) -> None:
        super().__init__(*parts, **options)
        self.built = False
        policy, size = self.dtype_policy, self.captioner.projection.linear.units
        self.max_clips, self.max_sentences = max_clips, max_sentences
        width = size + 2 * hidden_size
        self.encoder = BidirectionalLSTM(size, hidden_size, dtype=policy)
        self.attention = AdditiveAttention(hidden_size, width, hidden_size, dtype=policy)
        self.topic_lstm = LSTMCell(hidden_size, fed=width, dtype=policy)
        self.topic_layer = dense(hidden_size + width, size, dtype=policy)
        self.stop_layer = dense(hidden_size, 1, dtype=policy)
        self.built = True

    def call(self, rows: tf.Tensor, num_rows: tf.Tensor) -> Story:
        most = tf.minimum(num_rows, self.max_sentences)
        topics, stop_logits = self._topics(rows, num_rows, most, training=False)
        goes_on = tf.math.cumprod(tf.cast(stop_logits <= 0, tf.int32), axis=1)
        events = equal_parts(num_rows, tf.minimum(tf.reduce_sum(goes_on, axis=1) + 1, most))
        decoded = self.captioner.decode(_as_clips(topics, events), self.decoder)
        return Story(events, events.padded(pad_to(decoded.tokens, self.decoder)))

    def cross_entropy(
        self, rows: tf.Tensor, num_rows: tf.Tensor, story: Story, *, training: bool = False
    ) -> tf.Tensor:
        """`[batch]`: the loss of a true paragraph's words, and of stopping after its last."""
        events = story.events
        topics, stop_logits = self._topics(rows, num_rows, events.count, training=training)
        words = self.captioner.cross_entropy(
            _as_clips(topics, events), events.real(story.tokens), training=training
        )
        last = tf.one_hot(events.count - 1, tf.shape(stop_logits)[1])
        stops = events.real(tf.nn.sigmoid_cross_entropy_with_logits(last, stop_logits))
        return tf.reduce_sum(events.padded(words + stops), axis=1)

    def _topics(
        self, rows: tf.Tensor, num_rows: tf.Tensor, count: tf.Tensor, *, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """`count` topics `[batch, topics, size]`, and the logit of stopping after each."""
        whole = tf.stack([tf.zeros_like(num_rows), num_rows], axis=1)
        clips = self.captioner.projection(
            pool_spans(rows, whole, self.max_clips), training=training
        )
        encoded = Clips(tf.concat([clips.values, self.encoder(clips)], axis=2), clips.count)
        attend, lstm = self.attention.bind(), self.topic_lstm.bind()

        def advance(_: tf.Tensor, state: LSTMState, memory: Any) -> tuple[LSTMState, Any]:
            context, _ = attend(state.output, memory)
            state = lstm(state, fed=context)
            return state, (state.output, context)

        packing, time = Packing(count), tf.reduce_max(count)
        outputs, contexts = packing.scan(
            advance,
            tf.zeros([tf.reduce_sum(count), 1]),  # It has no input but the video.
            self.topic_lstm.initial_state(tf.size(count)),
            self.attention.remember(encoded),
        )
        topics = self.topic_layer(tf.concat([outputs, contexts], axis=1))
        stop_logits = tf.cast(self.stop_layer(outputs)[:, 0], tf.float32)
        return packing.unpack(topics, time), packing.unpack(stop_logits, time)


def _as_clips(topics: tf.Tensor, events: Events) -> Clips:
    """Each real event's topic, as the only thing that its sentence can attend to."""
    real = events.real(topics)
    return Clips(real[:, None], tf.ones(tf.shape(real)[:1], tf.int32))
