"""Usage: vtg title INPUT... [--model=DIR | --server=URL] [--format=text|json|html] [--out=DIR]
                 [--highlights=N] [--highlight_seconds=S] [--save_highlight=DIR]

Writes a title for each video, and finds the highlight that it tells of. An INPUT is a video, a
folder of videos, a feature file, or - for standard input. A page is for one video, unless --out
gives each its own file.
"""

from collections.abc import Iterator
from pathlib import Path

from absl import flags

from vtg_tf.cli.inputs import Inputs, opened_inputs
from vtg_tf.cli.model_flags import define_model_flags, define_reading_flags, load_model
from vtg_tf.cli.printing import aside, define_printing_flags, free_name, print_results
from vtg_tf.cli.saving import Saver, define_timeline_flag
from vtg_tf.io import ownership
from vtg_tf.io.progress import log
from vtg_tf.results import Failure, Title
from vtg_tf.video.media.cutting import save_clip, save_reel
from vtg_tf.video.media.thumbnail import thumbnail_jpeg


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    define_reading_flags(flag_values)
    define_timeline_flag(flag_values, "highlights")
    define_printing_flags(flag_values, ["html"])
    flags.DEFINE_integer(
        "candidates", 0, "Give so many different titles to choose from.", flag_values=flag_values
    )
    flags.DEFINE_integer(
        "highlights",
        0,
        "Give up to so many highlights that do not overlap, each with its own title.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "highlight_seconds",
        None,
        "The length of the highlight, or of each one. By default each lasts as long as its event.",
        flag_values=flag_values,
    )
    flags.DEFINE_string(
        "save_highlight",
        None,
        "Save each highlight in this folder, as an MP4 clip and a JPEG thumbnail. With "
        "--highlights, also save one reel that joins them.",
        flag_values=flag_values,
    )


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    saver = Saver(options.save_timeline)
    with opened_inputs(arguments) as inputs:
        results = load_model(options).titles(
            inputs.videos,
            candidates=options.candidates,
            highlights=options.highlights,
            highlight_seconds=options.highlight_seconds,
        )
        results = _saving(results, inputs, options.save_highlight, saver)
        return max(print_results(results, options, _render, file_of=inputs.file), saver.finish())


def _render(result: Title, form: str) -> str:
    start, end = result.highlight
    lines = [f"{result.video}: {result.title} [{start:.1f} s to {end:.1f} s]{aside(result)}"]
    lines += [f"  or: {title}" for title in result.candidates[1:]]
    lines += [f"  [{x.start:.1f} s to {x.end:.1f} s] {x.title}" for x in result.highlights]
    return "".join(f"{line}\n" for line in lines)


def _saving(
    results: Iterator[Title | Failure], inputs: Inputs, folder: str | None, saver: Saver
) -> Iterator[Title | Failure]:
    """Passes `results` on."""
    taken: set[str] = set()
    for result in results:
        yield result
        if isinstance(result, Failure):
            continue
        several = sorted(((x.start, x.end), x.title) for x in result.highlights)
        saver.add_to_timeline(result.video, several or [(result.highlight, result.title)])
        if folder:
            name = free_name(result.video, taken)
            with saver.trying():
                _save(result, inputs.pictures(result.video, "highlight"), Path(folder), name)


def _save(result: Title, video: Path, folder: Path, name: str) -> None:
    several = {
        f"highlight-{rank}": ((each.start, each.end), each.stills)
        for rank, each in enumerate(result.highlights, start=1)
    }
    parts = several or {"highlight": (result.highlight, result.stills)}
    for part, (span, stills) in parts.items():
        clip, thumbnail = (folder / f"{name}.{part}.{ending}" for ending in ("mp4", "jpg"))
        save_clip(video, span, clip)
        with ownership.replacing(thumbnail) as scratch:
            scratch.write_bytes(thumbnail_jpeg(video, span, stills))
        log.info("Saved %s and %s.", clip, thumbnail)
    if several:
        reel = folder / f"{name}.reel.mp4"
        save_reel(sorted((video, span) for span, _ in several.values()), reel)
        log.info("Saved %s.", reel)
