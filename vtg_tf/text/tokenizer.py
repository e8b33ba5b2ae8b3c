"""Splits a sentence into the words that a captioner learns."""

import unicodedata

import regex

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*"
_WORD = regex.compile(rf"{_LETTERS}(?:(?:['-]|(?<=\d)[.,:](?=\d)){_LETTERS})*")
_CHINESE_OR_JAPANESE = r"(?:[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]\p{M}*)"
_SOUTH_EAST_ASIAN = r"(?:(?=\p{L})[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*)"
_UNSPACED_LETTER = regex.compile(f"{_CHINESE_OR_JAPANESE}|{_SOUTH_EAST_ASIAN}")
# Longer than nearly every word, so that text which was segmented beforehand has none.
_UNSPACED_PHRASE = regex.compile(f"{_CHINESE_OR_JAPANESE}{{6}}|{_SOUTH_EAST_ASIAN}{{12}}")


def tokenize(sentence: str) -> list[str]:
    """Lower-case words in any script, without punctuation or symbols.

    >>> tokenize("BMX rider's 2.5 m back-flip (wow!)")
    ['bmx', "rider's", '2.5', 'm', 'back-flip', 'wow']
    """
    text = unicodedata.normalize("NFC", sentence).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return _WORD.findall(text.lower())


def lacks_spaces(sentence: str) -> bool:
    """Whether `tokenize` would take a whole Chinese, Japanese or Thai phrase for one word."""
    return not sentence.isascii() and bool(_UNSPACED_PHRASE.search(sentence))


def space_characters(sentence: str) -> str:
    """Makes a word of each letter, with its marks, of the scripts that have no spaces.

    >>> space_characters("BMX选手后空翻")
    'BMX 选 手 后 空 翻'
    """
    return " ".join(_UNSPACED_LETTER.sub(r" \g<0> ", sentence).split())
