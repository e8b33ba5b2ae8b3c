"""Usage: vtg describe INPUT... --model=DIR [--format=text|json|srt|vtt|chapters] [--out=DIR]

Finds each video's events and tells them as a paragraph. An INPUT is a video, a folder of videos,
or a feature file. Subtitles and chapters are for one video, unless --out gives each its own file.
"""

import itertools
import json
from pathlib import Path

from absl import flags

from vtg_tf import files
from vtg_tf.cli.model_flags import define_model_flags, load_model
from vtg_tf.errors import UsageError
from vtg_tf.progress import log
from vtg_tf.render import subtitles
from vtg_tf.serving.results import Failure, Paragraph

_ENDINGS = {
    "text": ".txt",
    "json": ".json",
    "srt": ".srt",
    "vtt": ".vtt",
    "chapters": ".chapters.txt",
}
_TIMED = {"srt": subtitles.srt, "vtt": subtitles.vtt, "chapters": subtitles.chapters}


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    flags.DEFINE_enum("format", "text", list(_ENDINGS), "What to write.", flag_values=flag_values)
    flags.DEFINE_string(
        "out", None, "Write one file for each video into this folder.", flag_values=flag_values
    )


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("Name a video, a folder of videos or a feature file.")
    results = load_model(options).paragraphs(arguments)
    if options.format in _TIMED and options.out is None:
        first = list(itertools.islice(results, 2))
        if len(first) > 1:
            raise UsageError(
                f"--format={options.format} holds one video. For more, pass --out=DIR."
            )
        results = iter(first)

    failed, taken = False, set[str]()
    for result in results:
        if isinstance(result, Failure):
            failed = True
            log.error("error: %s", result.error)
            if options.format == "json" and options.out is None:
                print(json.dumps(result.as_dict()), flush=True)
        elif options.out is None:
            print(_render(result, options.format), end="", flush=True)
        else:
            path = Path(options.out, _free_name(result.video, taken) + _ENDINGS[options.format])
            files.write_text(path, _render(result, options.format))
            print(path)
    return int(failed)


def _render(result: Paragraph, form: str) -> str:
    if form == "json":
        return json.dumps(result.as_dict()) + "\n"
    if form == "text":
        lines = (f"  [{e.start:.1f} s to {e.end:.1f} s] {e.sentence}\n" for e in result.events)
        return f"{result.video}: {result.paragraph}\n{''.join(lines)}"
    if form == "chapters" and not subtitles.youtube_accepts(result.events, result.duration):
        log.warning(
            "warning: %s: YouTube shows chapters only if there are three, of 10 s each.",
            result.video,
        )
    return _TIMED[form](result.events)


def _free_name(video: str, taken: set[str]) -> str:
    """The video's stem, numbered if another video of this call has it."""
    stem = Path(video).stem if Path(video).is_file() else Path(video).name
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
