"""One judgement of what a whole video shows, which its title, tags and paragraph share.

It is made for the ready-made models, from their concepts and from the motion stream.
"""

from vtg_tf.analysis.subject.events import shown_in, told_once
from vtg_tf.analysis.subject.judging import VERSION, Subject, judge, judged, row_matches

__all__ = ["VERSION", "Subject", "judge", "judged", "row_matches", "shown_in", "told_once"]
