"""A video as the networks and the writers meet it."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from vtg_tf.analysis import screen
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video import footage
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.frames import Frames

_Rows = Callable[[], np.ndarray]


class Video:
    """One video's evidence. What is costly is computed when it is first asked for, and once.

    Attributes:
        name: What the results call it.
        rows: float32 `[rows, width]`, at the model's rate. On the fast path, some are filled in.
        is_exact: Whether none is.
        duration: Its length in seconds.
        blank: Whether its picture is of one plain colour nearly throughout.
        damage: What is wrong with its file, such as "it is cut short".
        source: Its file, or its frames in memory. Stored features have none.
        cache: Keeps what is worked out from its file, if the user allows that.
        motion: Whether the user allows the motion stream.
        embed: Gives a sentence's embedding among `rows`. Only SigLIP's can be asked for one.
    """

    def __init__(
        self,
        name: str,
        rows: np.ndarray,
        duration: float,
        blank: bool = False,
        *,
        damage: str | None = None,
        source: Path | Frames | None = None,
        cache: FeatureCache | None = None,
        motion: bool = True,
        embed: Callable[[str], np.ndarray] | None = None,
        transcript: Transcript | None = None,
        hear: Callable[[], Transcript] | None = None,
        refine: _Rows | None = None,
        read_exactly: _Rows | None = None,
    ) -> None:
        self.name, self.rows, self.duration = name, rows, duration
        self.blank, self.damage, self.source, self.cache = blank, damage, source, cache
        self.motion, self.embed = motion, embed
        silence = Transcript(video=name, duration=duration)
        # Not `cached_property`, whose lock in Python 3.11 would make all videos wait for one.
        self._transcript = functools.cache(hear or (lambda: transcript or silence))
        self._refined = functools.cache(refine or (lambda: rows))
        self._screen_text: tuple[screen.ScreenText, ...] | None = None
        self.is_exact = read_exactly is None
        self._exact = functools.cache(read_exactly or (lambda: rows))

    @property
    def refined_rows(self) -> np.ndarray:
        """`rows` after the fast path's fine pass, which looks closely at the likely highlight."""
        return self._refined()

    @property
    def exact_rows(self) -> np.ndarray:
        """`rows` with none filled in, as a search needs them."""
        return self._exact()

    @property
    def transcript(self) -> Transcript:
        """What is said. It has no lines if nothing is, or if the model does not listen."""
        return self._transcript()

    @transcript.setter
    def transcript(self, given: Transcript) -> None:
        self._transcript = functools.cache(lambda: given)

    @property
    def english(self) -> Transcript:
        """What is said and not sung, in English. Subtitles from a file stay as they are."""
        heard = self.transcript
        if heard.spoken is None:
            return heard
        language = heard.language if heard.confidence is None else "en"
        return dataclasses.replace(heard, language=language, speech=heard.spoken)

    @property
    def screen_text(self) -> tuple[screen.ScreenText, ...]:
        """What is written in the picture, in order of time. Stored features show nothing."""
        if self._screen_text is None:
            file = self.source if isinstance(self.source, Path) else None
            self._screen_text = screen.screen_text(self.frames, self.duration, file, self.cache)
        return self._screen_text

    def frames(self, times: Sequence[float], slack: float = 0.0) -> Iterator[Image.Image]:
        """The frame at each of `times`. Stored features have none.

        The frames of its rows are mostly kept from the first pass. Any other is decoded, which is
        far quicker if it may move to a keyframe within `slack` seconds.
        """
        if self.source:
            yield from footage.shared(self.source).frames(times, slack)

    def small_frames(self, times: Sequence[float]) -> np.ndarray:
        """uint8 `[times, height, width, 3]`, 224 on the shorter side, to a quarter of a second."""
        assert self.source
        return footage.shared(self.source).small_frames(times)
