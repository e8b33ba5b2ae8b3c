"""Telling a file's format from its content."""

import re
from pathlib import Path
from typing import Any

from vtg_tf import charsets
from vtg_tf.data.readers import _own_json, _public, _sheets
from vtg_tf.data.readers._files import json_values, read_limited
from vtg_tf.data.readers._reading import Reading
from vtg_tf.errors import InputError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*(\{|\[\s*[\[{"\]])')


def read_file(path: Path) -> Reading:
    """Reads one file of any format, or raises `InputError` if no video in it can be used."""
    reading, content = Reading(path), read_limited(path)
    if content.startswith(_ZIP):
        _sheets.read_workbook(reading, content)
    elif content.startswith(_OLD_EXCEL):
        raise InputError(f"{path}: an old or encrypted Excel file. Save it as plain xlsx or CSV.")
    else:
        text = charsets.decode(path, content, note=reading.remarks.append)
        _read_text(reading, text.rstrip("\x1a"))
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


def _is_record(value: Any) -> bool:
    """Whether this is a row of JSON Lines, and not a table of videos called "video" and "title"."""
    return (
        isinstance(value, dict)
        and isinstance(value.get("video"), str)
        and not value.keys().isdisjoint(("title", "description", "sentence"))
    )


def _read_json(reading: Reading, values: list[Any]) -> None:
    stored = values[0] if len(values) == 1 and not _is_record(values[0]) else values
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
