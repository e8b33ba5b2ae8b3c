"""The flags that run `vtg extract`, `prepare` and `analyze` on Apache Beam, and their paths."""

import importlib.util
import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from vtg_tf.errors import UsageError
from vtg_tf.io import runtime

if TYPE_CHECKING:
    from vtg_tf.data.engine import Engine

_ADDRESS = re.compile(r"[a-zA-Z][-a-zA-Z0-9+.]*://")


def define_beam_flags(flag_values: flags.FlagValues) -> None:
    """Defines --beam and --beam_options."""
    flags.DEFINE_bool(
        "beam",
        False,
        "Run as an Apache Beam pipeline. Paths may then be in buckets, such as gs://bucket/videos.",
        flag_values=flag_values,
    )
    flags.DEFINE_multi_string(
        "beam_options",
        [],
        'Options for Beam, such as "--runner=DataflowRunner --project=mine". It implies --beam, '
        "and may repeat.",
        flag_values=flag_values,
    )


def beam_words(options: flags.FlagValues) -> list[str] | None:
    """Beam's own options, if the flags ask for Beam. Call it before `path`."""
    if not _wants_beam(options):
        return None
    if importlib.util.find_spec("apache_beam") is None:
        raise UsageError("--beam needs Apache Beam: pip install 'vtg-tf[beam]'.")
    try:
        return [word for line in options.beam_options for word in shlex.split(line)]
    except ValueError as error:
        raise UsageError(f"--beam_options={options.beam_options}: {error}.") from error


def beam_engine(options: flags.FlagValues) -> "Engine | None":
    """The engine that the flags ask for, if they ask for Beam. Call it before `path`."""
    if (words := beam_words(options)) is None:
        return None
    runtime.start()
    from vtg_tf.data.beam import BeamEngine

    return BeamEngine(words)


def is_address(name: object) -> bool:
    """Whether a user has named something in a bucket."""
    return isinstance(name, str) and bool(_ADDRESS.match(name))


def path(name: str, options: flags.FlagValues) -> Path:
    """The file or folder that a user has named."""
    if not is_address(name):
        # A shell leaves the tilde of --out=~/x alone. Pathlib would fail on a file called ~x.mp4.
        return Path(os.path.expanduser(name))  # noqa: PTH111
    if not _wants_beam(options):
        raise UsageError(f"{name}: not a local path. For a bucket, pass --beam.")
    from vtg_tf.data.beam import locate

    return locate(name)


def _wants_beam(options: flags.FlagValues) -> bool:
    return bool(options.beam or options.beam_options)
