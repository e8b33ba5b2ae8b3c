"""An exported backbone, standing in for the one that `Extractor` would load."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from vtg_tf.export import signatures
from vtg_tf.inference.remote.transport import TooLargeError
from vtg_tf.video.backbones import catalog
from vtg_tf.video.backbones.network import Network

_MOST_ROWS = signatures.MAX_BATCH  # A server refuses a request that is larger than its batches.
_MOST_BYTES = 3_000_000  # Of raw pixels. Even as base64, that is under gRPC's default of 4 MiB.


class ExportedNetwork(Network):
    """Encodes pictures and hands them to `run`, which takes a signature and its inputs.

    `export` is the fingerprint of the model behind `run`.
    """

    def __init__(
        self,
        name: str,
        run: Callable[[str, signatures.Tensors], signatures.Tensors],
        *,
        version: int = catalog.VERSION,
        export: str = "",
    ) -> None:
        super().__init__(name, version=version)
        self.views = [backbone.view for backbone in catalog.look_up(name, version=version)]
        self._send, self._export = run, export
        row_bytes = sum(3 * len(view.offsets) * view.size**2 for view in self.views)
        self.batch_size = max(1, min(_MOST_ROWS, _MOST_BYTES // row_bytes))

    def __call__(self, pictures: Sequence[np.ndarray]) -> np.ndarray:
        return self._rows(signatures.frame_inputs(pictures)["frames"])

    def fingerprint(self, digest: Callable[[Path], str]) -> str:
        return self._export

    def _rows(self, frames: np.ndarray) -> np.ndarray:
        try:
            return self._send(signatures.DEFAULT, {"frames": frames})["features"]
        except TooLargeError:
            if len(frames) == 1:
                raise
        return np.concatenate([self._rows(half) for half in np.array_split(frames, 2)])
