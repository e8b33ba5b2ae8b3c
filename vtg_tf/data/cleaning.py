"""Fits a video's labels to the video itself."""

import collections
import dataclasses

from vtg_tf.data.annotation import Annotation, Event, Span
from vtg_tf.text.tokenizer import lacks_spaces, space_characters, tokenize

_UNSPACED = (
    "sentences have no spaces between their words, so that a whole phrase counts as one word: "
    "pass --split_characters, or segment them"
)


def split_characters(labels: Annotation) -> Annotation:
    """`labels`, with `space_characters` applied to every sentence."""
    return dataclasses.replace(
        labels,
        titles=list(map(space_characters, labels.titles)),
        descriptions=list(map(space_characters, labels.descriptions)),
        paragraphs=[
            [event._replace(sentence=space_characters(event.sentence)) for event in events]
            for events in labels.paragraphs
        ],
    )


def fit_labels(
    labels: Annotation, *, split: str, duration: float, notes: collections.Counter[str]
) -> Annotation:
    """Cuts spans to `duration`, and drops spans outside it and sentences with no word.

    What is dropped is counted in `notes`.
    """

    def has_words(sentence: str) -> bool:
        notes["sentences hold no word, and were left out"] += (empty := not tokenize(sentence))
        notes[_UNSPACED] += lacks_spaces(sentence)
        return not empty

    def inside(start: float, end: float, kind: str) -> Span | None:
        start, end = max(start, 0.0), min(end, duration)
        notes[f"{kind} lie outside their video, and were left out"] += start > end
        return None if start > end else (start, end)

    paragraphs = [
        [
            Event(*span, event.sentence)
            for event in events
            if has_words(event.sentence) and (span := inside(event.start, event.end, "events"))
        ]
        for events in labels.paragraphs
    ]
    return dataclasses.replace(
        labels,
        split=split,
        duration=duration,
        titles=list(filter(has_words, labels.titles)),
        descriptions=list(filter(has_words, labels.descriptions)),
        highlights=[span for pair in labels.highlights if (span := inside(*pair, "highlights"))],
        paragraphs=[events for events in paragraphs if events],
    )
