"""Whisper (Radford et al. 2023) on one window of sound, run by faster-whisper in int8."""

import functools
import re
import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vtg_tf.errors import UsageError, VtgError
from vtg_tf.io import runtime
from vtg_tf.io.progress import log
from vtg_tf.speech import weights
from vtg_tf.speech.transcript import Word
from vtg_tf.speech.voice import Window

if TYPE_CHECKING:
    from faster_whisper import WhisperModel

_MOST_TOKENS = 440  # Whisper has 448 positions, and the prompt takes some.
_SPELT_IN_BYTES = "am as bn bo gu hi ka km kn lo ml mr my ne pa sa si ta te".split()  # noqa: SIM905
_LOOP = 18  # Tokens. People repeat themselves too, but not for so long.
_ACCENT = 0.02  # English that is this likely may have been taken for the speaker's own language.
_LONGEST_WORD = 1.5  # Seconds of clear voice.
_NOTHING = -10.0  # The log probability of no words.
_OPENING, _CLOSING = "\"'“¿¡([{-«「『", "\"'.。,，!！?？:：;；”)]}、»」』।؟،…"  # noqa: RUF001
_BEAMS = {"transcribe": 1, "translate": 4}  # A greedy translation drops whole clauses.
_LOADING = threading.Lock()


class Hypothesis(NamedTuple):
    """What Whisper makes of a window.

    Attributes:
        language: The one that it wrote in.
        language_probability: That of the likeliest language.
        log_probability: The mean of its tokens'.
        is_runaway: Whether it had to be forced out of a loop, or ran out of tokens.
        words: Timed from the window's start.
    """

    language: str
    language_probability: float
    log_probability: float
    is_runaway: bool
    words: list[Word]


def longest_window(language: str | None) -> float:
    """The seconds of fast speech that Whisper has the tokens to write."""
    return _MOST_TOKENS / _tokens_a_second(language)


def _tokens_a_second(language: str | None) -> int:
    return 9 if language == "en" else 28 if language in _SPELT_IN_BYTES else 13


def decode(
    source: weights.Source, window: Window, *, language: str | None, prior: dict[str, float]
) -> Hypothesis:
    """Decodes up to 30 s. Nothing is sampled, so the same sound gives the same words.

    Args:
        source: The model.
        window: The sound.
        language: None to detect it.
        prior: Factors on the detected probabilities of languages.
    """
    whisper, encoded, frames = _encode(source, window)
    odds = {"en": 1.0}
    if whisper.model.is_multilingual:
        odds = {token[2:-2]: p for token, p in whisper.model.detect_language(encoded)[0]}
    if language and language not in odds:
        raise UsageError(f"This speech model does not know the language {language!r}.")

    def written_in(code: str) -> Hypothesis:
        attempts = []
        for timestamps in (False, True):  # With them it is slower, but passes over less.
            written = _write(whisper, encoded, frames, code, "transcribe", timestamps=timestamps)
            attempts.append(attempt := Hypothesis(code, max(odds.values()), *written))
            if attempt.is_runaway or window.passed_over(attempt.words) <= _LONGEST_WORD:
                break
        return min(attempts, key=lambda each: (each.is_runaway, window.passed_over(each.words)))

    heard = written_in(language or max(odds, key=lambda code: odds[code] * prior.get(code, 1)))
    if not language and heard.language != "en" and odds["en"] >= _ACCENT:
        english = written_in("en")
        if english.log_probability > max(heard.log_probability + 0.2, -0.5):
            return english
    return heard


def translate(source: weights.Source, window: Window, *, language: str) -> Hypothesis:
    """The window in English. Straight after `decode`, it needs only Whisper's decoder."""
    written = _write(*_encode(source, window), language, "translate")
    return Hypothesis("en", 1.0, *written)


def singing_probability(source: weights.Source, window: Window) -> float:
    """That Whisper would begin with a musical note, as subtitles do for lyrics."""
    import ctranslate2
    from faster_whisper.tokenizer import Tokenizer

    whisper, encoded, _ = _encode(source, window)
    vocabulary = Tokenizer(whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", "en")
    prompt = [*vocabulary.sot_sequence, vocabulary.no_timestamps]
    [result] = whisper.model.generate(
        encoded, [prompt], beam_size=1, max_length=8, suppress_tokens=[], return_logits_vocab=True
    )
    logits = np.array(result.logits[0][0].to_device(ctranslate2.Device.cpu), np.float32).ravel()
    notes = list({vocabulary.encode(note)[0] for note in (" ♪", " ♫")})
    return float(np.exp(logits[notes] - np.logaddexp.reduce(logits)).sum())


def _encode(source: weights.Source, window: Window) -> tuple["WhisperModel", object, int]:
    """The model, its encoder's output, and the number of frames that hold sound."""
    with _LOADING:
        whisper = _load(source)
    return whisper, *_encoded(whisper, window.samples.tobytes())


@functools.lru_cache(maxsize=2)
def _encoded(whisper: "WhisperModel", samples: bytes) -> tuple[object, int]:
    from faster_whisper.audio import pad_or_trim

    features = whisper.feature_extractor(np.frombuffer(samples, np.float32))[:, :-1]  # [mels, time]
    return whisper.encode(pad_or_trim(features)), features.shape[1]


def _write(
    whisper: "WhisperModel",
    encoded: object,
    frames: int,
    language: str,
    task: str,
    *,
    timestamps: bool = False,
) -> tuple[float, bool, list[Word]]:
    from faster_whisper import tokenizer, transcribe

    is_multilingual = whisper.model.is_multilingual
    vocabulary = tokenizer.Tokenizer(whisper.hf_tokenizer, is_multilingual, task, language)
    most = min(_MOST_TOKENS, 24 + _tokens_a_second(language) * frames // whisper.frames_per_second)
    for forbidden_repeat in (0, _LOOP // 3):  # Only after a loop, as people do repeat themselves.
        [result] = whisper.model.generate(
            encoded,
            [vocabulary.sot_sequence + ([] if timestamps else [vocabulary.no_timestamps])],
            beam_size=_BEAMS[task],
            no_repeat_ngram_size=forbidden_repeat,
            max_length=2 * most,  # It sets half aside for a prompt.
            suppress_tokens=transcribe.get_suppressed_tokens(vocabulary, [-1]),
            return_scores=True,
        )
        tokens = [token for token in result.sequences_ids[0] if token < vocabulary.eot]
        if not is_loop(tokens):
            break
    is_runaway = len(result.sequences_ids[0]) >= most or bool(forbidden_repeat)
    if not any(map(str.isalnum, vocabulary.decode(tokens))):
        return _NOTHING, is_runaway, []

    [aligned] = whisper.find_alignment(vocabulary, [tokens], encoded, frames)
    transcribe.merge_punctuations(aligned, _OPENING, _CLOSING)
    words = [
        Word(float(word["start"]), float(word["end"]), text)
        for word in aligned
        if (text := word["word"].replace("\N{REPLACEMENT CHARACTER}", "")).strip()
    ]
    return result.scores[0], is_runaway, words


def is_loop(tokens: list[int]) -> bool:
    """Whether something comes three times or more in a row, and for long."""
    runs = re.finditer(r"(?s)(?=((.+?)\2{2,}))", "".join(map(chr, tokens)))
    return any(len(run[1]) >= _LOOP for run in runs)


@functools.lru_cache(maxsize=2)
def _load(source: weights.Source) -> "WhisperModel":
    import ctranslate2

    folder = weights.locate(source)
    runtime.keep_freed_memory()
    if ctranslate2.get_cuda_device_count():
        try:
            whisper = _model(folder, "cuda")
            # CUDA's libraries are opened only by the first call.
            whisper.encode(np.zeros((whisper.model.n_mels, 3000), np.float32))
            return whisper
        except (RuntimeError, ValueError) as error:
            log.warning("warning: speech is recognised on the CPU, as the GPU failed: %s", error)
    try:
        return _model(folder, "cpu")
    except Exception as error:  # The tokenizer raises no narrower kind.
        raise VtgError(
            f"{folder}: this speech model is damaged ({error}). Delete it, and get it again."
        ) from error


def _model(folder: Path, device: str) -> "WhisperModel":
    from faster_whisper import WhisperModel, feature_extractor

    whisper = WhisperModel(str(folder), device=device, compute_type="int8")
    whisper.feature_extractor = feature_extractor.FeatureExtractor(whisper.model.n_mels)
    return whisper
