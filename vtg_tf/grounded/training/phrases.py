"""Adds a user's own phrases to a trained titler's concepts, with no training."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

from vtg_tf.errors import UsageError
from vtg_tf.grounded.training import table
from vtg_tf.grounded.training.concepts import concept_words
from vtg_tf.grounded.training.titler import grounded, hinted_captioner, restore_hinted
from vtg_tf.grounded.training.titles import TrainedGroundedTitler
from vtg_tf.text import concepts as lists
from vtg_tf.text.concepts import Concept
from vtg_tf.text.headlines import as_sentence
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.runs.record import ModelRecord
from vtg_tf.training.runs.transfer import Pretrained
from vtg_tf.training.titles.build import build_titler
from vtg_tf.video.backbones.sentences import SentenceEncoder


def add_phrases(
    record: ModelRecord, paths: Sequence[Path], backbone_weights: Sequence[str] = ()
) -> tuple[ModelRecord, TrainedGroundedTitler]:
    """`record` and its titler, knowing the phrases that the files at `paths` list too."""
    if "concepts" not in record.outcome:
        raise UsageError(f"{record.path}: it has no concepts to add to. See --captioner=hinted.")
    concepts = lists.from_json(record.outcome["concepts"])
    known = len(concepts)
    for path in paths:
        # The user expects these, so each counts as very common.
        concepts += map(_worded, lists.read_file(path, first=len(concepts), usual=3))
    wider = dataclasses.replace(
        record,
        vocabulary=record.vocabulary + Vocabulary.build(concept_words(concepts[known:])),
        outcome={**record.outcome, "concepts": lists.as_json(concepts)},
    )
    titler, config, width = restore_hinted(record), record.config, record.data.width
    captioner = hinted_captioner(config, concepts, wider.vocabulary, width)
    source = Pretrained(titler, record.vocabulary, record.path)
    source.copy_into(captioner, "captioner", wider.vocabulary)
    encoder = functools.partial(SentenceEncoder, backbone_weights)
    table.extend(captioner.scorer, titler.captioner.scorer, encoder)
    extended = build_titler(
        config,
        width=width,
        vocabulary=wider.vocabulary,
        windows=titler.windows,
        with_detector=titler.detector is not None,
        captioner=captioner,
    )
    source.copy_into(extended.detector, "detector", None)
    return wider, TrainedGroundedTitler(wider, grounded(extended, config, wider.outcome))


def _worded(concept: Concept) -> Concept:
    if concept.sentence != concept.name:
        return concept
    return dataclasses.replace(concept, sentence=as_sentence(concept.name))
