"""The videos of a search: the best of each index that holds some, and all the others."""

import functools
import os
from collections.abc import Iterator, Sized
from pathlib import Path

from vtg_tf.analysis import media, moments
from vtg_tf.analysis.media import VideoInput, VideoInputs
from vtg_tf.analysis.readers import Readers
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.video import Video
from vtg_tf.errors import InputError
from vtg_tf.export.card import ModelCard
from vtg_tf.library._folder import beside
from vtg_tf.library.search.folders import FolderSearch, sheets_near
from vtg_tf.library.search.index import Index, Question
from vtg_tf.library.search.sheets import SheetSearch
from vtg_tf.results import Failure, Matches

_Found = Video | Searchable | Failure


class Finder:
    """For the model of `card`. It keeps each index loaded for the next search."""

    def __init__(self, readers: Readers, card: ModelCard) -> None:
        self._readers, self._reader, self._rate = readers, readers.for_search(card), card.rate
        self._index = functools.cache(Index)
        # A relative path means something else from another current folder.
        self._sheet = functools.cache(
            lambda x, cwd: SheetSearch(x, self._index(x.resolve()), readers)
        )
        self._folder = functools.cache(
            lambda x, cwd: FolderSearch(x, readers, self._reader.entries)
        )

    def find(self, text: str, inputs: VideoInputs, top: int) -> Matches:
        """As `Model.find`."""
        text, listener = moments.checked(text, top), self._readers.listener
        embed = functools.cache(lambda: self._readers.source.embed(text))
        question = Question(text, embed, top, bool(listener.recognizer or listener.files))
        return moments.search(
            text,
            self._videos(question, inputs),
            embed=lambda _: moments.Query(self._rate, embed()),
            top=top,
            cache=self._readers.cache,
        )

    def _videos(self, question: Question, inputs: VideoInputs) -> Iterator[_Found]:
        """All that must be searched of `inputs`. A file that comes twice is given once."""
        given, indexed, met = media.listed(inputs), list[Searchable](), set[str]()
        self._readers.listener.check_count(len(given) if isinstance(given, Sized) else 2)
        for found in (video for each in given for video in self._of(question, each)):
            if isinstance(found, Searchable):
                indexed.append(found)
                continue
            if isinstance(found, Video):
                met.add(os.path.realpath(found.name))
            yield found
        for video in indexed:
            if (path := os.path.realpath(video.video)) not in met or not Path(path).is_file():
                met.add(path)
                yield video

    def sheet(self, path: Path) -> SheetSearch:
        """The search of that sheet."""
        return self._sheet(path.resolve() if path.is_symlink() else path, Path.cwd())

    def _of(self, question: Question, given: VideoInput) -> Iterator[_Found]:
        path = Path(given) if isinstance(given, str | os.PathLike) else None
        try:
            if path and path.is_dir() and sheets_near(path):
                best, entries = self._folder(path, Path.cwd())(question, self._index)
                yield from best
                yield from self._reader.observe(entries)
            elif path and _is_sheet(path):
                best, files = self.sheet(path)(question)
                yield from best
                yield from self._reader.read(files)
            else:
                yield from self._reader.read([given])
        except InputError as error:
            yield Failure(str(given), str(error))


def _is_sheet(path: Path) -> bool:
    """A CSV file with no catalogue is one of features, unless it has our header."""
    if (form := path.suffix.lower()) != ".csv":
        return form in (".xlsx", ".jsonl") and not path.is_dir()
    if any(beside(path.resolve(), kind).exists() for kind in ("catalogue", "journal")):
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return b"highlight_start" in file.read(1024)
