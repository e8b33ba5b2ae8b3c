"""Asking a language model for short, plain captions of a frame."""

import re
from collections.abc import Sequence

from PIL import Image

from vtg_tf.writers.language_model import Answer, LanguageModel, Question

_TOKENS, _STOP, _SHOWS = 20, r"[.,;\n]", "The video shows"
_QUESTIONS = (
    Question("Who is doing what? Answer in one short sentence.", "", _TOKENS, _STOP),
    Question("Write a short caption.", "", _TOKENS, _STOP),
    Question("What is happening in this video?", _SHOWS, _TOKENS, _STOP),
)
_FEWEST_WORDS, _MOST_WORDS = 4, 13
_LEAST_LOG_PROBABILITY = -0.9  # Below it, the model is mostly guessing.
_GARMENT = (
    "(?:shirt|top|sweater|hoodie|jacket|coat|suit|tie|dress|jersey|uniform|outfit|pants|jeans"
    "|shorts|hat|cap|beanie|gloves)"
)
_EDITS = (
    (rf"^{_SHOWS.lower()} |(?<= is )seen |(?<= are )seen ", ""),
    # Clothes match the frames well, whatever is said of the action.
    (rf" (?:in|wearing) (?:an? )?(?:\S+[ -]){{0,4}}?{_GARMENT}(?: and (?:\w+ )?{_GARMENT})?\b", ""),
    (r"^(?:two|three|a group of|a man and a) (?:men|women|woman|individuals|people)\b", "people"),
    (r"^(an? (?:\w+ )?(?:person|man|woman|boy|girl|child|baby)) (?=\w+ing\b)", r"\1 is "),
)
# The model also reads the screen, and SigLIP then agrees with whatever it copies. So a caption
# has no name or number, and tells only what is going on: "a ... is ...ing".
_PLAIN = re.compile(r"(?:an?|people) [a-z' -]+")
_UNFIT = re.compile(
    r"\b(?:image|video|frame|photo|picture|shot|view\w*|show[ns]|features|text|words?|titled"
    r"|says|has|have|had|was|were|will|about|named|called)\b| (?:is|are)$"
)
_PHRASE = re.compile(r" (?:in|on|with|at|through|while|and (?:an?|\w+ing)|\w+ed (?:by|with))\b")
_POSE = re.compile(r"\b(?:stand|sit|hold|look|ly)(?:s|t?ing)\b")


def of_frame(model: LanguageModel, frames: Sequence[Image.Image]) -> list[str]:
    """In lower case, with no full stop. Some have no verb."""
    answers = model.read("", frames).ask(_QUESTIONS)
    return [caption for [answer] in answers for caption in plain(answer)]


def plain(answer: Answer) -> list[str]:
    """The answer's two longest openings that would do for a title.

    >>> plain(Answer("A man in a red shirt is seen rowing a boat on a lake with a", 0, "", False))
    ['a man is rowing a boat on a lake', 'a man is rowing a boat']
    """
    if answer.log_probability < _LEAST_LOG_PROBABILITY:
        return []
    text = answer.text[:1].lower() + answer.text[1:]
    for pattern, replacement in _EDITS:
        text = re.sub(pattern, replacement, text)
    ends = [found.start() for found in _PHRASE.finditer(text)] + [len(text)] * answer.is_whole
    openings = [text[:end] for end in reversed(ends)]
    return [
        each
        for each in openings
        if _FEWEST_WORDS <= len(each.split()) <= _MOST_WORDS
        and _PLAIN.fullmatch(each)
        and not _UNFIT.search(each)
        and not is_pose(each.split()[-1])
    ][:2]


def is_pose(caption: str) -> bool:
    """Whether it tells only how someone is placed."""
    return bool(_POSE.search(caption))
