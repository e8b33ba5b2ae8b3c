"""Usage: vtg title INPUT... (--model=DIR | --server=URL) [--format=text|json|html] [--out=DIR]

Writes a title for each video, and finds the highlight that it tells of. An INPUT is a video, a
folder of videos, or a feature file. A page is for one video, unless --out gives each its own file.
"""

from absl import flags

from vtg_tf.cli.model_flags import define_model_flags, load_model
from vtg_tf.cli.printing import define_printing_flags, print_results
from vtg_tf.errors import UsageError
from vtg_tf.serving.results import Title


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    define_printing_flags(flag_values, [])


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("Name a video, a folder of videos or a feature file.")
    return print_results(load_model(options).titles(arguments), options, _render)


def _render(result: Title, form: str) -> str:
    start, end = result.highlight
    return f"{result.video}: {result.title} [{start:.1f} s to {end:.1f} s]\n"
