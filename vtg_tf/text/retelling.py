"""Ways to say a concept's sentence of a later scene, so that no two events share a sentence."""

import re

_DOING = re.compile(r"(a person is|people are) (\w+ing\b.*)")
_GOING_ON = {"a person is": "the person continues", "people are": "people continue"}


def continued(sentence: str) -> str:
    """For a scene that goes on with the one before. It is empty if nobody is doing anything.

    >>> continued("a person is playing chess"), continued("a view of a lake")
    ('the person continues playing chess', '')
    """
    found = _DOING.fullmatch(sentence)
    return f"{_GOING_ON[found[1]]} {found[2]}" if found else ""


def resumed(sentence: str) -> str:
    """For a scene that goes back to an earlier one.

    >>> resumed("a dog is barking"), resumed("a view of a lake")
    ('a dog is barking again', 'another view of a lake')
    """
    if re.search(r" (?:is|are) ", sentence) or not re.match("(?:an?|scenes) ", sentence):
        return f"{sentence} again"
    return f"more {sentence}" if sentence[0] == "s" else re.sub("^an?", "another", sentence)
