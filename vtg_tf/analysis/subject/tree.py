"""A model's concepts, and the choice of one among them."""

import functools
import json
from collections.abc import Sequence

import numpy as np

from vtg_tf.text.concepts import NO_PARENT, Concept, Role, from_json, lineage, stems

_OWN_WEIGHT, _RIVAL_WEIGHT, _ASIDE_WEIGHT, _COMMONNESS_WEIGHT = 2.0, 2.25, 0.5, 1.2


class ConceptTree:
    """The list that a model's `concept_list` signature gives. Arrays have a value for each.

    Attributes:
        concepts: A parent comes before its children.
        is_topic: bool: the subjects and the asides.
    """

    def __init__(self, concepts: Sequence[Concept]) -> None:
        self.concepts = concepts
        self._roles = np.array([concept.role for concept in concepts])
        self._parents = np.array([concept.parent for concept in concepts])
        pairs = [(own, above) for own in range(len(concepts)) for above in lineage(concepts, own)]
        self._own, self._above = np.transpose(pairs)
        self.is_topic = self.have(Role.SUBJECT) | self.have(Role.ASIDE)
        odds = np.exp([_COMMONNESS_WEIGHT * concept.commonness for concept in concepts])
        odds *= self.is_topic | self.have(Role.BLANK)
        self._information = -np.log(self.shares(odds / odds.sum()).clip(1e-9, 0.9))

    def have(self, role: Role) -> np.ndarray:
        """bool: which have `role`."""
        return self._roles == role

    def shares(self, probabilities: np.ndarray) -> np.ndarray:
        """Each one's probability, with those of all narrower ones."""
        return np.bincount(self._above, probabilities[self._own])

    def ranked(self, probabilities: np.ndarray) -> list[int]:
        """The topics, best first, by the rule of the SavedModel's `SubjectFinder`.

        A concept is worth its share times the information that naming it gives (Deng et al. 2012),
        and less if a sibling contests it.
        """
        shares = self.shares(probabilities)
        likely = np.argsort(-shares * self.is_topic, kind="stable")[: min(64, self.is_topic.sum())]
        parents, own, shares = self._parents[likely], probabilities[likely], shares[likely]
        siblings = (parents[:, None] == parents) & (parents != NO_PARENT)
        np.fill_diagonal(siblings, False)
        contested = _RIVAL_WEIGHT * (siblings * shares).max(axis=1) / (shares + 1e-9)
        worth = (shares + (_OWN_WEIGHT - contested) * own) * self._information[likely]
        worth *= np.where(self.have(Role.ASIDE)[likely], _ASIDE_WEIGHT, 1.0)
        return likely[np.argsort(-worth, kind="stable")].tolist()

    def lineage(self, index: int) -> list[int]:
        """`index`, and then ever broader concepts."""
        return list(lineage(self.concepts, index))

    def kin(self, index: int) -> set[int]:
        """`index`, with all broader and all narrower concepts."""
        return {*self.lineage(index), *self._own[self._above == index].tolist()}

    def named_in(self, text: str) -> set[int]:
        """The concepts whose whole name `text` holds, in any inflection."""
        said = stems(text)
        return {index for index, name in enumerate(self._names) if name and name <= said}

    def is_users(self, index: int) -> bool:
        """Whether it is one of a user's own phrases, which follow the settings in the list."""
        return bool(self.have(Role.SUBJECT)[index] and self.have(Role.SETTING)[:index].any())

    @functools.cached_property
    def _names(self) -> list[frozenset[str]]:
        return [stems(concept.name) for concept in self.concepts]


@functools.lru_cache(maxsize=2)
def read_tree(listed: bytes) -> ConceptTree:
    """Models with the same list get the same tree."""
    return ConceptTree(from_json(json.loads(listed)))
