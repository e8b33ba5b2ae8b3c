"""What a titler's SavedModel computes when it has headlines, or concepts."""

from typing import Any

import tensorflow as tf

from vtg_tf.export.graphs import Graph, TitleOutputs, title_graph
from vtg_tf.export.signatures import MAX_CANDIDATES
from vtg_tf.grounded.export import headlines
from vtg_tf.grounded.export.concepts import with_concepts
from vtg_tf.grounded.networks.titler import GroundedTitler
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.titles.titler import Titler
from vtg_tf.text.vocabulary import Vocabulary


def titler_graph(
    titler: Titler,
    vocabulary: Vocabulary,
    *,
    headline: str,
    is_adapted: bool = False,
    caption_below: float = 0.0,
    vague_below: float = 0.0,
    **wording: Any,
) -> Graph:
    """The graph of any titler.

    Args:
        titler: Finds the highlight and the caption.
        vocabulary: Spells the caption.
        headline: What the title is the headline form of: the "subject" or the "caption". With
            "none", it is the caption itself. Only a grounded titler has a subject.
        is_adapted: Whether the captioner has learnt a user's titles. The confidence is then that
            of its words, since the concepts may know nothing of what they name, and an unsure
            subject gives no tags.
        caption_below: Below this confidence the subject gives way to the caption, which says less.
        vague_below: Below this one, the title gives only the setting.
        **wording: As for `title_graph`.
    """
    if headline != "none":
        wording["as_title"] = headlines.of_captions
    if not isinstance(titler, GroundedTitler):
        return title_graph(titler, vocabulary, **wording)
    outputs = TitleOutputs(titler, vocabulary, **wording)
    texts = headlines.ConceptTexts(titler.finder.scorer)

    def serve(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        titles, video = titler.ground(features, num_rows)
        tags, plain = texts.tags(video), outputs(titles, num_rows)
        if headline == "subject":
            guess = tf.where(
                video.confidence < vague_below, texts.vague_headline(video), plain["text"]
            )
            is_guess = (video.confidence > 0) & (video.confidence < caption_below)  # 0 is a blank.
            plain["text"] = tf.where(is_guess, guess, texts.headline(video))
        confidence = video.confidence
        if is_adapted:
            confidence = tf.where(confidence > 0, plain["confidence"], 0.0)
            tags = tf.where(video.confidence[:, None] >= outputs.low_confidence, tags, "")
        return {
            **plain,
            "confidence": confidence,
            "tags": tags,
            "num_tags": tf.math.count_nonzero(tags, axis=1, dtype=tf.int32),
        }

    def candidates(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        video = titler.finder(Clips(features, num_rows))
        span, _ = titler.highlight(features, num_rows, video)
        beam = titler.beam(features, span, video, MAX_CANDIDATES)
        written = outputs.titles(beam)
        if headline != "subject":
            return {"candidates": written}
        written = tf.where(titler.is_fluent(beam) & (video.confidence[:, None] > 0), written, "")
        likely, unlikely = texts.alternatives(video)
        agrees = titler.words.agree(beam, video.subject)
        agreeing, others = tf.where(agrees, written, ""), tf.where(agrees, "", written)
        found = tf.concat([likely, agreeing, unlikely, others], axis=1)
        return {"candidates": headlines.without_gaps(found, MAX_CANDIDATES)}

    graph = Graph("title", titler, serve, candidates)
    return with_concepts(graph, titler.finder) if headline == "subject" else graph
