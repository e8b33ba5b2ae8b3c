"""Analysing a sheet's videos on Apache Beam's workers. It needs the `beam` extra.

Only this process writes the catalogue. Workers leave a file for each video in a folder that both
reach, and those are stored in the inputs' order. The next run takes what a stopped one leaves.

Example:
    options = ["--direct_num_workers=4", "--direct_running_mode=multi_processing"]
    update_sheet(vtg_tf.load(), "footage", "footage.xlsx", workers=Workers(vtg_tf.load, options))
"""

import concurrent.futures
import contextlib
import hashlib
import json
import threading
import uuid
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path

from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import GoogleCloudOptions

from vtg_tf.analysis.media import NamedVideo
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.stored import Stored
from vtg_tf.data.beam.paths import locate
from vtg_tf.data.beam.pipeline import parse_options, run_step
from vtg_tf.errors import VtgError
from vtg_tf.io import files
from vtg_tf.library import _worker
from vtg_tf.library._folder import beside
from vtg_tf.library._items import Item
from vtg_tf.model import Model
from vtg_tf.results import Analysis, Failure

_POLL_SECONDS = 0.2
_LARGEST_BATCH, _FEWEST_BATCHES = 8, 64


class Workers:
    """Those of a Beam runner.

    Args:
        load: Gives each worker its model, once. It is pickled, so it must hold no key.
        options: For Beam. With `--temp_location`, results come back through that folder or bucket,
            and otherwise through the sheet's folder.
    """

    def __init__(self, load: Callable[[], Model], options: Sequence[str] = ()) -> None:
        self._load, self._options = load, parse_options(options)
        FileSystems.set_options(self._options)

    def analyses(
        self,
        model: Model,
        todo: Mapping[Item, str],
        sheet: Path,
        on_progress: Callable[[float], object],
    ) -> Generator[tuple[Analysis, Searchable] | Failure, None, None]:
        """A result for each of `todo`, which gives its fingerprint. Run it to its end."""
        folder = self._folder(sheet)
        tasks = {x: _task(x, todo[x]) for x in todo if not isinstance(x.entry, Failure)}
        left = _tidy(folder, keep={task.answer for task in tasks.values()})
        new = [task for task in tasks.values() if task.answer not in left]
        step = _worker.Analyse(self._load, model.fingerprint, folder, uuid.uuid4().hex)
        pipeline = self._start(step, new)
        try:
            for done, item in enumerate(todo, 1):
                if isinstance(item.entry, Failure):
                    yield item.entry
                    continue
                file = _awaited(step.files(tasks[item]), pipeline)
                result, sha256 = _worker.read_answer(file, item.name)
                if sha256:  # So no video need be read here.
                    item.sha256 = sha256
                on_progress(done)
                yield result
                file.unlink()  # It has been stored.
            pipeline.result()
        finally:
            step.marker.unlink(missing_ok=True)
        _tidy(folder, keep=set())
        with contextlib.suppress(OSError):
            if isinstance(folder, Path):
                folder.rmdir()

    def _folder(self, sheet: Path) -> Path:
        if shared := self._options.view_as(GoogleCloudOptions).temp_location:
            return locate(shared).resolve() / f"vtg-{_digest(str(sheet))[:16]}"
        return beside(sheet, "results")

    def _start(self, step: _worker.Analyse, tasks: list[_worker.Task]) -> concurrent.futures.Future:
        """On a thread, since local runners return only when they are done."""
        size = max(1, min(_LARGEST_BATCH, len(tasks) // _FEWEST_BATCHES))
        batches = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        outcome = concurrent.futures.Future[None]()

        def run() -> None:
            try:
                if batches:
                    run_step(step, batches, options=self._options, near=step.folder)
                outcome.set_result(None)
            except BaseException as error:
                outcome.set_exception(error)

        files.write_text(step.marker, "")
        threading.Thread(target=run, daemon=True).start()
        return outcome


def _task(item: Item, fingerprint: str) -> _worker.Task:
    answer = _digest([_worker.FORMAT_VERSION, item.path, item.stamp or item.sha256, fingerprint])
    if isinstance(entry := item.entry, Stored):
        return _worker.Task(answer, item.name, entry.path.absolute(), entry.video_id)
    assert isinstance(entry, NamedVideo)
    return _worker.Task(answer, item.name, item.file.absolute() if item.file else entry.video)


def _awaited(choices: Sequence[Path], pipeline: concurrent.futures.Future) -> Path:
    while True:
        is_over = pipeline.done()
        if file := next((each for each in choices if each.exists()), None):
            return file
        if is_over:
            pipeline.result()
            raise VtgError(
                f"Beam's workers left no result in {choices[0].parent}. Name a folder or a bucket "
                "that they share with this machine: --beam_options=--temp_location=FOLDER."
            )
        concurrent.futures.wait([pipeline], _POLL_SECONDS)


def _tidy(folder: Path, *, keep: set[str]) -> set[str]:
    """Deletes the files of `folder` but those to `keep`, and returns the names of what stays."""
    found = list(folder.iterdir()) if folder.is_dir() else []
    for each in found:
        if each.is_dir():  # A killed pipeline's.
            _tidy(each, keep=set())
            if isinstance(each, Path):
                each.rmdir()
        elif each.name not in keep:
            each.unlink(missing_ok=True)
    return keep & {each.name for each in found}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
