"""Listening to a video while its frames are still being encoded."""

import dataclasses
import threading
from pathlib import Path

from vtg_tf.analysis.listening import Listener
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video.frames import Frames
from vtg_tf.video.prefetch import HeadStart


class Listening:
    """One video's transcript, which can be begun on another thread before it is asked for."""

    def __init__(self, listener: Listener, name: str, source: Path | Frames) -> None:
        self._listener, self._name, self._source = listener, name, source
        self._heard: Transcript | None = None
        self._is_stopped, self._ahead = False, HeadStart(self._listen)

    def begin(self) -> None:
        """A video that may have a subtitle file is not listened to ahead."""
        if not self._listener.files:
            self._ahead.begin()

    def stop(self) -> None:
        """Has the thread give up after Whisper's present window."""
        self._is_stopped = True

    def transcript(self, duration: float) -> Transcript:
        """As `Listener.transcript`, which also meets and reports whatever stopped the thread."""
        self._ahead.wait()
        if self._heard:
            return dataclasses.replace(self._heard, video=self._name)
        return self._listener.transcript(self._name, self._source, duration)

    def _listen(self) -> None:
        if (recognizer := self._listener.recognizer) and isinstance(self._source, Path):
            self._heard = recognizer.transcribe(self._source, on_progress=self._check)

    def _check(self, share: float) -> None:
        if self._is_stopped or not threading.main_thread().is_alive():
            raise InterruptedError
