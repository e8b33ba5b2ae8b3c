"""Splits a sentence into the words that a captioner learns."""

import unicodedata

import regex

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*"
_WORD = regex.compile(rf"{_LETTERS}(?:(?:['-]|(?<=\d)[.,:](?=\d)){_LETTERS})*")


def tokenize(sentence: str) -> list[str]:
    """Lower-case words in any script, without punctuation or symbols.

    >>> tokenize("BMX rider's 2.5 m back-flip (wow!)")
    ['bmx', "rider's", '2.5', 'm', 'back-flip', 'wow']
    """
    text = unicodedata.normalize("NFC", sentence).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return _WORD.findall(text.lower())
