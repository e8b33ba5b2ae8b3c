"""What a server is asked to write, and reading that out of whatever it replies."""

import contextlib
import dataclasses
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import pydantic_core

from vtg_tf.speech.words import ends_sentence, plain
from vtg_tf.text.minor_words import title_case

_LONGEST_REPLY = 20_000  # Characters. No more is read.
_BULLET = re.compile(r"^(?:[-*\u2022#]+|\d+[.)])\s+")
_WRAPPED = re.compile(r'[*`"\u201c]+([^*`"\u201c\u201d]*)[*`"\u201d]+')


@dataclasses.dataclass(frozen=True)
class Field:
    """One key of an answer.

    Attributes:
        name: The key.
        request: What the prompt says of it.
        longest: In characters, of it or of each of its items.
        sentences: The most that it has, if it is prose.
        items: The most that it has, if it is a list.
    """

    name: str
    request: str
    longest: int
    sentences: int = 0
    items: int = 0


TITLE = Field("title", "a specific title to publish it under, of at most 10 words", 100)
CAPTION = Field("caption", "one plain sentence on what it shows or explains", 300, sentences=1)
TAGS = Field("tags", "up to 5 short tags for its subject", 40, items=5)
DESCRIPTION = Field("description", "2 to 4 sentences on what it is about", 1000, sentences=4)
NAME = Field("name", "a heading of 2 to 6 words for it", 60)
SENTENCE = Field("sentence", "one short sentence on what happens in it", 200, sentences=1)
SUMMARY = Field("summary", "1 or 2 sentences on what it is about", 300, sentences=2)


def other_titles(count: int) -> Field:
    """Titles to choose from."""
    request = f"a list of {count} other titles for it, each with a different angle"
    return Field("titles", request, TITLE.longest, items=count)


def schema(fields: Sequence[Field]) -> dict[str, Any]:
    """Their JSON schema. Lengths are left out, since a server would stop inside a word."""
    text = {"type": "string"}
    return {
        "type": "object",
        "properties": {
            x.name: {"type": "array", "items": text, "maxItems": x.items} if x.items else text
            for x in fields
        },
        "required": [x.name for x in fields],
        "additionalProperties": False,
    }


def read(reply: str, fields: Sequence[Field], *, is_cut_off: bool) -> dict[Field, tuple[str, ...]]:
    """The texts of each field that `reply` gives, as JSON, as labelled lines, or bare if it is one.

    >>> list(read('Sure! ```json {"title": "Pointers in C", "tags": ["c", "mem', [TITLE, TAGS],
    ...           is_cut_off=True).values())
    [('Pointers in C',), ('c',)]
    """
    reply = reply[:_LONGEST_REPLY]
    if start := re.search(r'\{\s*(["\']|\}|$)|\[\s*"', reply):
        given = _json(reply[start.start() :], fields)
    else:
        given = _lines(_whole_part(reply) if is_cut_off else reply, fields)
    found = {field: _texts(given.get(field.name), field) for field in fields}
    return {field: texts for field, texts in found.items() if texts}


def _json(text: str, fields: Sequence[Field]) -> dict[str, Any]:
    """Of a string that is cut off, only whole sentences are kept."""
    with contextlib.suppress(ValueError):
        content = plain(text).encode()
        given = pydantic_core.from_json(content, allow_partial=True)
        if isinstance(given, list):
            return {fields[0].name: given} if len(fields) == 1 else {}
        begun = pydantic_core.from_json(content, allow_partial="trailing-strings")
        given |= {name: _whole_part(x) for name, x in begun.items() if name not in given}
        return {name.lower(): value for name, value in given.items()}
    return {}


def _lines(text: str, fields: Sequence[Field]) -> dict[str, Any]:
    """Lines belong to the label before them, such as "**Title:**"."""
    label = re.compile(rf"\W*({'|'.join(x.name for x in fields)})[*\"]*:\**(.*)", re.IGNORECASE)
    given: dict[str, list[str]] = {}
    lines = bare = list[str]()
    for line in map(str.strip, text.splitlines()):
        if found := label.fullmatch(line):
            lines, line = given.setdefault(found[1].lower(), []), found[2].strip()
        if line and not line.startswith("```") and not line.rstrip("*").endswith(":"):
            lines.append(_BULLET.sub("", line))
    return given or ({fields[0].name: bare} if len(fields) == 1 else {})


def _whole_part(text: str) -> str:
    """Up to the last end of a sentence or a line."""
    ends = (x.end() for x in re.finditer(r"\S+|\n", text) if x[0] == "\n" or ends_sentence(x[0]))
    return text[: max(ends, default=0)]


def _texts(value: object, field: Field) -> tuple[str, ...]:
    texts = [x for x in (value if isinstance(value, list) else [value]) if isinstance(x, str)]
    if field == TAGS:  # A sheet puts commas between them.
        texts = [tag.strip(" #") for text in texts for tag in re.split("[,;]", text)]
    elif field.sentences:
        texts = [" ".join(texts)]
    cleaned = (_cleaned(text, field) for text in texts)
    different: dict[str, str] = {}
    for text in cleaned:
        if any(map(str.isalnum, text)):
            different.setdefault(text.casefold(), text)
    return tuple(different.values())[: field.items or 1]


def _cleaned(text: str, field: Field) -> str:
    """One line of bounded length. A sentence that the model repeats is kept once."""
    text = plain(text)
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1].strip()
    if field.sentences:
        marked = "".join(x + ("\n" if ends_sentence(x) else " ") for x in text.split())
        kept = list(dict.fromkeys(marked.strip().splitlines()))[: field.sentences]
        while len(text := " ".join(kept)) > field.longest and len(kept) > 1:
            kept.pop()
        text += "." * text[-1:].isalnum()
    elif ends_sentence(text.rpartition(" ")[2]):
        text = text.rstrip(".")
    if not field.sentences and field != TAGS and text.islower():
        text = title_case(text)
    short = textwrap.shorten(text, field.longest, placeholder="\u2026")
    return text[: field.longest - 1] + short if short == "\u2026" else short
