import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit, log_softmax, softmax

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.models.captioner import word_losses
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.titles.s2vt import S2VT
from vtg_tf.models.titles.soft_attention import SoftAttention
from vtg_tf.text.vocabulary import END, PAD, START

COUNTS = [2, 6, 1, 4]
TOKENS = np.array(
    [[5, 6, END, 0, 0], [7, END, 0, 0, 0], [4, 8, 8, 9, END], [9, 4, END, 0, 0]], "i4"
)
VALUES = np.random.default_rng(0).normal(size=(4, 6, 5)).astype(np.float32)
CLIPS = Clips(tf.constant(VALUES), tf.constant(COUNTS))


def build(kind, **options):
    sizes = {"feature_width": 5, "vocabulary_size": 10, "embedding_size": 6, "hidden_size": 7}
    model = kind(**sizes, **({"attention_size": 3} if kind is SoftAttention else {}), **options)
    random = np.random.default_rng(1)
    for weight in model.weights:
        weight.assign(random.normal(0, 0.6, weight.shape))
    return model


@pytest.fixture(scope="module", params=[S2VT, SoftAttention])
def model(request):
    return build(request.param)


def affine(layer, x):
    return x @ layer.kernel.numpy() + (layer.bias.numpy() if layer.use_bias else 0)


def lstm(cell, state, projected, *fed):
    gates = np.concatenate([state[0], *fed]) @ cell.kernel.numpy() + cell.bias.numpy() + projected
    write, keep, candidate, show = np.split(gates, 4)
    memory = expit(keep) * state[1] + expit(write) * np.tanh(candidate)
    return expit(show) * np.tanh(memory), memory


def plain_s2vt(model, clips, words):
    lower = upper = np.zeros((2, 7))
    for clip in clips:
        lower = lstm(model.lower, lower, affine(model.clip_projection, clip))
        upper = lstm(model.upper, upper, 0, lower[0])
    for word in words:
        lower = lstm(model.lower, lower, 0)
        upper = lstm(model.upper, upper, affine(model.word_projection, word), lower[0])
        yield upper[0]


def plain_soft_attention(model, clips, words):
    state, attention = np.zeros((2, 7)), model.attention
    for word in words:
        hidden = affine(attention.key_projection, clips) + state[0] @ attention.query_kernel.numpy()
        context = softmax(np.tanh(hidden) @ attention.energy_kernel.numpy()[:, 0]) @ clips
        state = lstm(model.lstm, state, affine(model.word_projection, word), context)
        yield np.tanh(affine(model.output_layer, np.concatenate([state[0], context, word])))


def test_the_loss_equals_the_equations_written_plainly(model):
    plain = plain_s2vt if isinstance(model, S2VT) else plain_soft_attention
    projection, expected = model.projection, []
    for values, count, row in zip(VALUES, COUNTS, TOKENS, strict=True):
        tokens = row[row != PAD]
        standard = (values[:count] - projection.mean.numpy()) * projection.scale.numpy()
        words = model.embeddings.numpy()[[START, *tokens[:-1]]]
        hidden = np.array(list(plain(model, affine(projection.linear, standard), words)))
        scores = log_softmax(affine(model.classifier, hidden), axis=1)
        expected.append(-scores[np.arange(len(tokens)), tokens].sum())
    np.testing.assert_allclose(model(CLIPS, TOKENS), expected, rtol=1e-4)


def loss_and_gradients(model, clips, tokens):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model(clips, tokens))
    gradients = tape.gradient(loss, [weight.value for weight in model.trainable_weights])
    return [loss, *map(tf.convert_to_tensor, gradients)]


@pytest.mark.parametrize("static_shapes", [True, False])
def test_padding_and_batching_change_no_loss_and_no_gradient(model, static_shapes):
    alone = [
        loss_and_gradients(
            model, Clips(CLIPS.values[i : i + 1, :n], CLIPS.count[i : i + 1]), row[row != PAD][None]
        )
        for i, (n, row) in enumerate(zip(COUNTS, TOKENS, strict=True))
    ]
    open_shapes = [
        Clips(tf.TensorSpec([None, None, 5]), tf.TensorSpec([None], tf.int32)),
        tf.TensorSpec([None, None], tf.int32),
    ]
    traced = tf.function(
        lambda clips, tokens: loss_and_gradients(model, clips, tokens),
        input_signature=None if static_shapes else open_shapes,
    )
    junk = tf.where(CLIPS.mask()[..., None], CLIPS.values, np.nan)
    together = traced(Clips(junk, CLIPS.count), tf.pad(TOKENS, [[0, 0], [0, 3]]))
    for batched, *parts in zip(together, *alone, strict=True):
        np.testing.assert_allclose(batched, sum(parts), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("method", ["greedy", "beam"])
def test_decoding_agrees_with_the_loss_and_ignores_the_batch(model, method):
    decoder = Decoder(method=method, max_words=5, beam_size=3)
    decoded = model.generate(CLIPS, decoder)
    np.testing.assert_allclose(-decoded.log_probability, model(CLIPS, decoded.tokens), rtol=1e-4)
    for i, n in enumerate(COUNTS):
        alone = model.generate(Clips(CLIPS.values[i : i + 1, :n], CLIPS.count[i : i + 1]), decoder)
        assert np.trim_zeros(decoded.tokens[i].numpy()).tolist() == (
            np.trim_zeros(alone.tokens[0].numpy()).tolist()
        )


def test_bfloat16_stays_near_float32(model):
    half = build(type(model), dtype="mixed_bfloat16")
    expected = loss_and_gradients(model, CLIPS, TOKENS)
    found = tf.function(lambda: loss_and_gradients(half, CLIPS, TOKENS))()
    assert 0 < abs(found[0] / expected[0] - 1) < 0.02
    errors = [a - b for a, b in zip(found[1:], expected[1:], strict=True)]
    assert tf.linalg.global_norm(errors) < 0.05 * tf.linalg.global_norm(expected[1:])
    assert half.generate(CLIPS, Decoder(method="beam", max_words=3)).tokens.shape[0] == 4


def test_saved_weights_give_the_same_loss(model, tmp_path):
    model.save_weights(tmp_path / "a.weights.h5")
    other = build(type(model))
    other.set_weights([np.zeros_like(weight) for weight in other.get_weights()])
    other.load_weights(tmp_path / "a.weights.h5")
    np.testing.assert_array_equal(other(CLIPS, TOKENS), model(CLIPS, TOKENS))


def test_dropout_acts_only_in_training(model):
    assert (model(CLIPS, TOKENS, training=True) != model(CLIPS, TOKENS)).numpy().all()


def test_attention_sums_to_one_over_the_real_clips():
    weights = build(SoftAttention).attention_weights(CLIPS, tf.constant(TOKENS)).numpy()
    np.testing.assert_allclose(weights.sum(axis=2), TOKENS != PAD, atol=1e-5)
    assert not (weights * ~CLIPS.mask().numpy()[:, None]).any()


def test_word_losses_and_their_gradient_equal_tensorflows_own():
    logits, targets = tf.random.stateless_normal([5, 7], [0, 0]), tf.constant([0, 6, 2, 2, 3])
    results = []
    for loss in (word_losses, lambda x, y: tf.nn.sparse_softmax_cross_entropy_with_logits(y, x)):
        with tf.GradientTape() as tape:
            tape.watch(logits)
            weighted = loss(logits, targets) * [1, -2, 0, 3, 0.5]
        results.append(np.column_stack([weighted, tape.gradient(weighted, logits)]))
    np.testing.assert_allclose(*results, atol=1e-6)
