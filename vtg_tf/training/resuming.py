"""Resuming a run that was begun under other presets.

A setting that the user did not ask for comes from the files that this version ships, and those
change between versions. A run that has begun keeps its own value of such a setting, so its stages
keep their hashes. A setting that the user asks for is left alone, and `Run` refuses it if it
differs.
"""

import copy
from collections.abc import Mapping
from typing import Any

from vtg_tf.progress import log
from vtg_tf.training.config import Config
from vtg_tf.training.overrides import flatten, override
from vtg_tf.training.run import Run

# These say which run is meant, even where a command leaves them to their defaults.
_IDENTITY = ("task", "variant", "preset", "captioner.name", "seed")


def kept_settings(config: Config, run: Run) -> dict[str, Any]:
    """The values that `run` began with, where `config` has others that nobody asked for."""
    if not run.has_begun():
        return {}
    stored, now = (dict(flatten(one.as_dict())) for one in (run.config(), config))
    if any(stored.get(key) != now.get(key) for key in _IDENTITY):
        return {}
    return {
        key: stored[key]
        for key, value in config.unasked.items()
        if now[key] == value != stored[key] and not key.startswith("runtime.")
    }


def with_settings(config: Config, kept: Mapping[str, Any]) -> Config:
    """A copy of `config` with the `kept` values, which are logged."""
    if not kept:
        return config
    listed = ", ".join(f"{key}={value}" for key, value in kept.items())
    log.info("The run keeps the settings that it began with: %s.", listed)
    config = copy.deepcopy(config)
    override(config, kept, source="the run's config")
    return config
