"""The rules of English that turn a plain sentence into a headline, and back.

The patterns suit both Python and RE2, so a SavedModel applies the same ones to its captions.
"""

import re

_LOCATING = frozenset(
    {"across", "along", "around", "at", "down", "in", "indoors", "inside", "into", "off", "on"}
    | {"onto", "outdoors", "outside", "over", "through", "under", "underwater", "up", "from"}
)
_SOMEONE = "(?:(?:an?|the|some) )?(?:person|man|woman|guy|lady|people|men|women|someone)"
SHORTENINGS = (
    (r"^(?:there|this) (?:is|are) ", ""),
    (rf"^{_SOMEONE} (?:is|are) (\S+ing \S+ )", r"\1"),  # Three words or more must remain.
    (r" (?:is|are) (?:being )?(\S+(?:ing|ed))\b", r" \1"),
)
"""Patterns and their replacements, applied in order."""

STATING_WORDS = frozenset({"a", "are", "inside", "of", "scene", "shown", "shows", "the", "video"})
"""All that `stated` may add."""

# What makes a headline of a thing's name, and often claims more than the frames show.
_FRAMING = re.compile(
    r"^(?:an? (?:close )?(?:look|peek|glimpse|view|encounter|moment|visit|day in the life|day|tour"
    r"|clip|segment) (?:at|of|with|to|from|around|across|through)"
    r"|(?:time|hands-on|hanging out|up close) with|views of|at the controls in"
    r"|at|along|among|deep in|out on|under) "
    r"| (?:(?:caught )?on camera|in view|sighting)\b"
)


def shortened(sentence: str) -> str:
    """`sentence` with no "a person is" at its start, and no "is" before its verb.

    >>> shortened("a person is playing the violin"), shortened("a dog is catching a ball")
    ('playing the violin', 'a dog catching a ball')
    """
    for pattern, replacement in SHORTENINGS:
        sentence = re.sub(pattern, replacement, sentence)
    return sentence


def has_room_for_a_setting(sentence: str) -> bool:
    """Whether `sentence` tells briefly what someone does, and does not say where.

    >>> [has_room_for_a_setting(f"a person is {x}") for x in ("playing chess", "skiing up a hill")]
    [True, False]
    """
    words = shortened(sentence).split()
    return shortened(sentence) != sentence and len(words) <= 6 and _LOCATING.isdisjoint(words)


def as_sentence(phrase: str) -> str:
    """Something to say of a video that shows `phrase`.

    >>> as_sentence("doing a kickflip"), as_sentence("Acme juicer")
    ('a person is doing a kickflip', 'a look at the Acme juicer')
    """
    first, *others = phrase.split()
    if first.islower() and re.fullmatch(r".*[aeiouy].*ing", first) and others:
        return f"a person is {phrase}"
    return (
        f"a look at {phrase}" if first.lower() in ("a", "an", "the") else f"a look at the {phrase}"
    )


def is_fragment(sentence: str) -> bool:
    """Whether a concept's sentence lacks a verb, as a headline may."""
    return not re.search(" (?:is|are) ", sentence)


def names_only_a_thing(sentence: str) -> bool:
    """Whether a concept's sentence only frames a name, as "a look at a pony" does."""
    return is_fragment(sentence) and bool(_FRAMING.search(sentence))


def stated(sentence: str) -> str:
    """`sentence`, made a whole sentence if it has no verb.

    >>> stated("time with a pony"), stated("a look inside a cave"), stated("a dog is barking")
    ('the video shows a pony', 'the video shows the inside of a cave', 'a dog is barking')
    """
    if sentence.startswith("scenes ") and is_fragment(sentence):
        return f"{sentence} are shown"
    thing = _FRAMING.sub("", re.sub(r"^(?:an? \w+ )?inside ", "the inside of ", sentence))
    return f"the video shows {thing}" if is_fragment(sentence) else sentence
