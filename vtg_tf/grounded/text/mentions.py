"""Which concepts a sentence mentions. They stand in for the video that it lacks."""

import collections
from collections.abc import Sequence

import numpy as np

from vtg_tf.text.concepts import Concept, Role, stems
from vtg_tf.text.tokenizer import tokenize

_WEIGHTS = {Role.SUBJECT: 1.0, Role.ASIDE: 1.0, Role.SETTING: 0.5, Role.PERSON: 0.4}


class Mentions:
    """Finds the concepts whose whole name a sentence holds, in any inflection.

    >>> concepts = [Concept(name, f"a look at a {name}") for name in ("dog", "hot dog", "cat")]
    >>> Mentions(concepts)("Two cats share some hot dogs")
    [1, 2]
    """

    def __init__(self, concepts: Sequence[Concept]) -> None:
        self._concepts = concepts
        self._names = [stems(concept.name) for concept in concepts]
        self._by_stem = collections.defaultdict(list)
        self._by_sentence = {_key(concept.sentence): n for n, concept in enumerate(concepts)}
        for index, name in enumerate(self._names):
            if name and concepts[index].role in _WEIGHTS:
                self._by_stem[min(name)].append(index)

    def __call__(self, sentence: str) -> list[int]:
        """The indices of the concepts mentioned. A name inside a longer one does not count."""
        said = stems(sentence)
        near = (index for word in said for index in self._by_stem.get(word, ()))
        named = {index: self._names[index] for index in near if self._names[index] <= said}
        if (own := self._by_sentence.get(_key(sentence))) is not None:
            return [own, *sorted(p for p in named if self._concepts[p].role is Role.PERSON)]
        return sorted(p for p, name in named.items() if not any(name < x for x in named.values()))

    def have_topic(self, sentence: str) -> bool:
        """Whether `sentence` mentions a subject or an aside, not just a person or a setting."""
        return any(self._concepts[p].role in (Role.SUBJECT, Role.ASIDE) for p in self(sentence))

    def meanings(self, sentences: Sequence[str], embeddings: np.ndarray) -> np.ndarray:
        """`[sentences, width]`: a blend of the centred `embeddings` of each one's concepts."""
        centred = embeddings.astype(np.float32)
        roles = np.array([concept.role for concept in self._concepts])
        for role in set(roles):
            centred[roles == role] -= centred[roles == role].mean(axis=0)
        blends = np.zeros((len(sentences), centred.shape[1]), np.float32)
        for blend, indices in zip(blends, map(self, sentences), strict=True):
            weights = np.array([_WEIGHTS.get(self._concepts[p].role, 1.0) for p in indices])
            blend[:] = weights @ centred[indices] / max(1, np.sum(weights == 1)) ** 0.5
        return blends


def concept_sentences(concepts: Sequence[Concept]) -> list[str]:
    """The subjects' and asides' sentences, with "a man" and "a woman" forms of "a person"."""
    told = [concept.sentence for concept in concepts if concept.role in (Role.SUBJECT, Role.ASIDE)]
    tails = [text.removeprefix("a person ") for text in told if text.startswith("a person ")]
    return [*told, *(f"{who} {tail}" for tail in tails for who in ("a man", "a woman"))]


def _key(sentence: str) -> tuple[str, ...]:
    return tuple("person" if word in ("man", "woman") else word for word in tokenize(sentence))
