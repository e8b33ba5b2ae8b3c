"""How a video was read for the index, and whether that is how a search asks for it."""

import functools
from typing import Any

from vtg_tf.analysis.readers import Readers
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.library.search.storing import Settings
from vtg_tf.speech.recognizer import Recognizer


def settings_of(readers: Readers, name: str, found: Searchable) -> Settings:
    """What to keep with the entry of the video that `readers` have read."""
    listens = bool(readers.listener.recognizer)
    facts = {"seen": found.rows is not None, "exact": found.is_exact, "speech": listens}
    return _asked(readers, name) | facts


def differences(readers: Readers, name: str, stored: Settings) -> list[str]:
    """The flags that `readers` were given and that entry was not. A default accepts any value."""
    return [flag for flag, value in _asked(readers, name).items() if stored.get(flag) != value]


def _asked(readers: Readers, name: str) -> dict[str, Any]:
    listener = readers.listener
    is_usual = listener.fingerprint in ("", _usual_recognizer(listener.language))
    given = {
        "seen": True,
        "exact": readers.exact or None,
        "crop_bars": readers.crop_bars,
        "tone_map": readers.tone_map,
        "feature_rate": readers.feature_rate,
        "speech": bool(listener.recognizer) if listener.recognizer or listener.files else None,
        "speech_model": None if is_usual else listener.fingerprint,
        "language": listener.language,
        "transcript": listener.file_digest(name) or None,
    }
    return {flag: value for flag, value in given.items() if value is not None}


@functools.cache
def _usual_recognizer(language: str | None) -> str:
    return Recognizer(language=language).fingerprint
