"""A user's own SRT or WebVTT file, read as a video's transcript."""

import functools
import itertools
import os
import re
import unicodedata
from pathlib import Path

from vtg_tf.data.readers import subtitle_cues, subtitle_names
from vtg_tf.errors import InputError
from vtg_tf.io import applied, charsets
from vtg_tf.io.files import StrPath
from vtg_tf.io.progress import log
from vtg_tf.speech import _spoken
from vtg_tf.speech.transcript import Line, Transcript, Word
from vtg_tf.video import identity

MAX_BYTES = 50_000_000

_HEADER_LANGUAGE = re.compile(r"Language:\s*(\S+)", re.IGNORECASE)
_TIMELINE_STARTS = (3600, 36_000)  # Video editors count from 01:00:00, or from 10:00:00.


def find_transcript(
    file_or_dir: StrPath, video: Path, *, language: str | None = None
) -> Path | None:
    """The file itself, or the one in the folder that is named after `video`, if there is one.

    For `may/talk.mp4` that is `talk.srt`, `talk.en.vtt` or the like, in the folder's `may` or else
    in the folder. Of several, it prefers `language`, then no language or YouTube's `-orig`, then
    English.

    Raises:
        InputError: There is no such file or folder, or it cannot be listed.
    """
    source = Path(file_or_dir).expanduser()
    if not source.is_dir():
        if not source.exists():
            raise InputError(f"{source}: no such file or folder of subtitles.")
        return source
    parents = video.absolute().parent.parts[1:]
    for folder in (source.joinpath(*parents[at:]) for at in range(len(parents) + 1)):
        if folder.is_dir() and (found := _named_after(video, folder)):
            return folder / min(found, key=lambda name: (_rank(found[name], language), name))
    return None


def read_transcript(
    path: StrPath, *, video: str, duration: float, encoding: str | None = None
) -> Transcript:
    """What the file has as spoken, without its styles, speakers' names and sound effects.

    Raises:
        InputError: It is no subtitle file, a cue is damaged, or no cue is inside the video.
    """
    path = Path(path)
    text = charsets.decode(path, _content(path), encoding=encoding)
    lines = re.split(r"\r*\n|\r", text.rstrip("\x1a"))
    cues, faults, empty, _ = subtitle_cues.parse(lines)
    if faults:
        raise InputError(f"{path}, line {faults[0][0]}: {faults[0][1]}.")
    if not (cues or empty or subtitle_cues.is_webvtt(lines)) and any(map(str.strip, lines)):
        raise InputError(f"{path}: not SRT or WebVTT: {subtitle_cues.no_cue(lines)}.")
    names = _spoken.speakers([cue.lines for cue in cues])
    said = [(cue, text) for cue in cues if (text := _spoken.spoken(cue.lines, names))]
    said.sort(key=lambda pair: pair[0].start)
    if not said:
        log.warning("warning: %s: it has no spoken words, so %s counts as silent.", path, video)
    zero = _zero(said[0][0].start, duration) if said else 0
    inside = [(cue, text) for cue, text in said if cue.start - zero < duration]
    if len(inside) < len(said):
        late = f"{len(said) - len(inside)} of {len(said)} cues start after the end of {video}"
        if not inside:
            raise InputError(f"{path}: {late}, which lasts {duration:.1f} s.")
        log.warning("warning: %s: %s, and are left out. Is the file this video's?", path, late)
    speech, unsung, later = [], [], duration + zero
    for n in reversed(range(len(inside))):
        cue, text = inside[n]
        if n + 1 < len(inside) and inside[n + 1][0].start > cue.start:
            later = inside[n + 1][0].start  # YouTube keeps a line up while the next is said.
        speech.append(_line(cue, text, min(max(cue.start, cue.end), later), zero))
        unsung += [] if _spoken.is_sung(cue.lines) else speech[-1:]
    language = _language(path, video, lines) if speech else None
    return Transcript(
        video=video,
        duration=duration,
        language=language,
        speech=tuple(speech[::-1]),
        spoken=tuple(unsung[::-1]) if len(unsung) < len(speech) else None,
    )


def _named_after(video: Path, folder: Path) -> dict[str, list[str]]:
    """The subtitle files in `folder` that are the video's, each with the tags in its name."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (A Path for each is slow in a large library.)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from error
    stem = _folded(video.stem)
    alike = [name for name in names if _folded(name).startswith(f"{stem}.")]
    namesake = folder / video.name
    if namesake.is_file() and video.is_file() and namesake.stat().st_size != video.stat().st_size:
        return {}  # They belong to the other video of that name, which lies beside them.
    # "talk.it.srt" is not Italian where there is a "talk.it.mp4".
    taken = {_folded(Path(name).stem) for name in alike if subtitle_names.is_video(name)} - {stem}
    ledger = _ledger(folder, tuple(identity.stamp(folder / applied.LEDGER) or ()))
    return {
        name: tags
        for name in alike
        if name.lower().endswith(subtitle_names.SUBTITLE_SUFFIXES)
        and _folded(Path(name).stem) not in taken
        and (tags := _tags(Path(name), video)) is not None
        and ledger.source(name) is None  # What `vtg apply` wrote may be descriptions.
    }


@functools.lru_cache(maxsize=1)
def _ledger(folder: Path, stamp: tuple[int, ...]) -> applied.Ledger:
    return applied.Ledger(folder)


def _tags(file: Path, video: Path) -> list[str] | None:
    """What follows the video's name in the file's, or None if that is not tags alone."""
    name = _folded(file.stem)
    for own in (_folded(video.name), _folded(video.stem)):
        if f"{name}.".startswith(f"{own}."):
            tags = name[len(own) :].split(".")[1:]
            return tags if all(map(subtitle_names.is_tag, tags)) else None
    return None


def _rank(tags: list[str], wanted: str | None) -> tuple[bool | int, ...]:
    language = subtitle_names.language(tags)
    is_original = not language or any(tag.endswith("-orig") for tag in tags)
    return "forced" in tags, language != wanted, not is_original, language != "en", len(tags)


def _language(path: Path, video: str, lines: list[str]) -> str | None:
    header = itertools.takewhile(lambda line: "-->" not in line, lines)
    stated = [match[1].lower() for line in header if (match := _HEADER_LANGUAGE.match(line))]
    if (tags := _tags(path, Path(video))) is None:
        tags = list(itertools.takewhile(subtitle_names.is_tag, path.stem.split(".")[:0:-1]))[::-1]
    return subtitle_names.language([*filter(subtitle_names.is_tag, stated), *tags]) or None


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit for subtitles, {MAX_BYTES:,} bytes.")
    return content


def _zero(first: float, duration: float) -> int:
    """The time in the file at which the video starts."""
    fitting = (zero for zero in _TIMELINE_STARTS if 0 <= first - zero < duration <= first)
    return next(fitting, 0)


def _line(cue: subtitle_cues.Cue, text: str, end: float, zero: int) -> Line:
    parts = [(min(max(at, cue.start), end) - zero, part) for at, part in cue.timed_parts()]
    parts = [(at, part) for at, part in parts if part.strip()]
    start, end = round(cue.start - zero, 3), round(end - zero, 3)
    if len(parts) < 2:
        return Line(start, end, text)
    starts = list(itertools.accumulate((round(at, 3) for at, _ in parts), max))
    words, read = [], 0
    for at, until, (_, part) in zip(starts, [*starts[1:], end], parts, strict=True):
        said = _spoken.spoken([part.strip()], set())
        if said and text[read:].lstrip().startswith(said):
            stop = text.index(said, read) + len(said)
            words.append(Word(at, until, text[read:stop]))
            read = stop
    return Line(start, end, text, tuple(words) if read == len(text) else ())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
