"""The motion stream: X-CLIP on a few short clips of a video.

Example:
    if has_motion(video):
        logits = match(clips(video, [(3.0, 9.0)]), ["long jump", "high jump"])
"""

from vtg_tf.analysis.motion.changes import has_motion
from vtg_tf.analysis.motion.matching import clips, match

__all__ = ["clips", "has_motion", "match"]
