"""Stretches the told scenes over the untold ones, so that a story covers its video."""

import tensorflow as tf

from vtg_tf.grounded.networks.scene_scorer import SceneConcepts
from vtg_tf.models.layers.ragged import compress
from vtg_tf.models.paragraphs.events import Events, Story
from vtg_tf.text.vocabulary import PAD

_BETTER_FIT = 3.0


def covering(story: Story, scenes: Events, shown: SceneConcepts, num_rows: tf.Tensor) -> Story:
    """Drops the events of which nothing was said. Each of the rest lasts until the next.

    An event is also dropped if it would then mostly show the concept of the one before it. That
    happens to a short interruption, since what it interrupts is not told again.

    Args:
        story: Its events are some of `scenes`. A sentence may be all `PAD`.
        scenes: In order.
        shown: What the real ones of `scenes` show.
        num_rows: int32 `[batch]`.
    """
    story = _only(story, story.tokens[..., 0] != PAD)
    starts, ends = tf.unstack(scenes.spans, num=2, axis=2)
    is_here = story.events.spans[..., :1] == starts[:, None]
    indices = tf.argmax(is_here, axis=2, output_type=tf.int32)
    concept = tf.gather(scenes.padded(shown.concept), indices, batch_dims=1)
    spans = _end_to_end(story.events, num_rows).spans[:, None]
    inside = (spans[..., 0] <= starts[..., None]) & (starts[..., None] < spans[..., 1])
    rows = tf.cast(tf.where(inside, (ends - starts)[..., None], 0), tf.float32)
    shares = tf.gather(scenes.padded(shown.shares), concept, axis=2, batch_dims=1)
    own = tf.reduce_sum(rows[..., 1:] * shares[..., 1:], axis=1)  # [batch, events - 1]
    earlier = tf.reduce_sum(rows[..., 1:] * shares[..., :-1], axis=1)
    story = _only(story, ~tf.pad(earlier > _BETTER_FIT * own, [[0, 0], [1, 0]]))
    return story._replace(events=_end_to_end(story.events, num_rows))


def _only(story: Story, wanted: tf.Tensor) -> Story:
    wanted &= story.events.mask()
    spans = compress(story.events.spans, wanted)
    count = tf.math.count_nonzero(wanted, axis=1, dtype=tf.int32)
    events = Events(tf.ensure_shape(spans, [None, None, 2]), count)
    return Story(events, events.padded(tf.boolean_mask(story.tokens, wanted)))


def _end_to_end(events: Events, num_rows: tf.Tensor) -> Events:
    later = tf.where(events.mask(), events.spans[..., 0], num_rows[:, None])[:, 1:]
    edges = tf.concat([tf.zeros_like(num_rows)[:, None], later, num_rows[:, None]], axis=1)
    spans = tf.stack([edges[:, :-1], edges[:, 1:]], axis=2)
    return events._replace(spans=tf.where(events.mask()[..., None], spans, 0))
