"""From the time that feature rows cover to the time of the video itself."""

from vtg_tf.data.annotation import Span

_DIGITS = 3


def inside(start: float, end: float, covered: float, duration: float) -> Span:
    """Fits a span to a video of `duration` seconds, whose rows cover `covered` seconds.

    The two differ by part of a row. A span that reaches the last row ends with the video.
    """
    start, end = round(float(start), _DIGITS), round(float(end), _DIGITS)
    reaches_end = end >= covered - 10**-_DIGITS
    return min(start, duration), duration if reaches_end else min(end, duration)
