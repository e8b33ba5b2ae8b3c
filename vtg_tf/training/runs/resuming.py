"""Resuming a run that was begun under other presets.

A setting that the user did not ask for comes from the files that this version ships, and those
change between versions. A run that has begun keeps its own value of such a setting, so its stages
keep their hashes. A setting that the user asks for is left alone, and `Run` refuses it if it
differs.
"""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vtg_tf.errors import InputError
from vtg_tf.export import ready_made
from vtg_tf.io.files import StrPath
from vtg_tf.io.progress import log
from vtg_tf.training.config.base import Config
from vtg_tf.training.config.overrides import flatten, override
from vtg_tf.training.runs.run import Run
from vtg_tf.training.runs.sources import Sources

# These say which run is meant, even where a command leaves them to their defaults.
_IDENTITY = ("task", "variant", "seed")
_INHERITABLE = ("preset", "captioner.name")  # So do these, unless --init_from chose them.


def kept_settings(config: Config, run: Run) -> dict[str, Any]:
    """The values that `run` began with, where `config` has others that nobody asked for."""
    if not run.has_begun():
        return {}
    stored, now = (dict(flatten(one.as_dict())) for one in (run.config(), config))
    identity = _IDENTITY if run.sources(Sources()).init_from else _IDENTITY + _INHERITABLE
    if any(stored.get(key) != now.get(key) for key in identity):
        return {}
    return {
        key: stored[key]
        for key, value in config.defaulted.items()
        if now[key] == value != stored[key] and not key.startswith("runtime.")
    }


def starting_point(name: StrPath, run: Run) -> StrPath:
    """`name`; or if `run` began from a ready-made model, the version that has those weights."""
    began = Path(run.sources(Sources()).init_from or "")
    was_ready_made = began.parent.parent.name == ready_made.BUNDLE.name
    if not was_ready_made or str(name) not in (ready_made.NAME, str(began)):
        return name
    for version, (earlier, _) in ready_made.SAME_WEIGHTS.items():
        if version.parent.name == began.parent.name and began.name in (*earlier, version.name):
            return version if name == ready_made.NAME or not began.is_dir() else began
    if not began.is_dir():
        raise InputError(
            f"{run.path}: it began from {began}, which is no longer there. To resume it, pass "
            "a copy of that version as --init_from. The release that began the run has one."
        )
    return began


def with_settings(config: Config, kept: Mapping[str, Any]) -> Config:
    """A copy of `config` with the `kept` values, which are logged."""
    if not kept:
        return config
    listed = ", ".join(f"{key}={value}" for key, value in kept.items())
    log.info("The run keeps the settings that it began with: %s.", listed)
    config = copy.deepcopy(config)
    override(config, kept, source="the run's config")
    return config
