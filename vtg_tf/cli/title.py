"""Usage: vtg title INPUT... --model=DIR [--format=text|json]

Writes a title for each video, and finds the highlight that it tells of. An INPUT is a video, a
folder of videos, or a feature file.
"""

import json

from absl import flags

from vtg_tf.cli.model_flags import define_model_flags, load_model
from vtg_tf.errors import UsageError
from vtg_tf.progress import log
from vtg_tf.serving.results import Failure


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    flags.DEFINE_enum("format", "text", ["text", "json"], "How to print.", flag_values=flag_values)


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("Name a video, a folder of videos or a feature file.")
    failed = False
    for result in load_model(options).titles(arguments):
        if isinstance(result, Failure):
            failed = True
            log.error("error: %s", result.error)
        if options.format == "json":
            print(json.dumps(result.as_dict()), flush=True)
        elif not isinstance(result, Failure):
            start, end = result.highlight
            print(f"{result.video}: {result.title} [{start:.1f} s to {end:.1f} s]", flush=True)
    return int(failed)
