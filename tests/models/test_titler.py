import keras
import numpy as np
import pytest
import tensorflow as tf

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.models.layers.bidirectional import BidirectionalLSTM
from vtg_tf.models.layers.pooling import Clips, pool_fixed, pool_spans
from vtg_tf.models.titles import titler as titler_module
from vtg_tf.models.titles.detector import HighlightDetector
from vtg_tf.models.titles.s2vt import S2VT
from vtg_tf.models.titles.soft_attention import SoftAttention
from vtg_tf.models.titles.titler import Titler
from vtg_tf.models.titles.windows import Windows

LENGTHS = [13, 1, 6, 7, 20]
ROWS = np.random.default_rng(0).normal(size=(5, 20, 4)).astype(np.float32)
PADDED = tf.where(tf.sequence_mask(LENGTHS)[..., None], ROWS, np.nan)
NUM_ROWS = tf.constant(LENGTHS)
TOKENS = tf.constant([[5, 6, 2], [7, 2, 0], [4, 8, 2], [9, 2, 0], [6, 6, 2]])


def build(kind):
    keras.utils.set_random_seed(0)
    captioner = kind(feature_width=4, vocabulary_size=10, embedding_size=6, hidden_size=7)
    captioner.projection.adapt(np.full(4, 0.3), np.full(4, 0.2))
    detector = HighlightDetector(feature_width=4, hidden_size=5)
    options = {"windows": Windows(2, 3), "decoder": Decoder(max_words=4), "max_clips": 4}
    return Titler(captioner, detector, **options)


def plain_pool(rows, max_clips):
    count = min(len(rows), max_clips)
    edges = [len(rows) * k // count for k in range(count + 1)]
    return np.array([rows[edges[k] : edges[k + 1]].mean(axis=0) for k in range(count)])


@pytest.mark.parametrize("kind", [S2VT, SoftAttention])
def test_equation_4_equals_a_plain_loop(kind, monkeypatch):
    monkeypatch.setattr(titler_module, "_WINDOWS_AT_ONCE", 7)  # Parts end in mid-video.
    titler = build(kind)
    expected = np.full((5, 8), np.inf)
    for video, length in enumerate(LENGTHS):
        starts = [s for s in range(0, length, 2) if s == 0 or s + 4 < length]  # Three clips fit.
        for window, start in enumerate(starts):
            clips = plain_pool(ROWS[video, start : min(start + 6, length)], 4)
            observed = Clips(tf.constant(clips[None]), tf.constant([len(clips)]))
            expected[video, window] = titler.captioner(observed, TOKENS[video : video + 1])[0]
    found = tf.function(titler.window_losses)(PADDED, NUM_ROWS, TOKENS)
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    assert len(set(expected.argmin(axis=1))) > 1


def test_padding_and_batching_change_no_title():
    titler = build(SoftAttention)
    together = titler(PADDED, NUM_ROWS)
    for video, length in enumerate(LENGTHS):
        alone = titler(ROWS[video : video + 1, :length], NUM_ROWS[video : video + 1])
        clips, words = alone.curve.shape[1], alone.tokens.shape[1]
        np.testing.assert_array_equal(together.span[video], alone.span[0])
        np.testing.assert_array_equal(together.tokens[video, :words], alone.tokens[0])
        np.testing.assert_allclose(together.curve[video, :clips], alone.curve[0], atol=1e-6)
        assert not together.curve[video, clips:].numpy().any()


def test_the_best_window_has_the_highest_sum_and_stays_inside():
    scores = tf.constant([[0, 9, 0, 0, 4, 4, 4], [1, 0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 9, 9, 9.0]])
    spans = Windows(rows_per_clip=2, num_clips=3).best(scores, tf.constant([13, 1, 8]))
    assert spans.numpy().tolist() == [[8, 13], [0, 1], [2, 8]]


def test_the_papers_window_is_eight_clips_of_100_frames():
    assert Windows.from_seconds(clip=3.33, window=26.7, rate=30) == Windows(100, 8)
    assert Windows.from_seconds(clip=3.3, window=1, rate=0.1) == Windows(1, 1)


def test_pooling_takes_plain_means():
    spans = tf.constant([[2, 13], [0, 1], [1, 4]])
    equal = pool_spans(PADDED, spans, 4, videos=tf.constant([0, 1, 0]))
    assert equal.count.numpy().tolist() == [4, 1, 3]
    np.testing.assert_allclose(equal.values[0], plain_pool(ROWS[0, 2:13], 4), atol=1e-6)
    np.testing.assert_allclose(equal.values[2], [*ROWS[0, 1:4], np.zeros(4)], atol=1e-6)
    fixed = pool_fixed(PADDED, NUM_ROWS, 5)
    assert fixed.count.numpy().tolist() == [3, 1, 2, 2, 4]
    np.testing.assert_allclose(fixed.values[0, 2], ROWS[0, 10:13].mean(axis=0), atol=1e-6)


def test_the_bidirectional_lstm_equals_keras_own():
    ours = BidirectionalLSTM(4, 3)
    theirs = keras.layers.Bidirectional(keras.layers.LSTM(3, return_sequences=True))
    theirs.build((None, None, 4))
    for mine, other in (
        (ours.forwards, theirs.forward_layer),
        (ours.backwards, theirs.backward_layer),
    ):
        weights = (mine.input_projection.kernel, mine.cell.kernel, mine.cell.bias)
        other.set_weights([weight.numpy() for weight in weights])
    found = ours(Clips(PADDED, NUM_ROWS))
    for video in (0, 1):
        expected = theirs(ROWS[video : video + 1, : LENGTHS[video]])[0]
        np.testing.assert_allclose(found[video, : LENGTHS[video]], expected, atol=1e-5)


def test_the_detectors_loss_is_the_mean_over_real_clips():
    detector, clips = build(S2VT).detector, Clips(PADDED, NUM_ROWS)
    labels = (ROWS[..., 0] > 0).astype(np.float32)
    p = tf.sigmoid(detector(clips)).numpy()
    each = -np.log(np.where(labels, p, 1 - p))
    expected = [each[video, :length].mean() for video, length in enumerate(LENGTHS)]
    np.testing.assert_allclose(detector.cross_entropy(clips, labels), expected, rtol=1e-5)
