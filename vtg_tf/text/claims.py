"""Which words of a sentence claim something of a video, so that its frames must bear them out."""

PLAIN = frozenset(
    {"a", "an", "the", "some", "is", "are", "and", "it", "of", "to", "for", "with", "from"}
    | {"at", "in", "into", "on", "onto", "up", "down", "off", "out", "over", "around", "along"}
    | {"across", "through", "do", "does", "doing", "use", "uses", "using", "their", "shown"}
    | {"stand", "stands", "standing", "move", "moves", "moving", "front", "next"}
)
"""These claim next to nothing."""

SEQUELS = frozenset({"again", "another", "continue", "continues", "more"})
"""These claim that the like has been seen before."""

MOVES = frozenset({"walk", "run", "jump", "fall", "sit", "stop"})
"""Any video may hold these, so only a concept that names one bears it out."""

PEOPLE = {
    **{word: word for word in ("man", "woman", "boy", "girl")},
    **dict.fromkeys(("he", "his", "him", "himself", "men", "guy"), "man"),
    **dict.fromkeys(("she", "her", "herself", "women", "lady"), "woman"),
}
"""For each word that claims who is seen, the name of the concept that must be likely."""
