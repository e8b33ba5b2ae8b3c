"""What is spoken in a subtitle's lines: not the speakers' names, the sounds or the dashes."""

import collections

import regex

_TURN = regex.compile(r"^(?:(?:>{2,}|\u203a{2,}|[-\u2013\u2014](?![\d-]))\s*)+|\s>>+(?=\s)")
_MUSIC = regex.compile(r"[\u2669-\u266c\U0001f3b5\U0001f3b6]+|^#\s|\s#$")
_BRACKETED = regex.compile(
    r"(?<![A-Za-z0-9_])\[[^\[\]]{0,80}\]:?|^[\u3010][^\u3011]{0,20}\u3011$|^\*[^*]{1,40}\*$"
)
_PARENTHESIS = regex.compile(r"(?<![A-Za-z0-9_])[(\uff08]([^()\uff08\uff09]{1,60})[)\uff09]:?")
_SOUND = regex.compile(
    r"\b(laugh|chuckl|giggl|applau|music|inaudible|indistinct|unintelligible|crosstalk|cough|sigh"
    r"|gasp|cheer|silence|clears throat)|^(笑|拍手|掌声)",
    regex.IGNORECASE,
)
_NAME = r"\p{Lu}[\w.'\u2019-]{0,20}"
_LABEL = regex.compile(
    rf"({_NAME}(?: (?:{_NAME}|#?\d{{1,2}})){{0,2}})(?: \([^()]{{1,30}}\))?:(?:\s+|$)"
    r"|(\p{Lo}[\p{Lo}\p{M}]{0,7})(?:\uff1a|: )\s*"
)
_NO_NAME = regex.compile(
    r"(note|tip|step|rule|part|chapter|number|example|warning|remember|important|first|second"
    r"|third|next|finally|one|two|three|look|listen|so|now|i|he|she|they|we|it)\b"
    r"|.*[说說问問道是如は]$",  # "He said:".
    regex.IGNORECASE,
)


def speakers(cues: list[list[str]]) -> set[str]:
    """The names that the lines of these cues begin with, before a colon.

    A word before a colon may be spoken, so a name must be in capitals, be as "Speaker 2", recur in
    a file that often has names, or be one of several in a file where most cues have one.
    """
    lines = [_without_sounds(line) for cue in cues for line in cue]
    labels = (match[1] or match[2] for line in lines if (match := _LABEL.match(line)))
    counts = collections.Counter(label for label in labels if not _NO_NAME.match(label))
    is_usual = len(counts) > 1 and counts.total() >= len(cues) / 2
    is_custom = counts.total() >= len(cues) / 20
    return {
        label
        for label, count in counts.items()
        if (count > 1 and is_custom) or is_usual or label.isupper() or label.startswith("Speaker")
    }


def spoken(lines: list[str], names: set[str]) -> str:
    """A cue's lines, joined, with only the words that are said."""
    kept = []
    for line in map(_without_sounds, lines):
        label = _LABEL.match(line)
        kept.append(line[label.end() :] if label and (label[1] or label[2]) in names else line)
    text = regex.sub(  # Chinese and Japanese break lines where there is no space.
        r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}\u3001\u3002\uff0c\u30fc])\n"
        r"(?=[\p{Han}\p{Hiragana}\p{Katakana}\u300c])",
        "",
        "\n".join(kept),
    )
    return _without_sounds(" ".join(text.split())) if len(lines) > 1 else " ".join(text.split())


def is_sung(lines: list[str]) -> bool:
    """Whether a cue's words are marked with notes, as lyrics are."""
    return any(_MUSIC.search(line) and _without_sounds(line) for line in lines)


def _without_sounds(line: str) -> str:
    line = _TURN.sub("", _BRACKETED.sub("", _MUSIC.sub(" ", _TURN.sub("", line)).strip()).strip())

    def unless_sound(aside: regex.Match[str]) -> str:
        is_label = aside.start() == 0 and (aside.end() == len(line) or aside[1].isupper())
        is_sentence = aside[1].endswith((".", "?", "!"))
        is_sound = _SOUND.search(aside[1]) and len(aside[1].split()) <= 3
        return "" if (is_label and not is_sentence) or is_sound else aside[0]

    return " ".join(_PARENTHESIS.sub(unless_sound, line).split())
