"""Running one step on many batches with any of Beam's runners, and collecting the answers."""

import contextlib
import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.runners.runner import PipelineState, create_runner
from apache_beam.utils.shared import Shared

from vtg_tf.errors import InputError, UsageError, VtgError
from vtg_tf.io import files

# The runner inside Beam's Python package. "DirectRunner" would first download another program.
_DEFAULT_RUNNER = "FnApiRunner"


def parse_options(arguments: Sequence[str]) -> PipelineOptions:
    """Beam's options, from words such as `--runner=DataflowRunner`."""
    try:
        options = PipelineOptions(list(arguments))
        standard = options.view_as(StandardOptions)
        standard.runner = standard.runner or _DEFAULT_RUNNER
        create_runner(standard.runner)
        options.get_all_options()
    except SystemExit as error:  # Beam's parser has printed the cause.
        raise UsageError(f"Beam cannot use the options {list(arguments)}.") from error
    except (AttributeError, ImportError, ValueError) as error:
        raise UsageError(f"Beam cannot use the options {list(arguments)}: {error}") from error
    return options


def run_step(
    step: Callable[[Any], Any], batches: Sequence[Any], *, options: PipelineOptions, near: Path
) -> list[Any]:
    """The answer of `step` for each batch. They come back through files in the folder `near`."""
    with scratch_folder(near) as answers:
        pipeline = beam.Pipeline(options=options)
        spread = pipeline | "Batches" >> beam.Create(list(enumerate(batches)))
        _ = spread | type(step).__name__ >> beam.ParDo(_Answer(step, answers))
        if (state := pipeline.run().wait_until_finish()) != PipelineState.DONE:
            raise VtgError(f"The Beam pipeline ended in the state {state}. See the runner's log.")
        stored = [files.read_json(answers / f"{number}.json") for number in range(len(batches))]
    for answer in stored:
        if "error" in answer:
            raise (UsageError if answer["usage"] else InputError)(answer["error"])
    return [answer["value"] for answer in stored]


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A flat folder in `parent`, where every worker can reach it."""
    folder = parent / f".{uuid.uuid4().hex}.partial"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        for file in list(folder.iterdir()):
            file.unlink()
        if isinstance(folder, Path):
            folder.rmdir()


class _Answer(beam.DoFn):
    def __init__(self, step: Callable[[Any], Any], answers: Path) -> None:
        self._step, self._answers = step, answers
        self._shared = Shared()

    def setup(self) -> None:
        """The threads of a worker share one step, and so one copy of a backbone."""
        self._step = self._shared.acquire(lambda: self._step)

    def process(self, numbered: tuple[int, Any]) -> None:
        number, batch = numbered
        try:
            answer = {"value": self._step(batch)}
        except VtgError as error:  # Trying again would not help, so the runner is not told.
            answer = {"error": str(error), "usage": isinstance(error, UsageError)}
        files.write_text(self._answers / f"{number}.json", json.dumps(answer))
