"""Command lines: checking the one that came in, and spelling the ones that we suggest."""

import os
import shlex
from collections.abc import Sequence

from vtg_tf.errors import UsageError


def refuse_arguments(arguments: Sequence[str]) -> None:
    """For a command that takes only flags."""
    if arguments:
        raise UsageError(f"Unexpected argument {arguments[0]!r}. Flags look like --name=value.")


def command_line(tool: str, *words: object) -> str:
    """A line to paste into a shell, in the form that this program was started in."""
    if os.environ.get("VTG_LAUNCHER") == "bazel":
        program = ["bazel", "run", f"//tools:{tool}", "--"]
    else:
        program = [tool] if tool == "tensorboard" else ["vtg", tool]
    return shlex.join([*program, *map(str, words)])
