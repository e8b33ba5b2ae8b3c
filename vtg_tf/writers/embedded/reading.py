"""What the model is shown and asked. Its answers are kept in the cache, like a video's rows."""

import functools
import hashlib
import json
from collections.abc import Sequence

from PIL import Image

from vtg_tf.video.cache import FeatureCache
from vtg_tf.writers.language_model import Answer, Context, LanguageModel, Question

VERSION = 1  # Raise it when the same video would get other words.

TITLE = Question("Write a short title for this video.", '"', 16, r'["\n]', branches=4)
HEADING = Question("Write a short title for this part.", '"', 12, r'["\n]', branches=3)
TOPIC = Question("What is the main topic?", "This video is about", 22, r"\.\s|\n", branches=2)
PART = TOPIC._replace(start="This part is about", branches=1)
SUMMARY = Question("Summarize the video in two sentences.", "", 56, branches=2)
TAGS = Question("List five keywords, separated by commas.", "", 24)

_FAVOUR = 1.5  # On the logits of the words that it has read, so that it keeps to them.


class Reading:
    """A text that the model reads only once, and only if some answer is not in the cache."""

    def __init__(
        self,
        model: LanguageModel,
        cache: FeatureCache | None,
        *,
        said: Sequence[str],
        shown: Sequence[str] = (),
        seen: str = "",
        parts: Sequence[str] = (),
        frames: Sequence[Image.Image] = (),
    ) -> None:
        quoted = {
            "The video shows": seen,
            "Text on the screen": " / ".join(shown),
            "Transcript": " ".join(said),
            "Its chapters": "; ".join(parts),
        }
        lines = (f'{what}: "{text.replace(chr(34), chr(39))}"' for what, text in quoted.items() if text)
        self._text = "Here are notes on a video.\n\n" + "\n\n".join(lines) + "\n\n"
        self._favoured = " ".join(quoted.values())
        self._model, self._cache, self._frames = model, cache, frames
        self._context = functools.cache(self._read)

    def ask(self, *questions: Question) -> list[list[Answer]]:
        """Each question's answers."""
        pictures = [hashlib.sha256(frame.tobytes()).hexdigest() for frame in self._frames]
        key = ["answers", VERSION, self._model.fingerprint, self._text, pictures, _FAVOUR, questions]
        if self._cache and (stored := self._cache.get(key)):
            return [[Answer(*fields) for fields in group] for group in json.loads(stored)]
        answers = self._context().ask(questions, favoured=self._favoured, favour=_FAVOUR)
        if self._cache:
            self._cache.put(key, json.dumps(answers).encode())
        return answers

    def _read(self) -> Context:
        return self._model.read(self._text, self._frames)
