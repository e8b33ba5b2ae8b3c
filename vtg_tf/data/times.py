"""From the time that feature rows cover to the time of the video itself."""

from collections.abc import Iterable

from vtg_tf.data.annotation import Span

_DIGITS = 3


def inside(span: Iterable[float], covered: float, duration: float) -> Span:
    """Fits a span to a video of `duration` seconds, whose rows cover `covered` seconds.

    The two differ by part of a row. A span that reaches the last row ends with the video.
    """
    start, end = (round(float(time), _DIGITS) for time in span)
    reaches_end = end >= covered - 10**-_DIGITS
    return min(start, duration), duration if reaches_end else min(end, duration)
