"""Fills a `ConceptScorer` with embeddings and priors. Embedding is slow, so known ones are kept."""

from collections.abc import Callable, Sequence

import numpy as np

from vtg_tf.grounded.networks.scorer import ConceptScorer
from vtg_tf.text.concepts import Concept

Encoder = Callable[[Sequence[str]], np.ndarray]

_FRAMES_AT_ONCE = 2048
_RIDGE = 0.1


def embed(concepts: Sequence[Concept], encoder: Encoder) -> np.ndarray:
    """`[concepts, width]`: the mean embedding of each one's prompts, at unit length."""
    embedded = encoder([prompt for concept in concepts for prompt in concept.prompts])
    firsts = np.cumsum([0, *(len(concept.prompts) for concept in concepts[:-1])])
    sums = np.add.reduceat(embedded, firsts)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def measure(scorer: ConceptScorer, encoder: Encoder, frames: np.ndarray) -> None:
    """Embeds every concept, and takes its prior from `frames` `[n, width]`."""
    scorer.embeddings.assign(embed(scorer.concepts, encoder))
    scorer.mean_frame.assign(frames.mean(axis=0) / np.linalg.norm(frames.mean(axis=0)))
    scorer.log_priors.assign(np.zeros(len(scorer.concepts)))
    parts = np.split(frames, range(_FRAMES_AT_ONCE, len(frames), _FRAMES_AT_ONCE))
    total = sum(
        scorer.softmax(scorer.logits(part) - scorer.log_commonness).numpy().sum(axis=0)
        for part in parts
    )
    scorer.log_priors.assign(np.log(total / len(frames) + 1e-12))


def extend(scorer: ConceptScorer, known: ConceptScorer, encoder: Callable[[], Encoder]) -> None:
    """Copies what `known` has, and embeds the rest.

    No frames are at hand, so a new concept's prior is a ridge regression on its embedding, fitted
    to the known ones.
    """
    table, priors = known.embeddings.numpy().astype(np.float32), known.log_priors.numpy()
    indices = {concept.prompts: index for index, concept in enumerate(known.concepts)}
    old = np.array([indices.get(concept.prompts, -1) for concept in scorer.concepts])
    embeddings, log_priors = table[old], priors[old]
    if new := np.flatnonzero(old < 0).tolist():
        embeddings[new] = embed([scorer.concepts[index] for index in new], encoder())
        centred = table - table.mean(axis=0)
        gram = centred.T @ centred + _RIDGE * np.eye(table.shape[1])
        slope = np.linalg.solve(gram, centred.T @ (priors - priors.mean()))
        log_priors[new] = priors.mean() + (embeddings[new] - table.mean(axis=0)) @ slope
    scorer.embeddings.assign(embeddings)
    scorer.log_priors.assign(log_priors)
    scorer.mean_frame.assign(known.mean_frame)
