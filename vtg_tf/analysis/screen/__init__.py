"""The text on a video's screen: slides, burnt-in captions and labels."""

from vtg_tf.analysis.screen.cleaning import ScreenText
from vtg_tf.analysis.screen.reading import screen_text, times_to_read

__all__ = ["ScreenText", "screen_text", "times_to_read"]
