"""What a titler's SavedModel computes when it has headlines, or concepts."""

from typing import Any

import tensorflow as tf

from vtg_tf.export import headlines
from vtg_tf.export.graphs import Graph, TitleOutputs, title_graph
from vtg_tf.export.signatures import MAX_CANDIDATES
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.models.titles.grounded import GroundedTitler
from vtg_tf.models.titles.titler import Titler
from vtg_tf.text.vocabulary import Vocabulary


def titler_graph(
    titler: Titler,
    vocabulary: Vocabulary,
    *,
    headline: str,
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
        titles, seen = titler.ground(features, num_rows)
        tags, plain = texts.tags(seen), outputs(titles, num_rows)
        if headline == "subject":
            guess = tf.where(
                seen.confidence < vague_below, texts.vague_headline(seen), plain["text"]
            )
            is_guess = (seen.confidence > 0) & (seen.confidence < caption_below)  # 0 is a blank.
            plain["text"] = tf.where(is_guess, guess, texts.headline(seen))
        return {
            **plain,
            "confidence": seen.confidence,
            "tags": tags,
            "num_tags": tf.math.count_nonzero(tags, axis=1, dtype=tf.int32),
        }

    def candidates(features: tf.Tensor, num_rows: tf.Tensor) -> dict[str, tf.Tensor]:
        seen = titler.finder(Clips(features, num_rows))
        span, _ = titler.highlight(features, num_rows, seen)
        beam = titler.beam(features, span, seen, MAX_CANDIDATES)
        written = outputs.titles(beam)
        if headline != "subject":
            return {"candidates": written}
        written = tf.where(titler.is_fluent(beam) & (seen.confidence[:, None] > 0), written, "")
        likely, unlikely = texts.alternatives(seen)
        agrees = titler.words.agree(beam, seen.subject)
        agreeing, others = tf.where(agrees, written, ""), tf.where(agrees, "", written)
        found = tf.concat([likely, agreeing, unlikely, others], axis=1)
        return {"candidates": headlines.without_gaps(found, MAX_CANDIDATES)}

    return Graph("title", titler, serve, candidates)
