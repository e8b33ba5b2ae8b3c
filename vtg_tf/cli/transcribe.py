"""Usage: vtg transcribe INPUT... [--format=text|json|srt|vtt] [--out=DIR]
                      [--language=CODE] [--speech_model=NAME_OR_DIR]

Writes what is said, in the language that it is said in. An INPUT is a video, an audio file, a
folder of them, or - for standard input. Subtitles are for one input, unless --out gives each its
own file.
"""

from collections.abc import Iterator
from pathlib import Path

from absl import flags

from vtg_tf.analysis.media import NamedVideo
from vtg_tf.cli.inputs import STDIN, Inputs, opened_inputs
from vtg_tf.cli.model_flags import define_cache_flag
from vtg_tf.cli.printing import define_printing_flags, one_line, print_results
from vtg_tf.cli.speech_flags import define_recognizer_flags
from vtg_tf.errors import InputError, UsageError
from vtg_tf.io import progress
from vtg_tf.model import Model
from vtg_tf.render import subtitles
from vtg_tf.results import Failure
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video.finder import find_videos


def define_flags(flag_values: flags.FlagValues) -> None:
    define_recognizer_flags(flag_values)
    define_cache_flag(flag_values)
    define_printing_flags(flag_values, ["srt", "vtt"])


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("Name a video, an audio file or a folder of them.")
    model = Model(
        writer="network",  # No writer will read it, so nothing is translated.
        speech_model=options.speech_model,
        language=options.language,
        cache=options.cache,
    )
    with opened_inputs(arguments) as inputs:
        paths = [each if isinstance(each, str) else str(inputs.piped) for each in inputs.videos]
        found = list(find_videos(paths, audio=True).values())
        if len(found) > 1 and options.format in ("srt", "vtt") and options.out is None:
            raise UsageError(
                f"--format={options.format} holds one video. For more, pass --out=DIR."
            )
        return print_results(_transcripts(model, found, inputs), options, _render)


def _transcripts(model: Model, paths: list[Path], inputs: Inputs) -> Iterator[Transcript | Failure]:
    with progress.countdown(len(paths), label="Transcribing") as report:
        for done, path in enumerate(paths):
            video = NamedVideo(STDIN if path == inputs.piped else str(path), path)
            try:
                yield model.transcribe(video, on_progress=lambda share: report(done + share))  # noqa: B023
            except InputError as error:
                yield Failure(video.name, str(error))


def _render(result: Transcript, form: str) -> str:
    if form != "text":
        return (subtitles.srt if form == "srt" else subtitles.vtt)(result)
    lines = (
        f"  [{line.start:.1f} s to {line.end:.1f} s] {one_line(line.text)}\n"
        for line in result.speech
    )
    return f"{result.video}: {result.language or result.warning}\n{''.join(lines)}"
