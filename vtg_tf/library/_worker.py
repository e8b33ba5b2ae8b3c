"""What one of Beam's workers does for `vtg analyze`, and the file that it answers with."""

import contextlib
import dataclasses
import functools
import io
import tempfile
import threading
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from vtg_tf.analysis.inputs import Entry
from vtg_tf.analysis.media import NamedVideo
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.stored import Stored
from vtg_tf.data.beam.paths import copy_file
from vtg_tf.errors import InputError, UsageError
from vtg_tf.io import files, ownership
from vtg_tf.library.catalogue import named, parsed, serialised
from vtg_tf.library.search import storing
from vtg_tf.model import Model
from vtg_tf.results import Analysis, Failure
from vtg_tf.video.frames import Frames

FORMAT_VERSION = 1  # It is part of each answer's name.

_Result = tuple[Analysis, Searchable] | Failure
_PARTS = ("facts", "said", "seen")
_ONE_AT_A_TIME = threading.Lock()  # A model uses every core itself.


class Task(NamedTuple):
    """One video: the name of its `answer`, its own, and its `source`, which may hold features."""

    answer: str
    name: str
    source: Path | Frames
    video_id: str | None = None


@dataclasses.dataclass
class Analyse:
    """Writes an answer in `folder` for each of some tasks, until the `run` is called off."""

    load: Callable[[], Model]
    fingerprint: str
    folder: Path
    run: str
    _listed: dict[Path, dict[str, Stored]] = dataclasses.field(default_factory=dict)

    @property
    def marker(self) -> Path:
        """A file that is there for as long as answers are awaited."""
        return self.folder / self.run

    def files(self, task: Task) -> tuple[Path, Path]:
        """Those of a success, which any later run may take, and of a failure, which none does."""
        return self.folder / task.answer, self.folder / f"{task.answer}.{self.run}"

    def __call__(self, tasks: Sequence[Task]) -> None:
        with _ONE_AT_A_TIME, tempfile.TemporaryDirectory() as copies:
            if not self.marker.exists():
                return
            entries = [self._entry(task, Path(copies, task.answer)) for task in tasks]
            with contextlib.closing(self._model.searchable_analyses(entries)) as results:
                for task, result in zip(tasks, results, strict=True):
                    if not self.marker.exists():
                        return
                    path = self.files(task)[isinstance(result, Failure)]
                    with files.atomic(path) as scratch, scratch.open("wb") as file:
                        file.write(_answer(result, self._digest(task)))

    @functools.cached_property
    def _model(self) -> Model:
        if (model := self.load()).fingerprint != self.fingerprint:
            raise UsageError(
                "Beam's workers have other models, or another release of vtg-tf, than this machine."
            )
        return model

    def _entry(self, task: Task, copy: Path) -> Entry:
        if isinstance(source := task.source, Frames):
            return NamedVideo(task.name, source)
        if task.video_id is not None:
            if source not in self._listed:
                with self._model.readers.entries(source) as entries:
                    self._listed[source] = {x.video_id: x for x in entries if isinstance(x, Stored)}
            if stored := self._listed[source].get(task.video_id):
                return stored._replace(name=task.name)
            return Failure(task.name, f"{task.name}: a worker cannot read it in {source}.")
        if isinstance(source, Path):
            return NamedVideo(task.name, source)
        try:  # FFmpeg needs a real file.
            copy_file(source, copy := copy.with_suffix(source.suffix))
        except OSError as error:
            return Failure(task.name, f"{task.name}: {error.strerror}.")
        return NamedVideo(task.name, copy)

    def _digest(self, task: Task) -> str:
        with contextlib.suppress(OSError):
            if isinstance(file := task.source, Path) and task.video_id is None and file.is_file():
                return (cache.digest if (cache := self._model.cache) else ownership.digest)(file)
        return ""


def _answer(result: _Result, sha256: str) -> bytes:
    parts: dict[str, str | bytes | None] = {"sha256": sha256}
    if isinstance(result, Failure):
        parts["error"] = result.error.encode(errors="surrogatepass")
    else:
        parts["analysis"] = serialised(result[0])
        parts |= zip(_PARTS, storing.packed(result[1]), strict=True)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part or b"")
    return content.getvalue()


def read_answer(file: Path, name: str) -> tuple[_Result, str]:
    """The result of the video `name`, and the digest of its file if it has one."""
    try:
        with zipfile.ZipFile(io.BytesIO(files.read_bytes(file))) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
    except (InputError, zipfile.BadZipFile) as error:
        return Failure(name, f"{name}: a worker's result is damaged ({error})."), ""
    sha256 = parts["sha256"].decode()
    if "error" in parts:
        return Failure(name, parts["error"].decode(errors="surrogatepass")), sha256
    found = storing.unpacked(parts["facts"].decode(), parts["said"], parts["seen"])
    return (named(parsed(parts["analysis"].decode()), name), found), sha256
