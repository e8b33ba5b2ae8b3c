"""What an exported model says about itself, and finding it on disk. Neither needs TensorFlow."""

import dataclasses
from pathlib import Path
from typing import Any, Self

from vtg_tf import files
from vtg_tf.errors import InputError

_FILE = Path("assets.extra", "model_card.json")
_FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class ModelCard:
    """The facts that a caller needs, kept beside the SavedModel.

    Attributes:
        task: "title" or "paragraph".
        variant: The config that trained it.
        backbone: Where its features must come from, if that is known.
        rate: The feature rows a second that it expects.
        width: The width of a row.
        dataset: The name and the fingerprint of what it was trained on.
        scores: Its scores, by split.
    """

    task: str
    variant: str
    backbone: str | None
    rate: float
    width: int
    dataset: dict[str, str]
    scores: dict[str, dict[str, Any]]

    @classmethod
    def load(cls, version: Path) -> Self:
        """Reads the card of one version's folder."""
        path = version / _FILE
        if not path.is_file():
            raise InputError(f"{version}: a SavedModel, but not one of ours: it has no {_FILE}.")
        stored = files.check_format(path, files.read_json(path), _FORMAT_VERSION)
        try:
            return cls(**{field.name: stored[field.name] for field in dataclasses.fields(cls)})
        except KeyError as error:
            raise InputError(f"{path}: damaged: it has no {error}.") from error

    def save(self, version: Path) -> None:
        """Writes the card into one version's folder."""
        stored = {"format_version": _FORMAT_VERSION, **dataclasses.asdict(self)}
        files.write_json(version / _FILE, stored)


def versions(folder: Path) -> list[Path]:
    """The numbered folders in `folder`, oldest first."""
    numbered = [path for path in folder.glob("[0-9]*") if path.name.isdecimal()]
    return sorted(numbered, key=lambda path: int(path.name))


def find_version(path: Path) -> Path:
    """The newest SavedModel of a run, or of a folder of versions; or `path` if it is one."""
    for candidate in (path, *versions(path)[-1:], *versions(path / "export")[-1:]):
        if (candidate / "saved_model.pb").is_file():
            return candidate
    if (path / "run.json").is_file():
        raise InputError(
            f"{path}: this run has no export. Either it has not finished (`vtg train "
            f"--model_dir={path}` resumes it), or its variant needs true spans."
        )
    cause = "neither a run nor an exported model" if path.exists() else "there is no such folder"
    raise InputError(f"{path}: {cause}.")
