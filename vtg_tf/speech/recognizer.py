"""From a video or an audio file to what is said in it.

Example:
    for line in Recognizer().transcribe("talk.mp4").speech:
        print(line.start, line.text)
"""

import collections
import functools
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vtg_tf.io.files import StrPath
from vtg_tf.speech import languages, lines, voice, weights, whisper
from vtg_tf.speech.transcript import Line, Transcript, Word
from vtg_tf.video import identity
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.media import sound

_VERSION = 5  # Raise it when the same sound would give other words, or the stored JSON changes.
_ENGLISH_VERSION = 1  # Likewise, for `Transcript.spoken`.
_PLAINLY_SPOKEN = -0.15  # A log probability. Whisper is less sure of lyrics.
_SUNG = 0.015  # Speech, even over music, has a tenth of this probability of a note.
_SKIPPED = 2.5  # Seconds of clear voice that no single word can fill.
_SHORTEST_HALVED = 12.0  # Seconds.


class Recognizer:
    """Whisper, behind a voice detector. The model is fetched and loaded when a voice is heard.

    Args:
        model: A size such as "small", a repository on huggingface.co, or a folder. By default,
            base for English and small for other languages.
        language: A code such as "en". By default it is detected.
        translates: Whether transcripts come with `spoken`, in English, and `confidence`.
        cache: Keeps each transcript, and each window of one, so that a killed run resumes.

    Attributes:
        fingerprint: All that decides the words of a given sound.
    """

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        language: str | None = None,
        translates: bool = False,
        cache: FeatureCache | None = None,
    ) -> None:
        self._models = weights.choose(model)
        self._language = languages.code(language) if language else None
        self._translates, self._cache = translates, cache
        self.fingerprint = repr([_VERSION, *map(weights.fingerprint, self._models), self._language])

    def transcribe(
        self, path: StrPath, *, on_progress: Callable[[float], object] | None = None
    ) -> Transcript:
        """What is said in `path`. `on_progress` is told what share is done, from 0 to 1.

        Raises:
            InputError: The file, or its sound, cannot be read.
            VtgError: There is speech, and the model cannot be had.
        """
        file, report = Path(path), on_progress or (lambda share: None)
        stamp, keys = identity.stamp(file), []
        if self._cache and stamp and os.access(file, os.R_OK):
            heard = [self.fingerprint, self._cache.digest(file)]
            keys = [["transcript", *heard], ["english", _ENGLISH_VERSION, *heard]]
            keys = keys[: 1 + self._translates]
        if self._cache and keys and all(stored := [self._cache.get(key) for key in keys]):
            parts = [json.loads(each or "") for each in stored]
        else:
            parts = self._listen(file, report)
            # A file that is still being copied has changed since its digest was taken.
            if self._cache and identity.stamp(file) == stamp:
                for key, part in zip(keys, parts, strict=False):
                    self._cache.put(key, json.dumps(part).encode())
        report(1.0)
        duration, language, words = parts[0]
        confidence, english = parts[1] if self._translates else (None, None)
        return Transcript(
            video=os.fspath(path),
            duration=duration,
            language=language,
            speech=_lines(words),
            spoken=None if english is None else _lines(english),
            confidence=confidence,
        )

    def _listen(self, file: Path, report: Callable[[float], object]) -> list[Any]:
        """`(duration, language spoken longest, words)` and `(confidence, English words)`."""
        duration = sound.media_duration(file)

        def blocks() -> Iterator[np.ndarray]:
            for second, block in enumerate(sound.mono_blocks(file, voice.RATE)):
                report(second / max(duration, second + 1))
                yield block

        spoken, previous = collections.Counter[str](), None
        words, english, scores = list[Word](), list[Word](), list[float]()
        for whole in voice.windows(blocks()):
            for window, heard in self._speech(whole, previous):
                spoken[previous := heard.language] += int((window.voice >= 0.5).sum())
                _add(words, heard.words, window, duration)
                if self._translates and (said := self._in_english(window, heard)):
                    _add(english, said.words, window, duration)
                    scores += [said.log_probability] * len(said.words)
        language = max(spoken, key=spoken.__getitem__, default=None)
        confidence = float(np.exp(np.mean(scores))) if scores else None
        return [(duration, language, words), (confidence, english)]

    def _in_english(
        self, window: voice.Window, heard: whisper.Hypothesis
    ) -> whisper.Hypothesis | None:
        """None for a song or a rap."""
        model = self._models[heard.language != "en"]
        settings = [_ENGLISH_VERSION, weights.fingerprint(model)]
        if heard.log_probability < _PLAINLY_SPOKEN:
            is_sung = functools.partial(whisper.singing_probability, model, window)
            if self._kept("singing", window, settings, is_sung) >= _SUNG:
                return None
        if heard.language == "en":
            return heard
        translate = functools.partial(whisper.translate, model, window, language=heard.language)
        return _hypothesis(self._kept("english", window, [*settings, heard.language], translate))

    def _speech(
        self, window: voice.Window, previous: str | None
    ) -> Iterator[tuple[voice.Window, whisper.Hypothesis]]:
        """The parts of `window` that are speech. Where Whisper loses its way, it gets less."""
        # People seldom change language, and a few words say little about theirs.
        prior = {previous: 3.0 if window.voiced(0.5) > 4 else 30.0} if previous else {}
        english, others = self._models
        model = others if (language := self._language or previous or "en") != "en" else english
        heard = None
        if model != others:
            heard = self._decode(model, window, prior)
            if heard.language != "en" and _may_be_speech(window, heard):
                model, language, heard = others, heard.language, None
        if heard is None and window.seconds <= whisper.longest_window(language):
            heard = self._decode(model, window, prior)
        if heard is None or _is_lost(window, heard):
            for half in window.halves():
                yield from self._speech(half, previous if language == "en" else language)
        elif _is_speech(window, heard):
            yield window, heard

    def _decode(
        self, model: weights.Source, window: voice.Window, prior: dict[str, float]
    ) -> whisper.Hypothesis:
        settings = [_VERSION, weights.fingerprint(model), self._language, prior]
        decode = functools.partial(
            whisper.decode, model, window, language=self._language, prior=prior
        )
        return _hypothesis(self._kept("window", window, settings, decode))

    def _kept(
        self, kind: str, window: voice.Window, settings: list[Any], compute: Callable[[], object]
    ) -> Any:
        """What `compute` makes of a window, or its JSON from the cache."""
        key = [kind, hashlib.sha256(window.samples.tobytes()).hexdigest(), *settings]
        if self._cache and (stored := self._cache.get(key)):
            return json.loads(stored)
        found = compute()
        if self._cache:
            self._cache.put(key, json.dumps(found).encode())
        return found


def _hypothesis(fields: Sequence[Any]) -> whisper.Hypothesis:
    heard = whisper.Hypothesis(*fields)
    return heard._replace(words=[Word(*word) for word in heard.words])


def _lines(words: Sequence[Any]) -> tuple[Line, ...]:
    return tuple(lines.lines([Word(*word) for word in words]))


def _add(words: list[Word], heard: list[Word], window: voice.Window, duration: float) -> None:
    """Appends a window's words, on the video's clock and in order."""
    last = int(duration * 100) / 100
    for word in heard:
        start, end = window.on_clock(word.start, word.end)
        start = min(max(round(start, 2), words[-1].end if words else 0), last)
        words.append(Word(start, min(max(round(end, 2), start), last), word.text))


def _is_speech(window: voice.Window, heard: whisper.Hypothesis) -> bool:
    """The less sure the detector is of a voice, the surer Whisper must be of its words.

    The detector takes a crowd's babble for a clear voice, but Whisper is then unsure both of the
    words and of the language. It is always less sure outside English.
    """
    clear = window.voiced(0.9)
    clarity = max(clear / 4, clear / max(window.voiced(0.5), 0.5))
    lowest = -0.95 if heard.language == "en" else -1.15
    least = np.interp(clarity, [0.1, 0.5, 1.0], [-0.4, -0.85, lowest])
    doubt = (1 - heard.language_probability) / 2 + 0.3 * heard.is_runaway
    return bool(heard.log_probability - doubt >= least)


def _may_be_speech(window: voice.Window, heard: whisper.Hypothesis) -> bool:
    """Whether a second attempt is worth its time."""
    is_clear = window.voiced(0.9) >= 1 and heard.language_probability >= 0.7
    return is_clear or _is_speech(window, heard)


def _is_lost(window: voice.Window, heard: whisper.Hypothesis) -> bool:
    """Whether Whisper ran away or passed over a sentence, and half as much sound may mend it."""
    is_faulty = heard.is_runaway or window.passed_over(heard.words) > _SKIPPED
    return is_faulty and window.seconds >= _SHORTEST_HALVED and _may_be_speech(window, heard)
