"""How to say a concept's sentence of a later scene, so that no two events share a sentence."""

import re


def resumed(sentence: str) -> str:
    """For a scene that goes back to an earlier one.

    >>> resumed("a dog is barking"), resumed("a view of a lake")
    ('a dog is barking again', 'another view of a lake')
    """
    if re.search(r" (?:is|are) ", sentence) or not re.match("(?:an?|scenes) ", sentence):
        return f"{sentence} again"
    return f"more {sentence}" if sentence[0] == "s" else re.sub("^an?", "another", sentence)
