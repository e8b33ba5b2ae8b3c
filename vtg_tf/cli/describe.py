"""Usage: vtg describe INPUT... [--model=DIR | --server=URL] [--out=DIR]
                    [--format=text|json|srt|vtt|chapters|html]

Finds each video's events and tells them as a paragraph. An INPUT is a video, a folder of videos,
a feature file, or - for standard input. Subtitles, chapters and pages are for one video, unless
--out gives each its own file. Chapters follow the topics of a video that is mostly talk. The
subtitles describe what is seen: for those of what is said, use `vtg transcribe`.
"""

from collections.abc import Iterator

from absl import flags

from vtg_tf.cli.inputs import opened_inputs
from vtg_tf.cli.model_flags import define_model_flags, define_reading_flags, load_model
from vtg_tf.cli.printing import aside, define_printing_flags, print_results
from vtg_tf.cli.saving import Saver, define_timeline_flag
from vtg_tf.io.progress import log
from vtg_tf.render import subtitles
from vtg_tf.results import Failure, Paragraph, opening


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    define_reading_flags(flag_values)
    define_printing_flags(flag_values, ["srt", "vtt", "chapters", "html"])
    define_timeline_flag(flag_values, "chapters")


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    saver = Saver(options.save_timeline)
    has_chapters = options.format in ("json", "chapters", "html") or bool(options.save_timeline)
    with opened_inputs(arguments) as inputs:
        model = load_model(options)
        if not (has_chapters or model.writers.of(model.source.predictors("paragraph")[0].card)):
            model = load_model(options, speech=False)  # Nothing would use the speech.
        results = _saving(model.paragraphs(inputs.videos), saver)
        return max(print_results(results, options, _render, file_of=inputs.file), saver.finish())


def _saving(results: Iterator[Paragraph | Failure], saver: Saver) -> Iterator[Paragraph | Failure]:
    """Passes `results` on."""
    for result in results:
        yield result
        if isinstance(result, Paragraph):
            ends = [*(chapter.start for chapter in result.chapters[1:]), result.duration]
            parts = zip(result.chapters, ends, strict=False)
            saver.add_to_timeline(result.video, (((x.start, end), x.name) for x, end in parts))


def _render(result: Paragraph, form: str) -> str:
    if form == "text":
        lines = (f"  [{e.start:.1f} s to {e.end:.1f} s] {e.sentence}\n" for e in result.events)
        is_own = result.description != opening(result.events)
        text = result.description if is_own else result.paragraph
        return f"{result.video}: {text}{aside(result)}\n{''.join(lines)}"
    if form == "chapters":
        warnings = subtitles.chapter_warnings(result.chapters, result.duration)
        text = subtitles.chapter_list(result.chapters)
    else:
        warnings = subtitles.warnings(result.events, result.duration, form)
        text = (subtitles.srt if form == "srt" else subtitles.vtt)(result.events)
    for warning in warnings:
        log.warning("warning: %s: %s.", result.video, warning)
    return text
