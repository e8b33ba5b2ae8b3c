"""From a config to the decoder that validation, scoring and the export all use."""

from vtg_tf.decoding.decoder import Decoder
from vtg_tf.text.endings import BAD_ENDINGS
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.config import Config


def build_decoder(config: Config, vocabulary: Vocabulary, *, max_words: int) -> Decoder:
    """The decoder of `config.decoding`."""
    settings = config.decoding.as_dict()
    blocked = BAD_ENDINGS if settings.pop("block_bad_endings") else ()
    endings = tuple(index for index, word in enumerate(vocabulary.words) if word in blocked)
    return Decoder(**settings, bad_endings=endings, max_words=max_words, seed=config.seed)
