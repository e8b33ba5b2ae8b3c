"""Telling a file's encoding and format from its content."""

import json
import re
from pathlib import Path
from typing import Any

from vtg_tf.data.readers import _own_json, _public, _sheets
from vtg_tf.data.readers._files import json_values, read_limited
from vtg_tf.data.readers._reading import Reading
from vtg_tf.errors import InputError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*(\{|\[\s*[\[{"\]])')
# Western words never have this many accents in a row. Cyrillic, Greek or CJK code pages do.
# Nor do they have a capital Z with a caron after a small letter: that is Mac Roman's acute e.
_OTHER_CODE_PAGE = re.compile(rb"[\xa1-\xff]{4}|(?:[\x81-\x84][\x40-\xfc]){3}|[a-z]\x8e")


def read_file(path: Path) -> Reading:
    """Reads one file of any format, or raises `InputError` if no video in it can be used."""
    reading, content = Reading(path), read_limited(path)
    if content.startswith(_ZIP):
        _sheets.read_workbook(reading, content)
    elif content.startswith(_OLD_EXCEL):
        raise InputError(f"{path}: an old or encrypted Excel file. Save it as plain xlsx or CSV.")
    else:
        _read_text(reading, _decode(reading, content))
    if not reading.videos:
        first = f" The first fault: {reading.skipped[0]}" if reading.skipped else ""
        remarks = "".join(f" Note: {remark}." for remark in dict.fromkeys(reading.remarks))
        raise InputError(f"{path}: no usable annotations.{first}{remarks}")
    return reading


def _read_text(reading: Reading, text: str) -> None:
    if not text.strip():
        raise InputError(f"{reading.path}: the file is empty.")
    if _JSON_START.match(text) or reading.path.suffix.lower() == ".json":
        _read_json(reading, json_values(reading.path, text))
    elif _public.is_charades(lines := re.split(r"\r*\n|\r", text)):
        _public.read_charades(reading, lines)
    else:
        _sheets.read_delimited(reading, lines)


def _read_json(reading: Reading, values: list[Any]) -> None:
    stored = values[0] if len(values) == 1 else values
    if _public.is_qvhighlights(values):
        _public.read_qvhighlights(reading, values)
    elif isinstance(stored, list) and any(isinstance(record, dict) for record in stored):
        _sheets.read_records(reading, stored)
    elif not isinstance(stored, dict):
        raise InputError(
            f'{reading.path}: not a JSON object of the form {{"video id": {{...}}}}, '
            'or a list of the form [{"video": ...}].'
        )
    elif _public.is_youcook2(stored):
        _public.read_youcook2(reading, stored)
    elif _public.is_msrvtt(stored):
        _public.read_msrvtt(reading, stored)
    else:
        _own_json.read_own_json(reading, stored)


def _decode(reading: Reading, content: bytes) -> str:
    encoding = json.detect_encoding(content)  # By byte-order mark, or by where the zeros fall.
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        if not encoding.startswith("utf-8") or b"\0" in content:
            raise InputError(f"{reading.path}: not a text file, or a damaged one.") from error
        lines = enumerate(content.splitlines(keepends=True), 1)
        text = "".join(_decode_line(reading.path, number, line) for number, line in lines)
        reading.remarks.append("read as Windows-1252")
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{reading.path}, line {line}: a zero byte. Not text, or damaged.")
    return text


def _decode_line(path: Path, number: int, line: bytes) -> str:
    """Decodes one line, so that a few added in Windows-1252 do not spoil a UTF-8 file."""
    for encoding in ("utf-8",) if _OTHER_CODE_PAGE.search(line) else ("utf-8", "cp1252"):
        try:
            return line.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path}, line {number}: not UTF-8 or Windows-1252. Save the file as UTF-8.")
