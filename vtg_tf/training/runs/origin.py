"""The trained model that a run starts from: another run, an export, or a ready-made one."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from vtg_tf import files
from vtg_tf.errors import InputError, UsageError
from vtg_tf.export import card, ready_made
from vtg_tf.files import StrPath
from vtg_tf.text.vocabulary import Vocabulary
from vtg_tf.training.config.base import Config
from vtg_tf.training.config.overrides import flatten, override
from vtg_tf.training.config.resolve import default_config
from vtg_tf.training.runs.run import DataRecord, Run

ORIGIN_FILE = "training.json"
"""In an export's assets.extra: all that is needed to build its networks again."""

_FORMAT_VERSION = 1
_INHERITED = (
    *("preset", "captioner.", "detector.", "localizer.", "selector.", "decoding.", "wording."),
    *("highlight.clip_seconds", "highlight.window_seconds", "subject.", "grounding."),
    *("concepts.sharpness", "concepts.prior_weight", "concepts.commonness_weight"),
)
_GENTLER = 0.2  # The share of its learning rates at which a model is trained further.


@dataclasses.dataclass(frozen=True)
class Origin:
    """What a trained model is, apart from its weights, which are in `path`: a run or a version."""

    path: Path
    config: Config
    data: DataRecord
    vocabulary: Vocabulary
    outcome: Mapping[str, Any]

    @classmethod
    def of(cls, run: Run) -> Self:
        """That of a finished run."""
        outcome = run.outcome()
        return cls(run.path, run.config(), run.data(), run.vocabulary(), outcome)

    @classmethod
    def find(cls, name: StrPath, task: str) -> Self:
        """Opens what --init_from names, which must be a model for `task`."""
        is_ready_made = name == ready_made.NAME and not Path(name).exists()
        path = ready_made.BUNDLE if is_ready_made else Path(name)
        member = path / task.removesuffix("s")
        if Run(path).has_begun():
            origin = cls.of(Run(path))
        elif is_ready_made and not card.versions(member):
            raise UsageError(f"There is no ready-made model for {task}.")
        else:
            origin = cls._read(card.find_version(member if card.versions(member) else path))
        if origin.config.task != task:
            raise UsageError(f"{name}: this model writes {origin.config.task}, not {task}.")
        return origin

    def as_json(self) -> dict[str, Any]:
        """What `ORIGIN_FILE` holds."""
        return {
            "format_version": _FORMAT_VERSION,
            "config": self.config.as_dict(),
            "data": dataclasses.asdict(self.data) | {"path": None},
            "vocabulary": self.vocabulary.counts,
            "outcome": self.outcome,
        }

    def settings(self) -> dict[str, Any]:
        """What a run that starts from this model takes over, unless it is told otherwise."""
        settings = {
            key: value * _GENTLER if key.endswith(".learning_rate") else value
            for key, value in flatten(self.config.as_dict())
            if key.startswith(_INHERITED)
        }
        return settings | {"captioner.min_word_count": 1}

    @classmethod
    def _read(cls, version: Path) -> Self:
        if not (path := version / "assets.extra" / ORIGIN_FILE).is_file():
            raise InputError(f"{version}: this export is too old to train from. Name its run.")
        stored = files.check_format(path, files.read_json(path), _FORMAT_VERSION)
        try:
            config = default_config(stored["config"]["task"])
            override(config, stored["config"], source=path)
            words, data = (
                Vocabulary(stored["vocabulary"]),
                DataRecord.from_json(stored["data"], path),
            )
            return cls(version, config, data, words, stored["outcome"])
        except (KeyError, TypeError) as error:
            raise InputError(f"{path}: damaged: {error}.") from error
