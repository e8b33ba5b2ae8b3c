import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit, log_softmax, softmax

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.metrics.events import temporal_iou
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.paragraphs import baselines
from vtg_tf.models.paragraphs.att2in import Att2in
from vtg_tf.models.paragraphs.events import Candidates, Events, Story
from vtg_tf.models.paragraphs.hierarchical import HierarchicalRNN
from vtg_tf.models.paragraphs.look_ahead import next_event
from vtg_tf.models.paragraphs.narration import narrate, tell, tell_apart
from vtg_tf.models.paragraphs.selector import INPUTS, EventSelector, range_mask, standing
from vtg_tf.text.vocabulary import END, START

RANDOM = np.random.default_rng(0)
NUM_ROWS = tf.constant([9, 3, 7])
ROWS = tf.constant(RANDOM.normal(size=(3, 9, 4)), tf.float32)
SPANS = [[[0, 2], [0, 3], [2, 5], [3, 6], [6, 9]], [[0, 3]], [[0, 1], [1, 4], [4, 7], [5, 7]]]
EVENTS = Events(tf.ragged.constant(SPANS, ragged_rank=1).to_tensor(), tf.constant([5, 1, 4]))
CANDIDATES = Candidates(
    EVENTS, tf.constant([[0.5, 0.9, 0.2, 0.6, 0.01], [0.1, 0, 0, 0, 0], [0.3, 0.8, 0.4, 0.7, 0]])
)
GREEDY = Decoder(max_words=4)


def randomised(model):
    random = np.random.default_rng(3)
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 0.8, weight.shape))
    return model


@pytest.fixture(scope="module")
def captioner():
    sizes = {"embedding_size": 5, "hidden_size": 6, "attention_size": 3, "subregions": 3}
    return randomised(Att2in(feature_width=4, vocabulary_size=12, **sizes))


def selector_for(inputs=INPUTS, **options):
    sizes = {"caption_size": 6, "hidden_size": 5, "range_size": 4}
    return randomised(EventSelector(feature_width=4, inputs=inputs, **sizes, **options))


def affine(layer, x):
    return x @ layer.kernel.numpy() + (layer.bias.numpy() if layer.use_bias else 0)


def test_the_paragraph_loss_equals_equations_3_and_4_written_plainly(captioner):
    tokens = RANDOM.integers(4, 12, (3, 5, 4)).astype(np.int32)
    tokens[:, 0, 1:], tokens[:, 2, 3] = [END, 0, 0], END
    expected, attention = np.zeros((3, 5)), captioner.attention
    for video, spans in enumerate(SPANS):
        output = cell = np.zeros(6)
        for event, (start, end) in enumerate(spans):
            clips = affine(captioner.projection.linear, ROWS.numpy()[video, start:end])
            sentence = np.trim_zeros(tokens[video, event])
            for previous, token in zip([START, *sentence], sentence, strict=False):
                hidden = affine(attention.key_projection, clips)
                hidden = np.tanh(hidden + output @ attention.query_kernel.numpy())
                context = softmax(hidden @ attention.energy_kernel.numpy()[:, 0]) @ clips
                sums = affine(captioner.word_projection, captioner.embeddings.numpy()[previous])
                sums += affine(captioner.recurrent, output)
                write, keep, show = expit(sums[:18]).reshape(3, 6)
                maxout = (sums[18:] + affine(captioner.context_projection, context)).reshape(2, 6)
                cell = keep * cell + write * maxout.max(axis=0)
                output = show * np.tanh(cell)
                expected[video, event] -= log_softmax(affine(captioner.classifier, output))[token]
    found = captioner.story_cross_entropy(ROWS, Story(EVENTS, tf.constant(tokens)))
    np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize("method", ["greedy", "beam"])
def test_telling_carries_the_state_that_training_carries(captioner, method):
    decoder = Decoder(method=method, max_words=4, beam_size=3)
    story = tell(captioner, decoder, ROWS, EVENTS)
    losses = captioner.story_cross_entropy(ROWS, story).numpy()
    state = None
    for event, (start, end) in enumerate(SPANS[0]):
        clips = captioner.projection(Clips(ROWS[:1, start:end], tf.constant([end - start])))
        decoded = captioner.decode(clips, decoder, state=state)
        state = decoded.state
        assert -float(decoded.log_probability[0]) == pytest.approx(losses[0, event], rel=1e-4)
    np.testing.assert_array_equal(story.events.spans, EVENTS.spans)
    np.testing.assert_array_equal(losses > 0, EVENTS.mask())
    assert (story.tokens != tell_apart(captioner, decoder, ROWS, EVENTS).tokens).numpy().any()


def test_blocked_ngrams_do_not_recur_across_a_paragraph(captioner):
    def repeats(**options):
        tokens = tell(captioner, Decoder(max_words=4, **options), ROWS, EVENTS).tokens[0].numpy()
        pairs = [(a, b) for row in tokens for a, b in itertools.pairwise(row) if b > END]
        return len(pairs) - len(set(pairs))

    assert repeats() > 0 == repeats(block_ngrams=2)


def narration(captioner, selector):
    first, move_forward = selector.moves(ROWS, NUM_ROWS, CANDIDATES)
    return narrate(captioner, GREEDY, ROWS, first=first, move_forward=move_forward)


def selected(story):
    return [spans[:n].tolist() for spans, n in zip(*map(np.array, story.events), strict=True)]


@pytest.mark.parametrize("use_overlaps", [False, True])
def test_the_selector_sees_in_training_the_captions_that_it_sees_in_use(captioner, use_overlaps):
    selector, sizes = selector_for(use_overlaps=use_overlaps), set()
    for threshold in (0.0, 0.15, 0.3, 0.45, 0.6, 0.999):
        selector.threshold.assign(threshold)
        told = narration(captioner, selector)
        probabilities = expit(selector(ROWS, NUM_ROWS, CANDIDATES, told).numpy())
        expected = [
            [span for span, p in zip(spans, row, strict=False) if p > threshold]
            or [spans[row[: len(spans)].argmax()]]  # Never an empty paragraph.
            for spans, row in zip(SPANS, probabilities, strict=True)
        ]
        assert selected(told.story) == expected
        sizes.add(sum(map(len, expected)))
    assert {3, 10} < sizes


def plainly_ahead(selector, told, video, said):
    """The probability that an event is left, and the best candidate, after `said` sentences."""
    count = tf.fill([3], said)
    so_far = told._replace(story=told.story._replace(events=Events(told.story.events.spans, count)))
    probabilities = expit(selector(ROWS, NUM_ROWS, CANDIDATES, so_far).numpy())[video]
    first = int(told.positions[video, said - 1]) if said else 0
    spans, none_yet, chances = np.array(SPANS[video][first:]), 1.0, []
    for probability in probabilities[first : len(SPANS[video])]:
        chances.append(none_yet * probability)
        none_yet *= 1 - probability
    best = spans[(temporal_iou(spans, spans) @ chances).argmax()].tolist() if chances else None
    return 1 - none_yet, best


def test_looking_ahead_goes_on_while_an_event_is_likely_to_be_left(captioner):
    selector, sizes = selector_for(use_overlaps=True, look_ahead=True), set()
    for threshold in (0.0, 0.3, 0.6, 0.999):
        selector.threshold.assign(threshold)
        told = narration(captioner, selector)
        for video, spans in enumerate(selected(told.story)):
            for said, span in enumerate(spans):
                untold, best = plainly_ahead(selector, told, video, said)
                assert span == best and (untold > threshold or not said)
            assert plainly_ahead(selector, told, video, len(spans))[0] <= threshold
        sizes.add(sum(map(len, selected(told.story))))
    assert min(sizes) == 3 and len(sizes) > 2


def test_looking_ahead_keeps_to_its_limit(captioner):
    selector = selector_for(look_ahead=True)
    selector.threshold.assign(0.0)
    assert max(narration(captioner, selector).story.events.count) > 2
    selector.max_events.assign(2)
    assert narration(captioner, selector).story.events.count.numpy().tolist() == [2, 1, 2]


def test_the_last_sentence_stands_for_all_that_is_left():
    spans = tf.constant([[[0, 3], [0, 9], [3, 6], [6, 9]]] * 2)
    probabilities = tf.constant([[0.8, 0.3, 0.8, 0.8]] * 2)
    _, best = next_event(probabilities, spans, is_last=tf.constant([False, True]))
    assert best.numpy().tolist() == [0, 1]


def test_near_duplicates_do_not_hide_an_event_from_looking_ahead():
    """One certain event, shared evenly among n candidates, gives each 1 / n of the chance."""
    for count in (1, 5, 20):
        spans = tf.constant([[[0, 50 + extra] for extra in range(count)]])
        untold, best = next_event(1 / tf.range(count, 0, -1.0)[None], spans)
        assert float(untold[0]) == pytest.approx(1) and abs(int(best[0]) - count // 2) <= 1


@pytest.mark.parametrize("look_ahead", [False, True])
def test_needed_candidates_are_always_told(captioner, look_ahead):
    selector = selector_for(look_ahead=look_ahead)
    selector.threshold.assign(0.999)
    if look_ahead:
        selector.max_events.assign(1)
    needed = tf.constant([[0, 1, 0, 0, 1], [0] * 5, [1, 0, 0, 1, 0]]) > 0
    first, onward = selector.moves(ROWS, NUM_ROWS, CANDIDATES, needed=needed)
    told = selected(narrate(captioner, GREEDY, ROWS, first=first, move_forward=onward).story)
    assert [0, 3] in told[0] and [6, 9] in told[0] and [0, 1] in told[2] and [5, 7] in told[2]


@pytest.mark.parametrize("name", INPUTS)
def test_an_input_that_is_left_out_has_no_effect(captioner, name):
    def moves_the_logits(selector):
        selector.threshold.assign(0.0)
        told = narration(captioner, selector)
        rows = -ROWS if name == "visual" else ROWS
        num_rows = tf.constant([9, 9, 9]) if name == "range" else NUM_ROWS
        confidence = CANDIDATES.confidence / (2 if name == "confidence" else 1)
        other = told._replace(captions=-told.captions) if name == "caption" else told
        changed = selector(rows, num_rows, Candidates(EVENTS, confidence), other)
        return not np.allclose(changed, selector(ROWS, NUM_ROWS, CANDIDATES, told), atol=1e-5)

    assert moves_the_logits(selector_for())
    assert not moves_the_logits(selector_for(set(INPUTS) - {name}))


def test_a_candidates_standing_is_among_those_that_it_overlaps():
    share, leads, of_best = np.moveaxis(standing(CANDIDATES)[0], 1, 0)
    np.testing.assert_allclose(share, [5 / 9, 1, 2 / 9, 1, 1], rtol=1e-5)
    np.testing.assert_allclose(of_best, CANDIDATES.confidence[0] / 0.9, rtol=1e-5)
    assert leads.tolist() == [0, 1, 0, 1, 1]


def test_guided_topics_learn_to_look_at_their_own_events(captioner):
    sizes = {"hidden_size": 6, "max_clips": 9, "max_sentences": 3}
    model = HierarchicalRNN(captioner, GREEDY, guided=True, **sizes)
    events = Events(tf.constant([[[5, 9], [0, 2]]]), tf.constant([2]))
    story, rows = Story(events, tf.constant([[[4, END], [5, END]]])), (ROWS[:1], NUM_ROWS[:1])
    own = [w for w in model.trainable_weights if not any(w is c for c in captioner.weights)]

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            loss = model.cross_entropy(*rows, story)
        for weight, gradient in zip(own, tape.gradient(loss, own), strict=True):
            weight.assign_sub(0.1 * tf.convert_to_tensor(gradient))

    for _ in range(150):
        step()
    weights = model._topics(*rows, events.count, training=False).weights[0].numpy()
    assert min(weights[0, 5:].sum(), weights[1, :2].sum()) > 0.8


def test_the_range_mask_marks_the_parts_that_a_span_touches():
    mask = range_mask(tf.constant([[0, 5], [4, 6], [9, 10]]), tf.constant([10, 10, 10]), 4)
    assert mask.numpy().astype(int).tolist() == [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]]


def test_sentence_concat_tells_four_equal_parts(captioner):
    story = baselines.SentenceConcat(captioner, GREEDY)(ROWS, NUM_ROWS)
    assert selected(story)[:2] == [[[0, 2], [2, 4], [4, 6], [6, 9]], [[0, 1], [1, 2], [2, 3]]]


def test_suppression_keeps_the_likeliest_of_those_that_overlap(captioner):
    model = baselines.DenseCaptionNMS(captioner, GREEDY)
    model.floor.assign(0.1)
    expected = [[[0, 3], [3, 6]], [[0, 3]], [[0, 1], [1, 4], [5, 7]]]
    assert selected(model.tell(ROWS, NUM_ROWS, CANDIDATES)) == expected


def test_the_summary_takes_the_likeliest_sentence_of_each_topic(captioner, monkeypatch):
    tokens = np.array([[4, 4, 5, 6, 7], [4, 0, 0, 0, 0], [5, 5, 5, 5, 0]], np.int32)[..., None]
    monkeypatch.setattr(baselines, "tell_apart", lambda *_: Story(EVENTS, tf.constant(tokens)))
    model = baselines.SemanticSum(captioner, GREEDY, topics=12)
    model.word_vectors.assign(keras.ops.eye(12))
    story = model.tell(ROWS, NUM_ROWS, CANDIDATES)
    assert selected(story) == [[[0, 3], [2, 5], [3, 6]], [[0, 3]], [[1, 4]]]
    assert story.tokens[0, :, 0].numpy().tolist() == [4, 5, 6]
