"""Learns which words people typically use of each concept, such as "pins" of bowling."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy import sparse

from vtg_tf.grounded.networks.scorer import TOPICS, ConceptScorer
from vtg_tf.grounded.networks.support import TYPICAL_WORDS, WordSupport
from vtg_tf.text.concepts import MAX_WORDS, Concept
from vtg_tf.text.headlines import is_fragment
from vtg_tf.text.vocabulary import END, PAD, Vocabulary
from vtg_tf.training.engine import streams
from vtg_tf.training.paragraphs.data import Truth, told

_LIKELIEST = 5  # An event counts for this many concepts, by their probabilities.
_SUBREGIONS = 3
_DOUBT = 6.0  # Every concept is taken to have so many further events, with none of its words.


def count_words(scorer: ConceptScorer, support: WordSupport, truth: Truth) -> np.ndarray:
    """`[concepts, vocabulary]`: the share of a concept's events whose sentence has each stem."""
    split, topics = truth.split, np.array(scorer.have(*TOPICS), np.float32)
    specs = [tf.TensorSpec([None], tf.int32), streams.rows_signature(split.width)[0]]

    @tf.function(input_signature=specs, autograph=False)
    def look(indices: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, ...]:
        events, tokens = truth.story(indices)
        own = scorer.pooled(events.pool(rows, _SUBREGIONS)) * topics
        return *tf.math.top_k(own, min(_LIKELIEST, len(topics))), events.real(tokens)

    batches = streams.each_batch(split, told(split), label="Counting words")
    found = [look(tf.cast(batch.indices, tf.int32), batch.rows) for batch in batches]
    weights, concepts, tokens = (np.concatenate(parts) for parts in zip(*found, strict=True))
    shown = _by_event(weights, concepts, len(topics))
    stems = support.stems[tokens]
    said = _by_event(np.ones_like(stems, np.float32), stems, len(support.stems)).sign()
    return (shown.T @ said).toarray() / (shown.sum(axis=0)[:, None] + _DOUBT)


def typical_words(shares: np.ndarray, support: WordSupport, *, least: float) -> np.ndarray:
    """`[concepts, TYPICAL_WORDS]`: for `WordSupport.typical`, from `count_words`' `shares`."""
    shares = np.pad(shares * support.may_be_typical, [(0, 0), (0, TYPICAL_WORDS)])
    shares[tuple(support.named)] = 0
    commonest = np.argsort(-shares, axis=1, kind="stable")[:, :TYPICAL_WORDS]
    return np.where(np.take_along_axis(shares, commonest, axis=1) >= least, commonest, PAD)


def whole_sentences(
    tokens: np.ndarray, concepts: Sequence[Concept], vocabulary: Vocabulary
) -> np.ndarray:
    """`tokens` `[n, length]`, without the concepts' sentences that have no verb, by any article."""
    texts = [concept.sentence for concept in concepts if is_fragment(concept.sentence)]
    fragments = {tuple(row[row > END][1:]) for row in vocabulary.encode(texts, max_words=MAX_WORDS)}
    return tokens[[tuple(row[row > END][1:]) not in fragments for row in tokens]]


def _by_event(values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    events = np.repeat(np.arange(len(values)), values.shape[1])
    return sparse.csr_array((values.ravel(), (events, columns.ravel())), (len(values), width))
