"""Annotation files as people have them, read into one `Annotation` for each video.

Example:
    found = read_annotations([Path("train.json"), Path("val_1.json"), Path("val_2.json")])
    feature_ids = match_ids(found.videos, (path.stem for path in folder.glob("*.npy")))
"""

from vtg_tf.data.readers._combine import Annotations, read_annotations
from vtg_tf.data.readers._ids import match_ids
from vtg_tf.data.readers._own_json import to_json
from vtg_tf.data.readers._tracks import holds_subtitles

__all__ = ["Annotations", "holds_subtitles", "match_ids", "read_annotations", "to_json"]
