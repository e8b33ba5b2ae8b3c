"""The stage that trains the event selection network (Xiong et al., section 4.2)."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from vtg_tf.models.paragraphs.describer import MoveForwardAndTell
from vtg_tf.models.paragraphs.events import Candidates, Events
from vtg_tf.training import streams, weights
from vtg_tf.training.fit import Examples, fit
from vtg_tf.training.optimizer import Adam, Momentum
from vtg_tf.training.paragraphs.bench import Bench, tune
from vtg_tf.training.paragraphs.inputs import gather_videos, video_examples
from vtg_tf.training.paragraphs.passes import Describing, Proposal, validation_scores
from vtg_tf.training.paragraphs.sequences import draw_sequence, label_candidates
from vtg_tf.training.stages import Stage
from vtg_tf.training.trainer import Trainer

_OPTIMIZERS = {"adam": Adam, "momentum": Momentum}
_COARSE_THRESHOLDS = (0.3, 0.8)
_FINE_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9, 0.95)


def propose(bench: Bench, localizer: Stage) -> Stage:
    """Stores the training videos' candidates, which every selector learns from."""

    def work(stage: Stage) -> dict[str, float]:
        proposals = bench.localize(bench.train)
        spans, confidence = map(np.concatenate, zip(*proposals.values(), strict=True))
        places = np.repeat(list(proposals), [len(one.spans) for one in proposals.values()])
        np.savez(stage.folder / "candidates.npz", places=places, spans=spans, confidence=confidence)
        return {"candidates": len(spans) / len(proposals)}

    return bench.job.stages.run("candidates", work, after=localizer)


def train_selector(
    bench: Bench, describer: MoveForwardAndTell, *, candidates: Stage, captioner: Stage
) -> Stage:
    """Trains `describer.selector`, with the other two networks fixed."""
    job, config, model = bench.job, bench.config.selector, describer.selector
    describing = Describing(describer, bench.vocabulary, width=bench.train.width)

    def objective(batch: tuple[streams.Videos, Candidates, tf.Tensor]) -> dict[str, tf.Tensor]:
        videos, *labelled = batch
        return {"loss": describer.selection_cross_entropy(*videos[1:], *labelled)}

    def best_of(thresholds: tuple[float, ...]) -> dict[str, float]:
        grid = {"threshold": (model.threshold, sorted({config.threshold, *thresholds}))}
        return tune(grid, lambda: validation_scores(bench.val, describing.own_events(bench.val)))

    def validate() -> dict[str, float]:
        scores = best_of(_COARSE_THRESHOLDS if config.tune_threshold else ())
        model.threshold.assign(config.threshold)  # Training goes on at the configured one.
        return scores

    def work(stage: Stage) -> dict[str, float]:
        job.initialize(model, "selector")
        model.threshold.assign(config.threshold)
        trainer = Trainer(model, objective, job.strategy, optimizer=_OPTIMIZERS[config.optimizer])
        examples, board = _examples(bench, candidates), job.board(stage.name)
        result = fit(trainer, examples, config.train, validate=validate, stage=stage, board=board)
        if config.tune_threshold:
            result |= best_of(_FINE_THRESHOLDS)
            weights.save(model, stage.weights)
        return result

    stage = job.stages.run("selector", work, config=config, after=[candidates, captioner])
    weights.load(model, stage.weights)
    return stage


def _examples(bench: Bench, candidates: Stage) -> Examples:
    """Batches of `(Videos, Candidates, labels)`. Each epoch draws its own sequences."""
    config, truth = bench.config.selector, bench.train_truth
    with np.load(candidates.folder / "candidates.npz") as stored:
        every = Proposal(stored["spans"], stored["confidence"])
        offsets = np.searchsorted(stored["places"], np.arange(len(truth.counts) + 1))
    stretches = zip(itertools.pairwise(offsets), itertools.pairwise(truth.offsets), strict=True)
    labels = [
        label_candidates(every.spans[a:b], truth.spans[c:d]) if a < b else np.zeros(0, bool)
        for (a, b), (c, d) in stretches
    ]
    targets = np.concatenate(labels).astype(np.float32)

    def attach(seed: int) -> Callable[[tf.Tensor, streams.Videos], Any]:
        random = np.random.default_rng(seed)
        drawn = [
            first + draw_sequence(config.sequences, own, random, length=config.sequence_length)
            if len(own)
            else np.zeros(0, int)
            for first, own in zip(offsets, labels, strict=False)
        ]
        index, counts = np.concatenate(drawn), np.array(list(map(len, drawn)), np.int32)
        edges = np.concatenate([[0], np.cumsum(counts)])

        def sequences(_: tf.Tensor, videos: streams.Videos) -> Any:
            spans, confidence, wanted = (
                gather_videos(values[index], edges, videos.places) for values in (*every, targets)
            )
            events = Events(spans, tf.gather(counts, videos.places))
            return videos, Candidates(events, confidence), wanted

        return sequences

    return video_examples(bench.train, attach)
