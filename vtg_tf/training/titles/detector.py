"""The stage that trains the highlight detector, on labelled highlights or on chosen windows."""

import dataclasses

import numpy as np
import tensorflow as tf

from vtg_tf.data.dataset import Split
from vtg_tf.metrics.highlights import mean_average_precision
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.training.config.base import without_schedules
from vtg_tf.training.engine import weights
from vtg_tf.training.engine.fit import fit
from vtg_tf.training.engine.trainer import Trainer
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.stages import Stage
from vtg_tf.training.titles import labels, summaries
from vtg_tf.training.titles.data import detector_examples
from vtg_tf.training.titles.inference import Located, TitlerInference
from vtg_tf.training.titles.labels import ClipLabels
from vtg_tf.training.titles.windows import load_spans

_ONE_HELD_OUT_IN = 10


class DetectorTraining:
    """Trains and fine-tunes the detector of `inference.titler`, which must still be untrained."""

    def __init__(self, job: Job, inference: TitlerInference) -> None:
        assert inference.titler.detector is not None
        self._job, self._inference = job, inference
        self._model = inference.titler.detector
        job.initialize(self._model, "detector")
        self._trainer = Trainer(self._model, self._objective, job.strategy)

    def run(self, *, start: Stage | None, windows: Stage | None) -> Stage:
        """Runs one stage.

        Args:
            start: The detector to fine-tune, or None to train one from scratch.
            windows: The windows to learn from, or None for the labelled highlights.
        """
        job, grid, config = self._job, self._inference.titler.windows, self._job.config.detector
        schedule = config.train if start is None else config.finetune
        highlight = job.config.highlight
        keeps_labels = windows is not None and highlight.keep_labels and highlight.use_labels

        def work(stage: Stage) -> dict[str, float]:
            train, val = job.dataset.split("train"), job.dataset.split("val")
            if windows is None:
                targets = labels.true_clips(train, grid)
            else:
                targets = labels.chosen_clips(train, grid, load_spans(windows))
                if keeps_labels:
                    targets |= labels.true_clips(train, grid)

            truth = labels.true_clips(val, grid)
            if truth and highlight.use_labels:
                name, split, held_out = "highlight_mAP", val, truth
            else:  # With no labels to validate on, some of its own targets stand in.
                name, split = "held_out_mAP", train
                held_out = dict(list(targets.items())[::_ONE_HELD_OUT_IN])
                targets = {p: clips for p, clips in targets.items() if p not in held_out} or targets

            board = job.board(stage.name)
            result = fit(
                self._trainer,
                detector_examples(train, targets, rows_per_clip=grid.rows_per_clip),
                schedule,
                start=start,
                validate=lambda: {name: _map(self._locate(split, held_out), held_out)},
                stage=stage,
                board=board,
            )
            located = self._inference.locate(val)
            summaries.log_curves(board, val, located, grid, int(self._trainer.step.numpy()))
            return {**result, "highlight_mAP": _map(located, truth)} if truth else result

        return job.stages.run(
            "detector",
            work,
            network=without_schedules(config),
            schedule=schedule,
            grid=dataclasses.asdict(grid),
            use_labels=highlight.use_labels,
            after=[start, windows],
            **({"keeps_labels": True} if keeps_labels else {}),
        )

    def keep(self) -> Stage:
        """Makes a stage of the pretrained detector, as it came."""

        def work(stage: Stage) -> dict[str, float]:
            self._trainer.restart()
            weights.save(self._model, stage.weights)
            return {}

        network = without_schedules(self._job.config.detector)
        return self._job.stages.run("detector", work, kept=network)

    def _objective(self, batch: tuple[Clips, tf.Tensor]) -> dict[str, tf.Tensor]:
        return {"loss": self._model.cross_entropy(*batch, training=True)}

    def _locate(self, split: Split, targets: ClipLabels) -> Located:
        return self._inference.locate(split, np.isin(np.arange(len(split.videos)), list(targets)))


def _map(located: Located, truth: ClipLabels) -> float:
    curves = [located.curves[index] for index in truth]
    return 100 * mean_average_precision(curves, list(truth.values()))
