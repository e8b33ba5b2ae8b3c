"""Builds a run's config from its layers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vtg_tf.errors import UsageError, unknown_name
from vtg_tf.training.config import catalogue
from vtg_tf.training.config.base import Config
from vtg_tf.training.config.overrides import flatten, override, parse_overrides, read_yaml
from vtg_tf.training.paragraphs.config import ParagraphConfig
from vtg_tf.training.runs import own_code
from vtg_tf.training.titles.config import TitleConfig

_TASKS: dict[str, Callable[[], Config]] = {"titles": TitleConfig, "paragraphs": ParagraphConfig}


def default_config(task: object) -> Config:
    """The paper's settings for "titles" or for "paragraphs"."""
    if str(task) not in _TASKS:
        raise unknown_name("task", str(task), _TASKS)
    return _TASKS[str(task)]()


def resolve_config(
    variant: str | None = None,
    *,
    captioner: str | None = None,
    preset: str | None = None,
    default_preset: str = "paper",
    config_file: Path | None = None,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    inherited: Mapping[str, Any] | Callable[[str], Mapping[str, Any]] | None = None,
) -> Config:
    """Layers the captioner's file, the preset's, the variant's, `config_file` and `overrides`.

    Later layers win, and the other arguments win over all. A user's layer may itself name the
    variant, the preset or the captioner. With a `task` and `stages` it may name a new variant.
    The settings `inherited` from a pretrained model lie between the preset's and the variant's.
    Where they depend on the task, as the ready-made models' do, give a function of the task.
    A `captioner` of the form FILE.py:CLASS runs that file. A layer that names one does not.

    >>> config = resolve_config("hl", preset="cpu", overrides=["decoding.beam_size=2"])
    >>> config.decoding.beam_size
    2
    """
    arguments = {"variant": variant, "preset": preset, "captioner.name": captioner, "seed": seed}
    if captioner and own_code.names_a_file(captioner):
        arguments |= own_code.open_file(captioner)
    layers: list[tuple[object, dict[str, Any]]] = [
        *([(config_file, read_yaml(config_file))] if config_file else []),
        *(("--params_override", parse_overrides(text)) for text in overrides),
        ("flags", {key: value for key, value in arguments.items() if value is not None}),
    ]
    asked = {key for _, settings in layers for key, _ in flatten(settings)}

    def named(key: str, default: str = "") -> str:
        merged = dict(pair for _, settings in layers for pair in flatten(settings))
        return str(merged.get(key) or default)

    def put_beneath(path: Path) -> None:
        layers.insert(0, (path, read_yaml(path)))

    if not named("variant"):
        raise UsageError(f"Name a --variant: {', '.join(catalogue.names('variant'))}.")
    if not named("stages") or named("variant") in catalogue.names("variant"):
        put_beneath(catalogue.find("variant", named("variant")))
    config = default_config(named("task", "titles"))
    taken_over = inherited(config.task) if callable(inherited) else inherited
    layers.insert(0, ("--init_from", dict(taken_over or {})))
    config.preset = named("preset", default_preset)
    preset_file = catalogue.find("preset", config.preset, task=config.task)
    # A run's config is whole. A key that it lacks is newer, and its default does what the run did.
    if not (config_file and _is_a_runs_config(Path(config_file))):
        put_beneath(preset_file)
    if isinstance(config, TitleConfig):
        name = named("captioner.name", "sa")  # A user's own takes the transformer's sizes.
        put_beneath(
            catalogue.find("captioner", "transformer" if own_code.names_a_file(name) else name)
        )
    elif captioner is not None:
        raise UsageError(f"--captioner is for title variants, and {named('variant')} is not one.")
    for source, settings in layers:
        override(config, settings, source=source)
    config.defaulted.update(pair for pair in flatten(config.as_dict()) if pair[0] not in asked)
    return config


def _is_a_runs_config(path: Path) -> bool:
    return path.name == "config.yaml" and path.with_name("run.json").is_file()
