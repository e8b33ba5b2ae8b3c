"""The stages that train a caption network (Xiong et al., section 4.1)."""

from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from vtg_tf.models.paragraphs.hierarchical import HierarchicalRNN
from vtg_tf.training import weights
from vtg_tf.training.concepts.stage import fill_scorer
from vtg_tf.training.config import Schedule, without_schedules
from vtg_tf.training.fit import fit
from vtg_tf.training.paragraphs.bench import Bench
from vtg_tf.training.paragraphs.inputs import Batch
from vtg_tf.training.paragraphs.passes import Describing, Paragraphs
from vtg_tf.training.paragraphs.self_critical import REPORTED, SelfCritical
from vtg_tf.training.stages import Stage
from vtg_tf.training.titles.build import ready_made_scorer
from vtg_tf.training.trainer import Objective, Trainer


class CaptionerTraining:
    """Trains `bench.networks.captioner` on the true events, and validates it on them too."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._model = bench, bench.networks.captioner
        describer = bench.networks.describer("true_events")
        self._describing = Describing(describer, bench.vocabulary, width=bench.train.width)
        bench.job.initialize(self._model, "captioner", bench.vocabulary)
        self._concepts = None
        if bench.networks.concepts:
            self._concepts = fill_scorer(bench.job, self._model.scorer, ready_made_scorer)

    def cross_entropy(self) -> Stage:
        """P1: learns the true sentences, word by word, on batches of whole videos."""

        def objective(batch: Batch) -> dict[str, tf.Tensor]:
            losses = self._model.story_cross_entropy(batch.videos.rows, batch.story, training=True)
            return {"loss": tf.reduce_sum(losses, axis=1)}

        schedule = self._bench.config.captioner.train
        parts = (self._model, lambda: objective, schedule, self._tell)
        return _run(self._bench, "captioner", *parts, settings=self._concepts)

    def self_critical(self, start: Stage) -> Stage:
        """P2: raises the CIDEr of its own sentences and paragraphs."""
        bench, config = self._bench, self._bench.config.scst
        return _run(
            bench,
            "captioner",
            self._model,
            lambda: SelfCritical(self._model, bench.train_truth, bench.vocabulary, bench.config),
            config.train,
            self._tell,
            start=start,
            reported=REPORTED,
            settings=without_schedules(config),
        )

    def _tell(self) -> Paragraphs:
        return self._describing.true_events(self._bench.val_truth)


def train_hierarchy(bench: Bench, model: HierarchicalRNN) -> Stage:
    """Trains the topic RNN and its sentence RNN together, by cross-entropy."""

    def objective(batch: Batch) -> dict[str, tf.Tensor]:
        return {"loss": model.cross_entropy(*batch.videos[1:], batch.story, training=True)}

    config = bench.config.hierarchy
    describing = Describing(model, bench.vocabulary, width=bench.train.width)
    bench.job.initialize(model.captioner, "captioner", bench.vocabulary)
    return _run(
        bench,
        "hierarchy",
        model,
        lambda: objective,
        config.train,
        lambda: describing.own_events(bench.val),
        settings=without_schedules(config),
    )


def _run(
    bench: Bench,
    kind: str,
    model: keras.Model,
    make_objective: Callable[[], Objective],
    schedule: Schedule,
    describe: Callable[[], Paragraphs],
    *,
    start: Stage | None = None,
    reported: Sequence[str] = ("loss",),
    settings: object = None,
) -> Stage:
    job = bench.job

    def work(stage: Stage) -> dict[str, float]:
        trainer = Trainer(model, make_objective(), job.strategy, reported=reported)
        board = job.board(stage.name)
        return fit(
            trainer,
            bench.train_truth.examples(),
            schedule,
            start=start,
            validate=lambda: bench.validate(describe(), board, int(trainer.step.numpy())),
            stage=stage,
            board=board,
        )

    stage = job.stages.run(
        kind,
        work,
        network=without_schedules(bench.config.captioner),
        schedule=schedule,
        decoding=bench.config.decoding,
        settings=settings,
        after=start,
    )
    weights.load(model, stage.weights)
    return stage
