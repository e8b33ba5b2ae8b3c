"""Reading named tensors from a weights file, one at a time. Nothing is unpickled."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import safetensors

from vtg_tf.errors import InputError

_DAMAGE = (
    OSError,
    KeyError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    safetensors.SafetensorError,
)
_PICKLE_SUFFIXES = (".bin", ".ckpt", ".pickle", ".pkl", ".pt", ".pth")


class Checkpoint:
    """A safetensors, HDF5 or .npz file.

    Attributes:
        path: The file.
        names: Its tensors. In HDF5 a name is the dataset's whole path.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.suffix.lower() in _PICKLE_SUFFIXES:
            raise InputError(
                f"{path}: a pickle can run code, so it is never loaded. If you trust it, convert "
                "it with safetensors.torch.save_file(torch.load(FILE), 'model.safetensors')."
            )
        try:
            names, self._read = _open(path)
        except _DAMAGE as error:
            raise InputError(
                f"{path}: not a whole safetensors, HDF5 or .npz file ({error})."
            ) from error
        self.names = frozenset(names)

    def read(self, name: str, shape: Sequence[int | None]) -> np.ndarray:
        """The tensor `name` as float32. It must have `shape`, in which None is any length."""
        if name not in self.names:
            raise self.mismatch(f"it has no tensor {name!r}")
        try:
            tensor = np.asarray(self._read(name), np.float32)
        except _DAMAGE as error:
            raise InputError(f"{self.path}: cannot read the tensor {name!r} ({error}).") from error
        if tensor.ndim != len(shape) or any(
            wanted not in (None, found) for wanted, found in zip(shape, tensor.shape, strict=True)
        ):
            raise self.mismatch(f"{name!r} has the shape {tensor.shape}, not {tuple(shape)}")
        return tensor

    def affine(self, layer: str, shape: Sequence[int | None]) -> tuple[np.ndarray, np.ndarray]:
        """The weight, `[out, ...]`, and the bias of a PyTorch layer."""
        weight = self.read(f"{layer}.weight", shape)
        return weight, self.read(f"{layer}.bias", weight.shape[:1])

    def count(self, prefix: str) -> int:
        """How many numbered layers (`prefix.0`, `prefix.1`, ...) there are. At least one."""
        start = f"{prefix}."
        found = {name[len(start) :].split(".")[0] for name in self.names if name.startswith(start)}
        if not found:
            raise self.mismatch(f"it has no layers {prefix!r}")
        return len(found)

    def mismatch(self, cause: str) -> InputError:
        """The error for a file that holds some other network."""
        return InputError(f"{self.path}: not the weights of this backbone: {cause}.")


def _open(path: Path) -> tuple[list[str], Callable[[str], np.ndarray]]:
    import h5py

    if h5py.is_hdf5(path):
        root = h5py.File(path, "r", locking=False)
        names: list[str] = []
        root.visit(names.append)
        return [name for name in names if isinstance(root[name], h5py.Dataset)], root.__getitem__
    if path.suffix.lower() == ".npz" and zipfile.is_zipfile(path):
        archive = np.load(path, allow_pickle=False)
        return archive.files, archive.__getitem__
    # Mapping the file anew for each tensor keeps what has been read out of the process's memory.
    with safetensors.safe_open(path, "np") as file:
        return file.keys(), lambda name: safetensors.safe_open(path, "np").get_tensor(name)
