"""The state that an unfinished stage resumes from."""

import math
import shutil
import time
from pathlib import Path

import tensorflow as tf

from vtg_tf.progress import log
from vtg_tf.training.trainer import Trainer

_KEPT = 2


class Checkpoints:
    """The newest states of a trainer: its step, weights, moments and dropout seeds.

    Attributes:
        best_epoch: The number of the best epoch so far. It is saved with the rest.
        best_score: That epoch's validation score.
    """

    def __init__(self, trainer: Trainer, folder: Path) -> None:
        self.best_epoch, self.best_score = tf.Variable(0), tf.Variable(-math.inf, dtype=tf.float64)
        self._step, self._folder, self._saved_at = trainer.step, folder, time.monotonic()
        self._state = tf.train.Checkpoint(
            step=trainer.step,
            optimizer=trainer.optimizer,
            seeds=[seed.value for seed in trainer.seeds],
            best_epoch=self.best_epoch,
            best_score=self.best_score,
        )

    @property
    def age(self) -> float:
        """Seconds since the last `save`."""
        return time.monotonic() - self._saved_at

    def save(self) -> None:
        """Writes the present state, and only then removes older ones."""
        self._state.write(str(self._folder / f"ckpt-{self._step.numpy()}"))
        self._saved_at = time.monotonic()
        for prefix in self._newest_first()[_KEPT:]:
            _remove(prefix)

    def restore(self) -> bool:
        """Takes the newest state that is whole. Returns whether there was one."""
        for prefix in self._newest_first():
            try:
                reader = tf.train.load_checkpoint(str(prefix))
                for name in reader.get_variable_to_shape_map():  # Before anything is changed.
                    reader.get_tensor(name)
                reader.get_tensor("step/.ATTRIBUTES/VARIABLE_VALUE")
            except (tf.errors.OpError, IndexError, RuntimeError, ValueError):
                log.warning("warning: %s: damaged, so an earlier state is used.", prefix)
                _remove(prefix)
            else:
                self._state.read(str(prefix)).expect_partial()
                return True
        shutil.rmtree(self._folder, ignore_errors=True)
        return False

    def _newest_first(self) -> list[Path]:
        prefixes = (index.with_suffix("") for index in self._folder.glob("ckpt-*.index"))
        return sorted(prefixes, key=lambda prefix: -int(prefix.name.removeprefix("ckpt-")))


def _remove(prefix: Path) -> None:
    for file in sorted(prefix.parent.glob(f"{prefix.name}.*"), reverse=True):  # The index first.
        file.unlink()
