"""The lists of concepts that ship in configs/concepts."""

import collections

import pytest

from vtg_tf.grounded.training.concepts import LISTS
from vtg_tf.text import concepts, headlines


@pytest.fixture(scope="module")
def subjects():
    found = concepts.read_folder(LISTS)
    assert {concept.role for concept in found} == set(concepts.Role)
    return [concept for concept in found if concept.role is concepts.Role.SUBJECT]


def test_there_are_thousands_and_none_twice(subjects):
    assert len(subjects) > 3000
    for texts in zip(*((concept.name, concept.sentence) for concept in subjects), strict=True):
        assert [text for text, count in collections.Counter(texts).items() if count > 1] == []


def test_each_gives_a_headline(subjects):
    titles = [headlines.shortened(concept.sentence).split() for concept in subjects]
    assert [x for x in titles if not 3 <= len(x) <= 10 or {"is", "are", "about"} & set(x)] == []
