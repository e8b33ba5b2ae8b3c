"""A video's highlights, and the frames in each that best show its subject."""

from vtg_tf.analysis.highlights.choosing import (
    MAX_HIGHLIGHTS,
    VERSION,
    check_request,
    with_highlights,
)
from vtg_tf.analysis.highlights.rows import rows_in

__all__ = ["MAX_HIGHLIGHTS", "VERSION", "check_request", "rows_in", "with_highlights"]
