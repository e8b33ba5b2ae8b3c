"""Usage: vtg title INPUT... [--model=DIR | --server=URL] [--format=text|json|html] [--out=DIR]

Writes a title for each video, and finds the highlight that it tells of. An INPUT is a video, a
folder of videos, or a feature file. A page is for one video, unless --out gives each its own file.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from absl import flags

from vtg_tf.cli.model_flags import define_model_flags, load_model
from vtg_tf.cli.printing import aside, define_printing_flags, free_name, print_results
from vtg_tf.errors import InputError, UsageError
from vtg_tf.progress import log
from vtg_tf.serving.results import Failure, Title
from vtg_tf.video.cutting import save_part
from vtg_tf.video.feature_files import is_feature_file


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    define_printing_flags(flag_values, [])
    flags.DEFINE_integer(
        "candidates", 0, "Give so many different titles to choose from.", flag_values=flag_values
    )
    flags.DEFINE_string(
        "save_highlight",
        None,
        "Save each highlight in this folder, as an MP4 clip and a JPEG thumbnail.",
        flag_values=flag_values,
    )


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("Name a video, a folder of videos or a feature file.")
    results = load_model(options).titles(arguments, candidates=options.candidates)
    unsaved: list[str] = []
    if options.save_highlight:
        results = _saving(results, Path(options.save_highlight), unsaved)
    return print_results(results, options, _render) or int(bool(unsaved))


def _render(result: Title, form: str) -> str:
    start, end = result.highlight
    others = "".join(f"  or: {title}\n" for title in result.candidates[1:])
    return f"{result.video}: {result.title} [{start:.1f} s to {end:.1f} s]{aside(result)}\n{others}"


def _saving(
    results: Iterator[Title | Failure], folder: Path, unsaved: list[str]
) -> Iterator[Title | Failure]:
    """Passes `results` on. A highlight that cannot be saved does not cost its title."""
    taken: set[str] = set()
    for result in results:
        yield result
        if isinstance(result, Title):
            try:
                _save(result, folder / f"{free_name(result.video, taken)}.highlight.mp4")
            except InputError as error:
                log.error("error: %s", error)
                unsaved.append(result.video)
            except OSError as error:
                log.error("error: %s: %s.", error.filename, error.strerror)
                unsaved.append(result.video)


def _save(result: Title, clip: Path) -> None:
    video, (start, end) = Path(result.video), result.highlight
    if not video.is_file() or is_feature_file(video):
        raise InputError(f"{video}: features hold no pictures, so there is no highlight to save.")
    # The thumbnail is where the curve peaks; where it is flat, in the middle.
    middles = (np.arange(len(result.curve)) + 0.5) * result.clip_seconds
    off_centre = abs(middles - (start + end) / 2)
    peak = np.where(off_centre <= (end - start) / 2, result.curve, -1) - 1e-6 * off_centre
    thumbnail = clip.with_suffix(".jpg")
    save_part(video, result.highlight, clip=clip, thumbnail=thumbnail, at=middles[peak.argmax()])
    log.info("Saved %s and %s.", clip, thumbnail)
