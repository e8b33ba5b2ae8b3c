"""The stage that trains the event selection network (Xiong et al., section 4.2)."""

import math
from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from vtg_tf.models.paragraphs.describer import MoveForwardAndTell
from vtg_tf.models.paragraphs.events import Candidates
from vtg_tf.training.engine import streams, weights
from vtg_tf.training.engine.fit import fit
from vtg_tf.training.engine.optimizer import Adam, Momentum
from vtg_tf.training.engine.trainer import Trainer
from vtg_tf.training.paragraphs.context import StageContext, tune
from vtg_tf.training.paragraphs.data import told
from vtg_tf.training.paragraphs.inference import Describing, validation_scores
from vtg_tf.training.paragraphs.sequences import sequence_examples
from vtg_tf.training.paragraphs.threshold import match_sentences
from vtg_tf.training.runs.stages import Stage

_OPTIMIZERS = {"adam": Adam, "momentum": Momentum}
_CANDIDATES = "candidates.npz"
_COARSE_THRESHOLDS = (0.3, 0.8)
_FINE_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9, 0.95)


def propose(context: StageContext, localizer: Stage) -> Stage:
    """Stores the training videos' candidates, which every selector learns from."""

    def work(stage: Stage) -> dict[str, float]:
        proposals = context.localize(context.train)
        spans, confidence = map(np.concatenate, zip(*proposals.values(), strict=True))
        indices = np.repeat(list(proposals), [len(one.spans) for one in proposals.values()])
        np.savez(stage.folder / _CANDIDATES, places=indices, spans=spans, confidence=confidence)
        return {"candidates": len(spans) / len(proposals)}

    return context.job.stages.run("candidates", work, after=localizer)


def train_selector(
    context: StageContext, describer: MoveForwardAndTell, *, candidates: Stage, captioner: Stage
) -> Stage:
    """Trains `describer.selector`, with the other two networks fixed."""
    job, config, model = context.job, context.config.selector, describer.selector
    describing = Describing(describer, context.vocabulary, width=context.train.width)
    by_count = config.tune_threshold and config.match_sentences and not model.look_ahead
    untuned = {"threshold": config.threshold} | ({"max_events": 0.0} if model.look_ahead else {})

    def assign(settings: Mapping[str, float]) -> None:
        for name in untuned:
            getattr(model, name).assign(settings[name])

    def objective(batch: tuple[streams.Videos, Candidates, tf.Tensor]) -> dict[str, tf.Tensor]:
        (_, rows, num_rows), events, labels = batch
        options = {"balance": config.balance, "teacher_forcing": config.teacher_forcing}
        loss = describer.selection_cross_entropy(rows, num_rows, events, labels, **options)
        return {"loss": loss}

    def score() -> dict[str, float]:
        return validation_scores(context.val, describing.among(context.val, context.val_proposals))

    def best_of(thresholds: tuple[float, ...]) -> dict[str, float]:
        grid = {"threshold": (model.threshold, sorted({config.threshold, *thresholds}))}
        if thresholds and model.look_ahead:
            usual = math.floor(context.train_truth.counts[told(context.train)].mean())
            grid["max_events"] = (model.max_events, [0, usual + 1, usual])
        return tune(grid, score)

    def validate() -> dict[str, float]:
        if by_count:
            scores = match_sentences(model.threshold, score, start=config.threshold)
        else:
            scores = best_of(_COARSE_THRESHOLDS if config.tune_threshold else ())
        assign(untuned)  # Training goes on with these.
        return scores

    def work(stage: Stage) -> dict[str, float]:
        job.initialize(model, "selector")
        assign(untuned)
        trainer = Trainer(model, objective, job.strategy, optimizer=_OPTIMIZERS[config.optimizer])
        examples = sequence_examples(context.train_truth, candidates.folder / _CANDIDATES, config)
        board = job.board(stage.name)
        result = fit(trainer, examples, config.train, validate=validate, stage=stage, board=board)
        if config.tune_threshold:
            if not (by_count or model.look_ahead):
                result |= best_of(_FINE_THRESHOLDS)
            assign(result)
            weights.save(model, stage.weights)
        return result

    stage = job.stages.run("selector", work, config=config, after=[candidates, captioner])
    weights.load(model, stage.weights)
    return stage
