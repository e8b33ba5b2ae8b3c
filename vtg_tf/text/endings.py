"""The words that an English sentence should not end on."""

# Articles, possessives, conjunctions, and the prepositions that cannot also close a verb, as
# "up", "down", "off" and "around" can.
BAD_ENDINGS = frozenset(
    {"a", "an", "the", "their", "its", "and", "or", "but", "while"}
    | {"about", "against", "among", "as", "at", "between", "by", "during", "for", "from", "in"}
    | {"into", "like", "near", "of", "on", "onto", "to", "toward", "towards", "under", "upon"}
    | {"with", "within", "without"}
)
