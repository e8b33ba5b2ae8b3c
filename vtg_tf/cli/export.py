"""Usage: vtg export --model_dir=RUN --out=DIR

Writes the run's SavedModel to DIR/<next version>/, the layout that TF-Serving reads, and prints
that folder.
"""

from absl import flags

from vtg_tf import runtime
from vtg_tf.cli.arguments import refuse_arguments


def define_flags(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "model_dir", None, "A finished run.", required=True, flag_values=flag_values
    )
    flags.DEFINE_string(
        "out", None, "The folder of versions.", required=True, flag_values=flag_values
    )


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    refuse_arguments(arguments)
    runtime.start()
    from vtg_tf.training.workflow import export

    print(export(options.model_dir, options.out))
    return 0
