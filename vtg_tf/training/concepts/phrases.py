"""Adds a user's own phrases to a trained titler's concepts, with no training."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

from vtg_tf.errors import UsageError
from vtg_tf.models.titles.titler import Titler
from vtg_tf.text import concepts as lists
from vtg_tf.text.concepts import Concept
from vtg_tf.text.headlines import as_sentence
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.concepts import table
from vtg_tf.training.concepts.stage import concept_words
from vtg_tf.training.runs.origin import Origin
from vtg_tf.training.runs.transfer import Pretrained
from vtg_tf.training.titles.build import blank_titler, restore_titler
from vtg_tf.video.backbones.sentences import SentenceEncoder


def add_phrases(
    origin: Origin, paths: Sequence[Path], backbone_weights: Sequence[str] = ()
) -> tuple[Origin, Titler]:
    """`origin` and its titler, knowing the phrases that the files at `paths` list too."""
    if "concepts" not in origin.outcome:
        raise UsageError(f"{origin.path}: it has no concepts to add to. See --captioner=hinted.")
    concepts = lists.from_json(origin.outcome["concepts"])
    known = len(concepts)
    for path in paths:
        # The user expects these, so each counts as very common.
        concepts += map(_worded, lists.read_file(path, first=len(concepts), usual=3))
    wider = dataclasses.replace(
        origin,
        vocabulary=origin.vocabulary + Vocabulary.build(concept_words(concepts[known:])),
        outcome={**origin.outcome, "concepts": lists.as_json(concepts)},
    )
    titler, extended = restore_titler(origin), blank_titler(wider)
    source = Pretrained(titler, origin.vocabulary, origin.path)
    source.copy_into(extended.captioner, "captioner", wider.vocabulary)
    source.copy_into(extended.detector, "detector", None)
    encoder = functools.partial(SentenceEncoder, backbone_weights)
    table.extend(extended.captioner.scorer, titler.captioner.scorer, encoder)
    return wider, extended


def _worded(concept: Concept) -> Concept:
    if concept.sentence != concept.name:
        return concept
    return dataclasses.replace(concept, sentence=as_sentence(concept.name))
