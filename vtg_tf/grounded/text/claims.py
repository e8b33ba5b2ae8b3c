"""Word lists that tell which words of a sentence need evidence from the video's frames."""

PLAIN = frozenset(
    {"a", "an", "the", "some", "is", "are", "and", "it", "of", "to", "for", "with", "from"}
    | {"at", "in", "into", "on", "onto", "up", "down", "off", "out", "over", "around", "along"}
    | {"across", "through", "do", "does", "doing", "use", "uses", "using", "their", "shown"}
    | {"stand", "stands", "standing", "move", "moves", "moving", "front", "next"}
)
"""These say so little that they need no evidence."""

MOVES = frozenset({"walk", "run", "jump", "fall", "sit", "stop"})
"""These are common in any video, so each needs a likely concept that names it."""

PEOPLE = {
    **{word: word for word in ("man", "woman", "boy", "girl")},
    **dict.fromkeys(("he", "his", "him", "himself", "men", "guy"), "man"),
    **dict.fromkeys(("she", "her", "herself", "women", "lady"), "woman"),
}
"""For each word that claims who is seen, the name of the concept that must be likely."""
