"""Loading backbones when they are first needed, and running them side by side."""

import functools
import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vtg_tf.errors import InputError
from vtg_tf.io import ownership, runtime
from vtg_tf.video.backbones import siglip_onnx
from vtg_tf.video.backbones import weights as weight_files
from vtg_tf.video.backbones.catalog import (
    DEFAULT_BACKBONE,
    VERSION,
    Backbone,
    View,
    canonical_name,
    look_up,
)

# Pictures in a batch. On a CPU, larger ones only fall out of the cache.
_CPU_PICTURES, _GPU_PICTURES = 8, 128


class Network:
    """One backbone, or several whose rows are concatenated.

    Attributes:
        name: The canonical name.
        version: That of the preprocessing.
        is_quantized: Whether its products are in 8 bits.
    """

    is_quantized = False

    def __init__(self, name: str, weights: Sequence[str] = (), *, version: int = VERSION) -> None:
        self._listed, self._weights = look_up(name, version=version), weights
        self._named = weight_files.assign_paths(self._listed, weights)
        self.name = canonical_name(name)
        self.version = version

    @functools.cached_property
    def views(self) -> list[View]:
        """What each backbone takes. Asking reads their configs."""
        return [backbone.view for backbone in self._backbones]

    @functools.cached_property
    def _backbones(self) -> list[Backbone]:
        return [weight_files.configure(each, self._named.get(each.name)) for each in self._listed]

    def __call__(self, pictures: Sequence[np.ndarray]) -> np.ndarray:
        """Maps uint8 `[batch, frames, size, size, 3]`, one for each view, to `[batch, width]`."""
        return self._finite(np.asarray(self._function(*pictures)))

    @functools.cached_property
    def quickest(self) -> "Network":
        """SigLIP with 8-bit products, where those are quicker. Otherwise, this network itself."""
        if not self._is_tower or not runtime.prefers_8_bits():
            return self
        return _QuantizedSiglip(self.name, self._weights, version=self.version)

    def _finite(self, rows: np.ndarray) -> np.ndarray:
        if not np.isfinite(rows).all():
            raise InputError(f"The weights of {self.name} give NaN or infinity: they are damaged.")
        return rows

    @functools.cached_property
    def batch_size(self) -> int:
        """How many rows to pass at once. Asking loads the network."""
        _ = self._function
        import tensorflow as tf

        pictures = _GPU_PICTURES if tf.config.list_logical_devices("GPU") else _CPU_PICTURES
        return max(1, pictures // max(len(view.offsets) for view in self.views))

    @functools.cached_property
    def models(self) -> list[Any]:
        """A Keras model for each view, in bfloat16 where the hardware is fast at it."""
        pairs = zip(self._backbones, self._paths(), strict=True)
        runtime.start()
        return [load_model(backbone, path, dtype=_dtype()) for backbone, path in pairs]

    def fingerprint(self, digest: Callable[[Path], str]) -> str:
        """All that decides the row of a picture. `digest` gives that of a file of weights."""
        weights = self._digests(digest)
        return repr([self._backbones, weights, weights and _dtype()])

    @functools.cached_property
    def weights_sha256(self) -> str | None:
        """That of each file of weights, joined by "+". None if it has none on this machine."""
        return "+".join(self._digests(ownership.digest)) or None if self._runs_here else None

    @property
    def has_own_weights(self) -> bool:
        """Whether the user named any of its weights."""
        return bool(self._named)

    def _digests(self, digest: Callable[[Path], str]) -> list[str]:
        return [weight_files.known_digest(path) or digest(path) for path in self._paths() if path]

    def _paths(self) -> list[Path | None]:
        return [
            None
            if each.weights == "none"
            else weight_files.locate(each, self._named.get(each.name))
            for each in self._backbones
        ]

    @property
    def _runs_here(self) -> bool:
        """A subclass that has its own `__call__` runs somewhere else."""
        return type(self).__call__ is Network.__call__

    @property
    def _is_tower(self) -> bool:
        """Whether it is SigLIP alone, run here."""
        return self.name == DEFAULT_BACKBONE and self._runs_here

    @functools.cached_property
    def _tower(self) -> Callable[..., Any]:
        """SigLIP with no Keras round it, which would take as long to import as TensorFlow."""
        [path] = self._paths()
        assert path is not None
        runtime.start_without_keras()
        from vtg_tf.video.backbones.checkpoint import Checkpoint
        from vtg_tf.video.backbones.tower import blocks, vision

        return vision.VisionTower(Checkpoint(path), blocks.Kernels(_dtype()))

    @functools.cached_property
    def _function(self) -> Callable[..., Any]:
        return self._traced([self._tower] if self._is_tower else self.models)

    def _traced(self, models: Sequence[Callable[..., Any]]) -> Callable[..., Any]:
        import tensorflow as tf

        def run(*pictures: tf.Tensor) -> tf.Tensor:
            rows = [model(batch) for model, batch in zip(models, pictures, strict=True)]
            return tf.concat(rows, axis=1)

        shapes = [(None, len(view.offsets), view.size, view.size, 3) for view in self.views]
        signature = [tf.TensorSpec(shape, tf.uint8) for shape in shapes]
        return tf.function(run, input_signature=signature, autograph=False)


class _QuantizedSiglip(Network):
    is_quantized, batch_size = True, 1

    def fingerprint(self, digest: Callable[[Path], str]) -> str:
        return repr([self._backbones, self._digests(digest), "int8", siglip_onnx.VERSION])

    @functools.cached_property
    def _function(self) -> Callable[..., Any]:
        [path] = self._paths()
        assert path is not None
        return siglip_onnx.ImageTower(path)


def _dtype() -> str:
    # Nothing is trained, so the weights are cast once, and not at every step as "mixed" would.
    return runtime.dtype_policy("auto").removeprefix("mixed_")


def load_model(backbone: Backbone, path: Path | None, *, dtype: str = "float32") -> Any:
    """The Keras model of `backbone`, with the weights in `path`. It gives float32 rows."""
    runtime.start()
    from vtg_tf.video.backbones.checkpoint import Checkpoint

    if path is not None:
        backbone = weight_files.configure(backbone, path)
    module, name = backbone.model.split(".")
    model_class = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    if path is None:
        return model_class(**backbone.options)
    return model_class(Checkpoint(path), dtype=dtype, **backbone.options)
