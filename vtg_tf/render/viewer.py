"""One video's result as a page. The web service shows the same view, from the same files."""

import base64
import hashlib
import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vtg_tf import files
from vtg_tf.files import json_text

FILES = Path(__file__).with_name("viewer_files")
_LARGEST_EMBEDDED = 32 * 2**20
_START = """
const read = (id) => JSON.parse(document.getElementById(id).textContent);
showResult(document.querySelector("main"), read("result"), read("source"));
"""
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
media-src data: blob: file:; style-src '{style_hash}'; script-src '{script_hash}'">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
<main><noscript>{text}</noscript></main>
<script type="application/json" id="result">{result}</script>
<script type="application/json" id="source">{source}</script>
<script>{script}</script>
</html>
"""


def standalone_page(result: Mapping[str, Any], video: Path | None) -> str:
    """One HTML file, in ASCII, that needs no network.

    Args:
        result: As `serving.results.in_full` gives it.
        video: Up to 32 MiB, it goes inside the page. A larger one is linked where it lies.
    """
    style = (FILES / "viewer.css").read_text("ascii")
    script = (FILES / "viewer.js").read_text("ascii") + _START
    page = _PAGE.format(
        title=html.escape(result.get("title") or result["video"]),
        text=html.escape(result.get("paragraph") or result.get("title", "")),
        result=_inert_json(result),
        source=_inert_json(video and _address(video)),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _address(video: Path) -> str:
    if video.stat().st_size > _LARGEST_EMBEDDED:
        return video.resolve().as_uri()
    kind = "webm" if video.suffix.lower() in (".webm", ".mkv") else "mp4"
    return f"data:video/{kind};base64,{base64.b64encode(files.read_bytes(video)).decode()}"


def _inert_json(value: object) -> str:
    """JSON that cannot end its script element, whatever its strings hold."""
    return json_text(value).replace("<", "\\u003c")


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
