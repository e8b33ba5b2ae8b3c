"""A concept's sentence as a paragraph needs it: with a verb, and in new words when it recurs."""

import re

WORDS = frozenset({"the", "video", "shows", "returns", "to", "a", "scene", "inside", "of", "again"})
"""All that the functions here may add."""

_VERB = re.compile(r" (?:is|are) ")
_PLACE = re.compile(r"(?<= (?:is|re) )(\S+.*?) (?:on|in|at|with|down|to) (?:an?|the) .*")
# What makes a headline of a thing's name, and often claims more than the frames show.
_FRAMING = re.compile(
    r"^(?:an? (?:close )?(?:look|peek|glimpse|view|encounter|moment|visit|day in the life|day|tour"
    r"|clip|segment) (?:at|of|with|to|from|around|across|through)"
    r"|(?:time|hands-on|hanging out|up close) with|views of|at the controls in"
    r"|at|along|among|deep in|out on|under) "
    r"| (?:(?:caught )?on camera|in view|sighting)\b"
)


def is_fragment(sentence: str) -> bool:
    """Whether a concept's sentence lacks a verb, as a headline may."""
    return not _VERB.search(sentence)


def stated(sentence: str) -> str:
    """A whole sentence.

    >>> stated("time with a pony"), stated("a look inside a cave"), stated("a dog is barking")
    ('the video shows a pony', 'the video shows the inside of a cave', 'a dog is barking')
    """
    return f"the video shows {_thing(sentence)}" if is_fragment(sentence) else sentence


def resumed(sentence: str) -> str:
    """For a scene that goes back to an earlier one. It leaves out where that was.

    >>> resumed("a dog is barking in the yard"), resumed("a view of a lake")
    ('a dog is barking again', 'the video shows a lake again')
    """
    shorter = _PLACE.sub(r"\1", stated(sentence))
    return f"{re.sub('^a person', 'the person', shorter)} again"


def returned_to(sentence: str) -> str:
    """For a scene that goes back to it a second time.

    >>> returned_to("a dog is barking"), returned_to("a logo is shown on the screen")
    ('the video returns to a dog barking', 'the video returns to a logo on the screen')
    """
    thing = _thing(sentence) if is_fragment(sentence) else sentence
    return f"the video returns to {re.sub(r' (?:is|are)(?: shown)?(?= |$)', '', thing, count=1)}"


def _thing(fragment: str) -> str:
    return _FRAMING.sub("", re.sub(r"^(?:an? \w+ )?inside ", "the inside of ", fragment))
