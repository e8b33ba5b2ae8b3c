"""The stages that ready a localiser."""

import numpy as np
import tensorflow as tf

from vtg_tf.training import weights
from vtg_tf.training.fit import fit
from vtg_tf.training.paragraphs.bench import Bench, tune
from vtg_tf.training.paragraphs.inputs import Batch
from vtg_tf.training.paragraphs.passes import recall_scores
from vtg_tf.training.stages import Stage
from vtg_tf.training.trainer import Trainer

_SIGMA_FACTORS = (1, 0, 2, 4)  # What tuning tries, as multiples of the configured sigma.


def find_scenes(bench: Bench) -> Stage:
    """Scenes need no training, so this only measures their recall."""
    return bench.job.stages.run(
        "scenes",
        lambda _: recall_scores(bench.val, bench.localize(bench.val)),
        config=bench.config.scenes,
    )


def train_localizer(bench: Bench) -> Stage:
    """Trains on the true events. It is selected, and its smoothing tuned, by mean recall."""
    job, config, model = bench.job, bench.config.localizer, bench.networks.localizer

    def objective(batch: Batch) -> dict[str, tf.Tensor]:
        return {"loss": model.cross_entropy(*batch.videos[1:], batch.story.events, training=True)}

    def validate() -> dict[str, float]:
        scores = recall_scores(bench.val, bench.localize(bench.val))
        return {"mean_recall": float(np.mean(list(scores.values()))), **scores}

    def work(stage: Stage) -> dict[str, float]:
        sigma = config.sigma_seconds * bench.train.rate / model.rows_per_snippet
        job.initialize(model, "localizer")
        model.sigma.assign(sigma)
        trainer = Trainer(model, objective, job.strategy)
        examples, board = bench.train_truth.examples(), job.board(stage.name)
        result = fit(trainer, examples, config.train, validate=validate, stage=stage, board=board)
        if config.tune_sigma:
            result |= tune({"sigma": (model.sigma, [sigma * k for k in _SIGMA_FACTORS])}, validate)
            weights.save(model, stage.weights)
        return result

    stage = job.stages.run("localizer", work, config=config)
    weights.load(model, stage.weights)
    return stage
