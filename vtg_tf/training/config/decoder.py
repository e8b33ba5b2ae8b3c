"""From a config to the decoder that validation, scoring and the export all use."""

import dataclasses
from collections.abc import Iterable

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.text.endings import BAD_ENDINGS
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.config.base import Config


def build_decoder(config: Config, vocabulary: Vocabulary, *, max_words: int) -> Decoder:
    """The decoder of `config.decoding`."""
    settings = config.decoding.as_dict()
    blocked = BAD_ENDINGS if settings.pop("block_bad_endings") else ()
    endings = tuple(index for index, word in enumerate(vocabulary.words) if word in blocked)
    return Decoder(**settings, bad_endings=endings, max_words=max_words, seed=config.seed)


def avoiding(decoder: Decoder, phrases: Iterable[str], vocabulary: Vocabulary) -> Decoder:
    """`decoder`, never writing `phrases`. One with a full stop is only kept from the end."""
    blocked = []
    for phrase in phrases:
        [[*words, end]] = vocabulary.encode([phrase], max_words=decoder.max_words).tolist()
        if words:
            blocked.append((*words, end) if phrase.endswith(".") else tuple(words))
    return dataclasses.replace(decoder, bad_phrases=tuple(blocked))
