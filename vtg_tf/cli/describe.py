"""Usage: vtg describe INPUT... [--model=DIR | --server=URL] [--out=DIR]
                    [--format=text|json|srt|vtt|chapters|html]

Finds each video's events and tells them as a paragraph. An INPUT is a video, a folder of videos,
or a feature file. Subtitles, chapters and pages are for one video, unless --out gives each its own
file.
"""

from absl import flags

from vtg_tf.cli.model_flags import define_model_flags, load_model
from vtg_tf.cli.printing import aside, define_printing_flags, print_results
from vtg_tf.errors import UsageError
from vtg_tf.progress import log
from vtg_tf.render import subtitles
from vtg_tf.serving.results import Paragraph


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    define_printing_flags(flag_values, ["srt", "vtt", "chapters"])


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("Name a video, a folder of videos or a feature file.")
    return print_results(load_model(options).paragraphs(arguments), options, _render)


def _render(result: Paragraph, form: str) -> str:
    if form == "text":
        lines = (f"  [{e.start:.1f} s to {e.end:.1f} s] {e.sentence}\n" for e in result.events)
        return f"{result.video}: {result.paragraph}{aside(result)}\n{''.join(lines)}"
    for warning in subtitles.warnings(result.events, result.duration, form):
        log.warning("warning: %s: %s.", result.video, warning)
    if form == "chapters":
        return subtitles.chapters(result.events, result.duration)
    return (subtitles.srt if form == "srt" else subtitles.vtt)(result.events)
