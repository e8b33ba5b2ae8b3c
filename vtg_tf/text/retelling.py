"""How to say a concept's sentence of a later scene, so that no two events share a sentence."""

import re

_PLACE = re.compile(r"(?<= (?:is|re) )(\S+.*?) (?:on|in|at|with|down|to) (?:an?|the) .*")


def resumed(sentence: str) -> str:
    """For a scene that goes back to an earlier one. It leaves out where that was.

    >>> resumed("a dog is barking in the yard"), resumed("a view of a lake")
    ('a dog is barking again', 'another view of a lake')
    """
    if re.search(r" (?:is|are) ", sentence):
        shorter = _PLACE.sub(r"\1", sentence)
        return f"{re.sub('^a person', 'the person', shorter)} again"
    if re.match("an? ", sentence):
        return re.sub("^an?", "another", sentence)
    return f"more {sentence}" if sentence.startswith("scenes ") else f"{sentence} again"
