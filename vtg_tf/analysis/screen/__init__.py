"""The text on a video's screen: slides, burnt-in captions and labels."""

from typing import NamedTuple


class ScreenText(NamedTuple):
    """A line of text, and when it is shown. `height` is its letters', as a share of the frame's."""

    start: float
    end: float
    text: str
    height: float
