"""Changing a config from YAML or from `K=V,...`, with every key and value checked.

Model Garden stores the values. The rest is ours: its reader checks no type, range or repeated key,
opens a mistyped flag as a file, and loads TensorFlow, which `vtg compare` does without.
"""

import collections
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vtg_tf.errors import InputError, UsageError, unknown_name
from vtg_tf.io import charsets, files
from vtg_tf.training.config import yaml_text

if TYPE_CHECKING:
    from official.modeling import hyperparams

_CHOICES = {
    "augmentation.observation": ("dummy", "zero", "marker", "embedding", "concepts"),
    "augmentation.source": ("none", "corpus", "descriptions", "paired_descriptions"),
    "decoding.method": ("greedy", "sample", "beam"),
    "highlight.pick_by": ("loss", "embedding", "both", "auto"),
    "scst.baseline": ("greedy", "mean"),
    "selector.optimizer": ("momentum", "adam"),
    "selector.sequences": ("s1", "s2", "s3"),
    "wording.headline": ("none", "caption", "subject"),
    "runtime.distribution": ("auto", "one_device", "mirrored", "multi_worker"),
    "runtime.precision": ("auto", "float32", "bfloat16"),
}
_MAY_BE_ZERO = (
    "seed",
    "dropout",
    "length_penalty",
    "max_rounds",
    "min_ngram_count",
    "block_ngrams",
    "block_stutter",
    "_weight",
    "sigma_seconds",
    "part_seconds",
    "augmentation.noise",
    "frame_share",
    "augmentation.threshold",
    "max_ratio",
    "low_confidence",
    "insist_above",
    "prefer_above",
    "_below",
    "start_share",
    "sure_of_person",
)
_BELOW_ONE = ("dropout", "threshold", "frame_share", "start_share")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a word"}
_COMMA_BEFORE_KEY = re.compile(r",(?=\s*[\w.]+\s*=)")


def read_yaml(path: Path) -> dict[str, Any]:
    """Reads a file of settings."""
    try:
        settings = yaml_text.loads(charsets.decode(path, files.read_bytes(path)))
    except ValueError as error:
        raise InputError(f"{path}: not valid YAML: {error}.") from error
    if not isinstance(settings, dict | None):
        raise InputError(f"{path}: expected lines of `key: value`, not {settings!r:.40}.")
    for key, count in collections.Counter(key for key, _ in flatten(settings or {})).items():
        if count > 1:  # Once with dots, and once nested.
            raise InputError(f"{path}: the key {key!r} is set twice. Keep one.")
    return settings or {}


def parse_overrides(text: str) -> dict[str, Any]:
    """Reads `a.b=1,c=[x,y]`, or a YAML mapping such as `{a: {b: 1}}`."""
    try:
        if text.lstrip().startswith("{"):
            return yaml_text.loads(text)
        pairs = [pair.split("=", 1) for pair in _COMMA_BEFORE_KEY.split(text.rstrip(", ")) if pair]
        if any(len(pair) == 1 for pair in pairs):
            raise ValueError("no equals sign")
        return {key.strip(): yaml_text.loads(value) for key, value in pairs}
    except ValueError as error:
        message = f"--params_override takes KEY=VALUE,..., not {text!r:.200} ({error})."
        raise UsageError(message) from error


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each leaf of nested `settings` under its dotted key."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def override(config: "hyperparams.Config", settings: Mapping[str, Any], *, source: object) -> None:
    """Applies `settings`, nested or dotted, to `config`. Errors name their `source`."""
    current = dict(flatten(config.as_dict()))
    for key, value in flatten(settings):
        try:
            if key not in current:
                raise unknown_name("config key", key, current, list_choices=False)
            nested = _checked(key, value, type(current[key]))
        except UsageError as error:
            raise UsageError(f"{source}: {error}") from None
        for part in reversed(key.split(".")):
            nested = {part: nested}
        config.override(nested)


def _checked(key: str, value: Any, kind: type) -> Any:
    if kind is tuple:
        if not isinstance(value, list | tuple) or not all(isinstance(x, str) for x in value):
            raise UsageError(f"{key} must be a list of names, not {value!r}.")
        return tuple(value)
    # YAML reads 1e-4 as a string.
    if kind is float and (_is_exactly(value, int) or isinstance(value, str)):
        try:
            value = float(value)
        except (OverflowError, ValueError):
            raise UsageError(f"{key} must be a number, not {value!r}.") from None
    if not _is_exactly(value, kind):
        raise UsageError(f"{key} must be {_KINDS[kind]}, not {value!r}.")
    if key in _CHOICES and value not in _CHOICES[key]:
        raise unknown_name(key, value, _CHOICES[key])
    if kind in (int, float):
        _check_range(key, value)
    return value


def _is_exactly(value: Any, kind: type) -> bool:
    """Unlike `isinstance`, this does not take true for a number."""
    return type(value) is kind


def _check_range(key: str, value: float) -> None:
    may_be_zero = key.endswith(_MAY_BE_ZERO)
    limit = 1 if key.endswith(_BELOW_ONE) else 2**31 if key == "seed" else math.inf
    if not 0 <= value < limit or (value == 0 and not may_be_zero):
        lower = "0 or more" if may_be_zero else "more than 0"
        upper = "" if limit == math.inf else f", and less than {limit}"
        raise UsageError(f"{key} must be {lower}{upper}, not {value!r}.")
