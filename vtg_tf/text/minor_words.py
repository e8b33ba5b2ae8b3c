"""English title case, which leaves minor words in lower case unless they come first or last."""

MINOR_WORDS = frozenset(
    {"a", "an", "the", "and", "or", "but", "as", "at", "by", "for", "from", "in", "into", "of"}
    | {"on", "onto", "to", "with"}
)


def title_case(text: str) -> str:
    """Capitals for all but minor words. "SQL" and "iPhone" stay as they are.

    >>> title_case("the iPhone: a guide to SQL And more")
    'The iPhone: A Guide to SQL and More'
    """
    words = text.split()
    for n, word in enumerate(words):
        if word.lower() in MINOR_WORDS and 0 < n < len(words) - 1 and words[n - 1][-1] not in ":?":
            words[n] = word.lower() if len(word) > 1 else word
        elif word == word.lower():
            words[n] = "-".join(part[:1].upper() + part[1:] for part in word.split("-"))
    return " ".join(words)
