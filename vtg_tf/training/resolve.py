"""Builds a run's config from its layers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vtg_tf.errors import UsageError
from vtg_tf.training import catalogue
from vtg_tf.training.config import Config
from vtg_tf.training.overrides import flatten, override, parse_overrides, read_yaml


def resolve_config(
    variant: str | None = None,
    *,
    captioner: str | None = None,
    preset: str | None = None,
    default_preset: str = "paper",
    config_file: Path | None = None,
    overrides: Sequence[str] = (),
    seed: int | None = None,
) -> Config:
    """Layers the captioner's file, the preset's, the variant's, `config_file` and `overrides`.

    Later layers win, and the other arguments win over all. A user's layer may itself name the
    variant, the preset or the captioner.

    >>> config = resolve_config("hl", preset="cpu", overrides=["decoding.beam_size=2"])
    >>> config.decoding.beam_size
    2
    """
    arguments = {"variant": variant, "preset": preset, "captioner.name": captioner, "seed": seed}
    own: list[tuple[object, dict[str, Any]]] = [
        *([(config_file, read_yaml(config_file))] if config_file else []),
        *(("--params_override", parse_overrides(text)) for text in overrides),
        ("flags", {key: value for key, value in arguments.items() if value is not None}),
    ]
    named = {"preset": default_preset, "captioner.name": "sa"}
    named.update(pair for _, settings in own for pair in flatten(settings))
    if not named.get("variant"):
        raise UsageError(f"Name a --variant: {', '.join(catalogue.names('variant'))}.")

    shipped = [
        catalogue.find("captioner", str(named["captioner.name"])),
        catalogue.find("preset", str(named["preset"])),
    ]
    if "stages" not in named or named["variant"] in catalogue.names("variant"):
        shipped.append(catalogue.find("variant", str(named["variant"])))
    config = Config(preset=named["preset"])
    for source, settings in [*((path, read_yaml(path)) for path in shipped), *own]:
        override(config, settings, source=source)
    return config
