"""The tokenizers of the scoring protocols. Each returns lower-case tokens joined by spaces."""

import html
import re
import subprocess
import unicodedata
from collections.abc import Sequence

from vtg_tf.metrics import java

# pycocoevalcap also lists "-LRB-" and its kin, but in capitals, so brackets do stay as tokens.
_PUNCTUATION = frozenset(["''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";"])
# A quoted attribute of an HTML tag is the one token that Stanford's lexer lets cross a line's end.
_TAG_WITH_QUOTE = re.compile(r"""<(?=[A-Za-z][^<]*=\s*["'])""")
_LETTERS = re.compile("[a-zA-Z]+")

_PLAIN_MARKS = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d\u00ab\u00bb\u2013\u2014\u2026", " ; "),
        "\u00a3": " # ",
        "\u20ac": " $ ",
    }
)
_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_TWO_WORDS = re.compile(r"\b(can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b)|(?:lem|gim)(?=me\b))")
_LONE_AMPERSAND = re.compile("(?<![A-Z])&|&(?![A-Z])")  # AT&T is one token.
_NEGATION = re.compile(r"(?<=[a-z])n't\b")
_TOKEN = re.compile(
    r"""
      https?://[^\s"<>|()]*[^\s"<>|().!?,{}-]
    | </?[a-z][\w:.-]*>                                             # <unk>
    | (?:mrs?|ms|dr|prof|st|jr|sr|vs|etc|inc|co|corp|ltd|mt|ft|ave|dept|bros|gov|sen|rep|lt|sgt
        |jan|feb|aug|sept?|oct|nov|dec)\.(?!\w)
    | [a-z](?:\.[a-z])+\.(?!\w) | [a-z]\.(?=\s+\S)                  # u.s., and initials
    | n't\b | '(?:s|m|d|re|ve|ll|em|till?|cause|[2-9]0s)\b | 'n\b'? | y'(?=[a-z]) | ma'am\b
    | (?:[-+]?\d*(?:[.,:]\d+)+)(?:-\w+)* | (?<!\w)[-+]\d+           # 3.5, 1,000-foot, 10:30
    | [a-z]+&[a-z]+ | [\#@][a-z]\w*
    | [a-z][a-z\d]*(?:[.!?][a-z][a-z\d]*)+                          # example.com
    | (?:[dol]'(?=\w\w))?\w+(?:[-/](?:[dol]'(?=\w\w))?\w+)*         # o'clock, t-shirt, and/or
    | [!?]+ | \*+ | \#+
    | [^\s\w".\U00010000-\U0010ffff\ufe00-\ufe0f\u200b-\u200f]      # Stanford drops emoji too.
    """,
    re.VERBOSE,
)


def ptb(sentences: Sequence[str]) -> list[str]:
    """Stanford's Penn Treebank tokens without punctuation, as pycocoevalcap's. Needs Java."""
    lines = [_TAG_WITH_QUOTE.sub("< ", java.one_line(sentence)) for sentence in sentences]
    command = java.command(
        "-Xmx256M",  # It streams. By default its garbage may fill a quarter of the machine.
        *("-cp", java.jar("tokenizer/stanford-corenlp-3.4.1.jar")),
        *("edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"),
    )
    try:
        done = subprocess.run(
            command,
            input="".join(f"{line}\n" for line in lines).encode(),
            capture_output=True,
            timeout=java.PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise java.JavaError(f"the PTB tokenizer took over {error.timeout:g} seconds") from error
    except OSError as error:
        raise java.JavaError(f"Java did not start ({error})") from error
    if done.returncode:
        raise java.failure("the PTB tokenizer", done.stdout[-300:] + b"\n" + done.stderr)
    answers = done.stdout.decode(errors="replace").split("\n")[:-1]
    if len(answers) != len(lines):
        raise java.JavaError(f"the PTB tokenizer gave {len(answers)} lines for {len(lines)}")
    return [_without_punctuation(answer.rstrip().split(" ")) for answer in answers]


def python_ptb(sentence: str) -> str:
    """Nearly the tokens of `ptb`, with no Java."""
    text = unicodedata.normalize("NFC", java.one_line(sentence))
    if "&" in text:
        text = _LONE_AMPERSAND.sub(" & ", html.unescape(text))
    text = _NEGATION.sub(" n't", _TWO_WORDS.sub(r"\1 ", text.lower().translate(_PLAIN_MARKS)))
    return _without_punctuation([_BRACKETS.get(token, token) for token in _TOKEN.findall(text)])


def letters(sentence: str) -> str:
    """The paragraph protocol's tokens: runs of the letters a to z."""
    return " ".join(_LETTERS.findall(sentence)).lower()


def _without_punctuation(tokens: Sequence[str]) -> str:
    return " ".join([token for token in tokens if token not in _PUNCTUATION])
