"""Usage: vtg find "TEXT" INPUT... [--top=N] [--format=text|json] [--save_clips=DIR]

Lists the moments that match a text, best first. An INPUT is a sheet of `vtg analyze`, a video, a
folder of videos, a feature file, or - for standard input. Say what is seen, "a dog catches a
frisbee", or what is said, "why the budget was cut". A sheet or an analysed folder is searched
through its index. Any other video is read in full the first time.
"""

import itertools
import os
from pathlib import Path

from absl import flags

from vtg_tf.cli.inputs import Inputs, opened_inputs
from vtg_tf.cli.model_flags import define_model_flags, define_reading_flags, load_model
from vtg_tf.cli.printing import one_line, stem
from vtg_tf.cli.saving import Saver, define_timeline_flag
from vtg_tf.errors import UsageError
from vtg_tf.io import files
from vtg_tf.io.progress import log
from vtg_tf.results import Moment
from vtg_tf.video.media.cutting import save_clip, save_reel


def define_flags(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_integer(
        "top", 10, "List so many moments at most.", lower_bound=1, flag_values=flag_values
    )
    flags.DEFINE_enum("format", "text", ["text", "json"], "What to write.", flag_values=flag_values)
    flags.DEFINE_string(
        "save_clips",
        None,
        "Save each moment in this folder, as an MP4 clip.",
        flag_values=flag_values,
    )
    flags.DEFINE_string(
        "save_reel",
        None,
        "Save the moments as this one MP4 file, best first.",
        flag_values=flag_values,
    )
    define_timeline_flag(flag_values, "moments")
    define_model_flags(flag_values)
    define_reading_flags(flag_values)


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if len(arguments) < 2:
        raise UsageError('Say what to find, and where: vtg find "a dog catches a frisbee" FOLDER')
    text, *places = arguments
    if not any(place == "-" or os.path.lexists(place) for place in places[:1]):
        _refuse_mix_up(text, places)
    saver = Saver(options.save_timeline)
    with opened_inputs(places) as inputs:
        matches = load_model(options).find(text, inputs.videos, top=options.top)
        for failure in matches.failures:
            log.error("error: %s", failure.error)
        if matches.warning:
            log.warning("warning: %s.", matches.warning)
        for moment in matches.moments:
            line = files.json_text(moment.as_dict()) if options.format == "json" else _line(moment)
            print(line, flush=True)
            saver.add_to_timeline(moment.video, [((moment.start, moment.end), moment.text or text)])
        _save(matches.moments, inputs, options, saver)
    return max(saver.finish(), int(bool(matches.failures)))


def _refuse_mix_up(text: str, places: list[str]) -> None:
    """The first of `places` is missing. It may be a word of the text, or the whole text."""
    if os.path.lexists(text) and " " in places[0] and not Path(places[0]).suffix:
        raise UsageError(f'The text comes first: vtg find "{places[0]}" {text}')
    words = list(itertools.takewhile(lambda x: x.isalpha() and not os.path.lexists(x), places))
    if 0 < len(words) < len(places) and text.isalpha():
        raise UsageError(
            f'There is no file {words[0]!r}. Put the text in quotes: "{" ".join([text, *words])}"'
        )


def _line(moment: Moment) -> str:
    found = f"{moment.video}: [{moment.start:.1f} s to {moment.end:.1f} s] {moment.score:.3f}"
    return f"{found} said: {one_line(moment.text)}" if moment.text else found


def _save(
    moments: tuple[Moment, ...], inputs: Inputs, options: flags.FlagValues, saver: Saver
) -> None:
    if not options.save_clips and not options.save_reel:
        return
    parts = []
    for rank, moment in enumerate(moments, start=1):
        with saver.trying():
            video, span = inputs.pictures(moment.video, "clip"), (moment.start, moment.end)
            parts.append((video, span))
            if options.save_clips:
                name = f"{rank:0{len(str(options.top))}}-{stem(moment.video)}-{moment.start:.0f}s"
                save_clip(video, span, clip := Path(options.save_clips, f"{name}.mp4"))
                log.info("Saved %s.", clip)
    if options.save_reel and parts:
        with saver.trying():
            save_reel(parts, Path(options.save_reel))
            log.info("Saved %s.", options.save_reel)
