"""Where a model runs, as the rest of the package sees it. See `local` and `remote`."""

import abc
import functools
import hashlib
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vtg_tf.errors import UsageError, VtgError
from vtg_tf.export import signatures
from vtg_tf.export.card import TASKS, ModelCard, backbone_name
from vtg_tf.export.signatures import Outputs, Tensors
from vtg_tf.inference.frames import ExportedNetwork
from vtg_tf.video.backbones import catalog
from vtg_tf.video.backbones.network import Network

if TYPE_CHECKING:
    from vtg_tf.video.backbones.sentences import SentenceEncoder

_COMMANDS = {"title": "title", "paragraph": "describe"}


class Predictor(abc.ABC):
    """One version of one export.

    Attributes:
        card: What it is.
        version: Its number.
    """

    card: ModelCard
    version: int

    @property
    @abc.abstractmethod
    def signature_names(self) -> Collection[str]:
        """The names of its signatures. Early exports have only `serving_default`."""

    @property
    def fingerprint(self) -> str:
        """Tells it from other models. A server's version is taken never to change."""
        return hashlib.sha256(f"{self} {self.version} {self.card.as_json()}".encode()).hexdigest()

    @functools.cached_property
    def concept_list(self) -> bytes:
        """Its concepts as JSON, if it has that signature."""
        return self.run(signatures.CONCEPT_LIST, signatures.CARD_INPUTS)["concepts"][0]

    @abc.abstractmethod
    def run(self, signature: str, inputs: Tensors) -> Tensors:
        """Runs a batch."""

    def warm_up(self) -> None:  # noqa: B027
        """Does ahead of time what would make the first `predict` slow. A server needs none."""

    def predict(self, rows: np.ndarray, signature: str = signatures.DEFAULT) -> Outputs:
        """The outputs for one video's `[rows, width]`."""
        return signatures.one_video(self.run(signature, signatures.feature_inputs(signature, rows)))


class Source(abc.ABC):
    """The exports that are to be had in one place.

    Args:
        backbone_weights: For a backbone that is not among them, and so is loaded here.
    """

    def __init__(self, backbone_weights: Sequence[str] = ()) -> None:
        self._weights = backbone_weights
        self._networks: dict[tuple[str, int], Network] = {}

    @abc.abstractmethod
    def find(self, name: str) -> Predictor | None:
        """The model whose card has this `served_name`, if there is one."""

    def by_task(self) -> dict[str, Predictor]:
        """The titler and the describer, as far as they are there."""
        return {task: found for task in TASKS if (found := self.find(task))}

    def predictors(self, task: str | None = None) -> list[Predictor]:
        """The model for `task`; with no task, the titler and the describer. Never an empty list."""
        if task and (model := self.find(task)):
            return [model]
        if not (models := list(self.by_task().values())):
            raise self._has_none()
        if task:
            other = models[0].card.task
            raise UsageError(
                f"{models[0]}: this model writes {other}s, not {task}s. Use `{_COMMANDS[other]}`."
            )
        return models

    def _has_none(self) -> VtgError:
        return UsageError(f"{self}: a backbone writes nothing. Name a run or its export.")

    def embed(self, sentence: str) -> np.ndarray:
        """float32 `[width]`, by SigLIP's text tower, which always runs here."""
        return self._text_tower.once(sentence)

    @functools.cached_property
    def _text_tower(self) -> "SentenceEncoder":
        from vtg_tf.video.backbones.sentences import SentenceEncoder

        return SentenceEncoder(self._weights)

    def network(self, backbone: str, version: int = catalog.VERSION) -> Network:
        """The backbone: its export if that is here too, or else one loaded from its weights."""
        version = catalog.version_needed(backbone, version)
        if exported := self.find(backbone_name(backbone, version)):
            export = exported.fingerprint
            return ExportedNetwork(backbone, exported.run, version=version, export=export)
        if (backbone, version) not in self._networks:
            self._networks[backbone, version] = Network(backbone, self._weights, version=version)
        return self._networks[backbone, version]
