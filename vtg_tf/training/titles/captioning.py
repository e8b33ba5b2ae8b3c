"""The stage that trains a captioner on given windows (equation 3, with the windows fixed)."""

import tensorflow as tf

from vtg_tf.data.dataset import Split
from vtg_tf.metrics.protocols import score_captions
from vtg_tf.models.pooling import Clips
from vtg_tf.training import weights
from vtg_tf.training.config import without_schedules
from vtg_tf.training.fit import fit
from vtg_tf.training.job import Job
from vtg_tf.training.stages import Stage
from vtg_tf.training.titles import labels, samples
from vtg_tf.training.titles.inputs import Sentences, caption_examples
from vtg_tf.training.titles.passes import Passes
from vtg_tf.training.titles.picking import load_spans
from vtg_tf.training.trainer import Trainer


class CaptionerTraining:
    """Trains and fine-tunes the captioner of `passes.titler`, which must still be untrained."""

    def __init__(self, job: Job, passes: Passes, titles: Sentences) -> None:
        self._job, self._passes, self._titles = job, passes, titles
        self._model = passes.titler.captioner
        self._model.projection.adapt(*job.dataset.statistics())
        self._trainer = Trainer(self._model, self._objective, job.strategy)

    def run(self, *, start: Stage | None, windows: Stage | None, detector: Stage | None) -> Stage:
        """Runs one stage.

        Args:
            start: The captioner to fine-tune, or None to train one from scratch.
            windows: What it is shown of each training video, or None for all of it.
            detector: Picks what it is shown of each validation video, as in use. None shows all.
        """
        job, passes, config = self._job, self._passes, self._job.config.captioner
        schedule = config.train if start is None else config.finetune

        def work(stage: Stage) -> dict[str, float]:
            train, val = job.dataset.split("train"), job.dataset.split("val")
            val_spans = val.whole_spans
            if detector is not None:
                weights.load(passes.titler.detector, detector.weights)
                val_spans = passes.locate(val).spans
            spans = train.whole_spans if windows is None else load_spans(windows)
            board = job.board(stage.name)

            def validate() -> dict[str, float]:
                titles = passes.caption(val, val_spans, labels.titled(val))
                samples.log_titles(board, val, titles, int(self._trainer.step.numpy()))
                return {**_scores(val, titles), "loss": passes.loss(val, val_spans)}

            examples = caption_examples(train, self._titles, spans, max_clips=config.max_clips)
            result = fit(
                self._trainer,
                examples,
                schedule,
                start=start,
                validate=validate,
                stage=stage,
                board=board,
            )
            samples.log_attention(board, passes, val, val_spans, int(self._trainer.step.numpy()))
            return result

        return job.stages.run(
            "captioner",
            work,
            network=without_schedules(config),
            schedule=schedule,
            decoding=job.config.decoding,
            after=[start, windows, detector],
        )

    def _objective(self, batch: tuple[Clips, tf.Tensor]) -> dict[str, tf.Tensor]:
        return {"loss": self._model(*batch, training=True)}


def _scores(val: Split, titles: dict[int, str]) -> dict[str, float]:
    videos = [val.videos[place] for place in titles]
    scores = score_captions(
        dict(zip((video.id for video in videos), titles.values(), strict=True)),
        {video.id: video.labels.titles for video in videos},
        java=False,
    ).scores
    # The first score selects the model, and the CIDEr of a single video is always 0.
    names = ("CIDEr", "ROUGE_L", "Bleu_4") if len(videos) > 1 else ("ROUGE_L", "Bleu_4")
    return {name: scores[name] for name in names}
