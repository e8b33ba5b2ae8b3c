"""Chapters by topic, for videos that are mostly talk."""

from vtg_tf.analysis.topics.chapters import VERSION, is_talk, topic_chapters
from vtg_tf.analysis.topics.names import key_phrases_of

__all__ = ["VERSION", "is_talk", "key_phrases_of", "topic_chapters"]
