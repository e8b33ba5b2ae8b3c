"""What each kind of sidecar should become, for one video. Nothing is written here."""

import functools
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import NamedTuple

from vtg_tf.analysis.topics import is_talk
from vtg_tf.data.annotation import Chapter
from vtg_tf.errors import InputError
from vtg_tf.io import files
from vtg_tf.io.progress import log
from vtg_tf.library.apply import _chapter_files, _nfo, _xmp
from vtg_tf.library.apply._fields import Fields, Marks
from vtg_tf.library.apply._listing import Listing, folded
from vtg_tf.library.columns import cell_text
from vtg_tf.library.view import Row
from vtg_tf.render import subtitles
from vtg_tf.results import Analysis
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video.media.thumbnail import thumbnail_jpeg

_POSTER_ENDINGS = ("-poster.jpg", ".jpg")  # Kodi reads the first, Plex the second, Jellyfin both.
_PICTURES = ("jpg", "jpeg", "png", "webp", "tbn", "heic")
_POSTERS = [f"{name}.{suffix}" for name in ("poster", "cover", "folder") for suffix in _PICTURES]
_LANGUAGE = re.compile("[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*")
_MAX_XML_BYTES = 20_000_000
_STRAY_LINES, _STRAY_SHARE = 2, 1 / 3  # At most, of speech that is only a remark or a mishearing.

_Update = Callable[[Path, bytes, Fields], tuple[bytes | None, Marks]]


class Write(NamedTuple):
    """A change to one file.

    Attributes:
        content: Makes its bytes, which may be slow. None deletes the file.
        source: For a file that is wholly ours, what it is made from, for the folder's ledger.
    """

    name: str
    content: Callable[[], bytes] | None
    source: str | None = None


class Sidecars:
    """The sidecars of the video that is called `video` in `listing`. A method for each kind."""

    def __init__(self, listing: Listing, video: str, row: Row, analysis: Analysis) -> None:
        self._listing, self._video, self._row, self._analysis = listing, video, row, analysis
        self._stem, self._suffix = PurePath(video).stem, PurePath(video).suffix
        self._names = {folded(ending): name for name, ending in listing.sidecars(video).items()}

    def nfo(self) -> Iterator[Write]:
        hidden = self._listing.find("movie.nfo") if self._listing.has_one_video() else None
        return self._merged(".nfo", _nfo.updated, hidden)

    def xmp(self) -> Iterator[Write]:
        return self._merged(f"{self._suffix}.xmp", _xmp.updated, self._names.get(".xmp"))

    def subtitles(self) -> Iterator[Write]:
        """What is said, or the descriptions if little is. The other may be a second track."""
        transcript, story = self._analysis.transcript, self._analysis.story
        events, edited = story.events if story else (), self._row.edited
        # The sheet's language is the descriptions' only if the user has translated them.
        language = _line(self._row.cells["language"]) if "language" in edited else ""
        described = f".{language if _LANGUAGE.fullmatch(language) else 'en'}.srt"
        texts = {described: subtitles.srt(events)}
        if transcript and transcript.speech:
            said = f".{transcript.language or 'und'}.srt"
            if events and _is_stray(transcript):
                said = f".speech{said}"
            else:
                described = f".descriptions{described}"
                texts = {described: subtitles.srt(events)} if "paragraph" in edited else {}
            texts[said] = subtitles.srt(transcript)
        texts = {ending: text for ending, text in texts.items() if text}
        for write in self._texts(texts, lambda ending: ending.endswith(".srt")):
            if write.content and write.name == self._stem + described:
                for note in subtitles.warnings(events, self._analysis.duration, "srt"):
                    log.info("note: %s: %s.", self._listing.folder / write.name, note)
            yield write

    def chapters(self) -> Iterator[Write]:
        story = self._analysis.story
        chapters = [Chapter(start, _line(name)) for start, name in story.chapters] if story else []
        texts = _chapter_files.chapter_files(chapters, self._analysis.duration)
        return self._texts(texts, _chapter_files.ENDINGS.__contains__)

    def poster(self) -> Iterator[Write]:
        """Ours must not take the place of the user's own, under any name that a player reads."""
        folder = _POSTERS if self._listing.has_one_video() else ()
        found = [*(self._names.get(f"-{x}") for x in _POSTERS), *map(self._listing.find, folder)]
        if theirs := next((x for x in found if x and self._source(x) is None), None):
            self._keep(theirs)
            yield from self._stale(_POSTER_ENDINGS.__contains__)
            return
        title, video = self._analysis.title, self._listing.path(self._video)
        span = title.highlight if title else (0.0, self._analysis.duration)
        stills = title.stills if title else ()
        jpeg = functools.cache(lambda: thumbnail_jpeg(video, span, stills))
        has_photo = any(f".{suffix}" in self._names for suffix in _PICTURES if suffix != "jpg")
        for ending in _POSTER_ENDINGS[: 1 if has_photo else 2]:
            yield from self._whole(ending, jpeg, _digest(repr([self._row.sha256, span, stills])))

    def _plot(self) -> str:
        """The description, unless the user has rewritten only the paragraph."""
        title, story, edited = self._analysis.title, self._analysis.story, self._row.edited
        description = cell_text(self._row.cells.get("description")).strip()
        paragraph = _line(story.paragraph if story else title and title.caption)
        if "description" in edited:
            return description
        return paragraph if "paragraph" in edited else description or paragraph

    def _merged(self, ending: str, update: _Update, hidden: str | None) -> Iterator[Write]:
        """A new file starts as a copy of the one that it will have `hidden` from its readers."""
        name = self._name(ending)
        path = self._listing.path(name)
        if path.is_symlink():  # Other videos may share its target.
            return self._keep(name)
        if not path.exists() and hidden:
            path = self._listing.path(hidden)
        if path.exists() and not (path.is_file() and path.stat().st_size <= _MAX_XML_BYTES):
            raise InputError(f"{path}: not a file of up to {_MAX_XML_BYTES:,} bytes of XML.")
        title = self._analysis.title
        fields = Fields(
            title=_line(title and title.title),
            description=self._plot(),
            tags=tuple(filter(None, map(_line, title.tags if title else ()))),
        )
        content, marks = update(path, files.read_bytes(path) if path.exists() else b"", fields)
        if marks.kept:
            log.info("note: %s: kept your own %s.", path, " and ".join(marks.kept))
        if content is not None:
            yield Write(name, lambda: content)

    def _texts(self, texts: Mapping[str, str], is_kind: Callable[[str], bool]) -> Iterator[Write]:
        """Writes `texts` by their endings, and deletes our other files of their kind."""
        for ending, text in texts.items():
            yield from self._whole(ending, text.encode, _digest(text))
        yield from self._stale(lambda x: is_kind(x) and x not in map(folded, texts))

    def _whole(self, ending: str, content: Callable[[], bytes], source: str) -> Iterator[Write]:
        name = self._name(ending)
        made_from = self._source(name)
        if made_from is None and os.path.lexists(self._listing.path(name)):
            self._keep(name)
        elif made_from != source:
            yield Write(name, content, source)

    def _stale(self, is_stale: Callable[[str], bool]) -> Iterator[Write]:
        for ending, name in self._names.items():
            if is_stale(ending) and self._source(name) is not None:
                yield Write(name, None)

    def _name(self, ending: str) -> str:
        name = self._names.get(folded(ending), self._stem + ending)
        if others := self._listing.owners(name) - {self._video}:
            raise InputError(
                f"{self._listing.folder / self._video}: players would show its sidecars for "
                f"{min(others)} too. Rename one of them, as --to=names does."
            )
        return name

    def _source(self, name: str) -> str | None:
        return self._listing.ledger.source(self._listing.path(name).name)

    def _keep(self, name: str) -> None:
        log.info("note: %s is your own, so it is kept.", self._listing.path(name))


def _is_stray(transcript: Transcript) -> bool:
    seconds = sum(line.end - line.start for line in transcript.speech)
    is_little = len(transcript.speech) <= _STRAY_LINES and not is_talk(transcript)
    return is_little and seconds <= _STRAY_SHARE * transcript.duration


def _line(value: object) -> str:
    return " ".join(cell_text(value).split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
