"""What the model is shown and asked. Its answers are kept in the cache, like a video's rows."""

import dataclasses
import hashlib
import json
import threading
import weakref
from collections.abc import Sequence

from vtg_tf.analysis.video import Video
from vtg_tf.text.minor_words import MINOR_WORDS
from vtg_tf.writers import checks
from vtg_tf.writers.language_model import Answer, LanguageModel, Question

VERSION = 1  # Raise it when the same video would get other words.

_QUOTE, _SENTENCE = r'["\n]', r"(?<=\.)\s\p{Lu}\p{Ll}|\n"
TITLE = Question("Write a short title for this video.", '"', 18, _QUOTE, branches=4)
HEADING = Question("Write a short title for this part.", '"', 14, _QUOTE, branches=3, without=":")
TOPIC = Question("What is the main topic?", "This video is about", 18, _SENTENCE, branches=2)
PART = TOPIC._replace(start="This part discusses")
DETAIL = Question("Summarize the video in two short sentences.", "It", 26, _SENTENCE, branches=3)
TAGS = Question("List five keywords, separated by commas.", "The keywords are:", 18, _SENTENCE)

_OPENING = "Here are notes on a video."
_FAVOUR = 2.5  # On the logits of the words that would pass the checks, so that it keeps to them.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Notes:
    """What the model reads.

    Attributes:
        said: Sentences of the speech.
        shown: Lines on the screen.
        seen: What the networks are sure that the picture shows.
        parts: The names of a long talk's chapters.
        times: Those of the frames that it is shown.
    """

    said: Sequence[str] = ()
    shown: Sequence[str] = ()
    seen: Sequence[str] = ()
    parts: Sequence[str] = ()
    times: Sequence[float] = ()

    def quoted(self) -> dict[str, str]:
        """Each kind of note that there is, by its heading."""
        texts = {
            "The picture shows": ", ".join(self.seen),
            "Text on the screen": " / ".join(self.shown),
            "Transcript": " ".join(self.said),
            "Its chapters": "; ".join(self.parts),
        }
        return {heading: text.replace('"', "'") for heading, text in texts.items() if text}


class Reader:
    """Asks `model` only what it has not been asked before."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self._last = model, threading.local()
        self._answers = weakref.WeakKeyDictionary[Video, dict[str, bytes]]()

    def ask(self, video: Video, notes: Notes, *questions: Question) -> list[list[Answer]]:
        """Each question's answers."""
        quoted = notes.quoted()
        text = "".join(f'{heading}: "{words}"\n\n' for heading, words in quoted.items())
        frames = list(video.frames(notes.times)) if notes.times else []
        read = [text, *(hashlib.sha256(frame.tobytes()).hexdigest() for frame in frames)]
        favoured = " ".join([*quoted.values(), checks.FRAMING, *sorted(MINOR_WORDS), "how what"])
        key = repr(["answers", VERSION, self.model.fingerprint, read, favoured, questions])
        known = self._answers.setdefault(video, {})
        if not (stored := known.get(key) or (video.cache and video.cache.get(key))):
            if getattr(self._last, "read", None) != read:  # A description follows its title.
                self._last.context = self.model.read(f"{_OPENING}\n\n{text}", frames)
                self._last.read = read
            answers = self._last.context.ask(questions, favoured=favoured, favour=_FAVOUR)
            stored = json.dumps(answers).encode()
            if video.cache:
                video.cache.put(key, stored)
        known[key] = stored
        return [[Answer(*fields) for fields in group] for group in json.loads(stored)]
