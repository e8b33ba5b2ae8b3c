"""The small words of English, by which a text is cut into phrases. Words are in lower case."""

import re


def words(text: str) -> frozenset[str]:
    """A word list, written as running text."""
    return frozenset(text.split())


ARTICLES = words("a an the")
DETERMINERS = ARTICLES | words(
    """his her their its my our your this these those some several various many more another other
    each every both all few multiple numerous different no one two three four five six seven eight
    nine ten"""
)
SUBJECTS = words("i he she we they")
AUXILIARIES = words(
    "is are was were am be been being has have had can could will would may might must should"
)
NEGATIONS = words("not never cannot isn't aren't wasn't weren't doesn't don't didn't can't won't")
CONJUNCTIONS = words("and but or then while as when before after until because if where who which")
PREPOSITIONS = words(
    """about above across against along alongside amid among around at atop behind below beneath
    beside between beyond by down during for from in inside into like near of off on onto outside
    over past through throughout to toward towards under underneath up upon using via with within
    without"""
)
_ADVERBS = words("afterwards first later meanwhile next often")
_NOT_ADVERBS = words("assembly belly daily elderly family friendly italy july rally")
_PERSON = r"(m[ae]n|wom[ae]n|person|people|boys?|girls?|guys?|lady|s?he|they|someone)"
# What a headline does without, in this order: "Then", clothes, a person before -ing, and "is".
_NEEDLESS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^((and|then|next|now|finally),? )+|\b((?<!and )then|also|(is|are) (seen|shown)) ",
        r"^(we see|there (is|are)) |^(\S+ ){0,2}(view|shot|clip|close up)s? of ",
        r"\b(in|wearing) (an? )?(\S+ ){1,2}?(shirt|hat|jacket|dress|suit|shorts|top),? ",
        rf"^(\S+ ){{0,2}}?(?<!and a ){_PERSON} (is |are )?(?=\S+ing (?!and )\S)",
        r"^(an?|the) (?=\S+ \S)|\b(is|are) (?=(\S+ )?\S+ing\b)",
    )
]


def terse(sentence: str) -> str:
    """The sentence without the words that tell least.

    >>> terse("Then a man in a red shirt is seen chopping an onion.")
    'chopping an onion.'
    """
    for pattern in _NEEDLESS:
        sentence = pattern.sub("", sentence)
    return sentence


def is_adverb(word: str) -> bool:
    """Whether it looks as if it tells when or how."""
    by_form = len(word) > 4 and word.endswith("ly") and not word.endswith(("ply", "fly"))
    return word in _ADVERBS or (by_form and word not in _NOT_ADVERBS)
