"""The stages that pick one window in each training video."""

import dataclasses
from collections.abc import Callable

import numpy as np

from vtg_tf.data.dataset import Split
from vtg_tf.io.progress import log
from vtg_tf.training.engine import weights
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.stages import Stage
from vtg_tf.training.titles.data import Sentences
from vtg_tf.training.titles.inference import TitlerInference
from vtg_tf.training.titles.labels import titled, true_spans
from vtg_tf.training.titles.matching import best_window, can_embed_titles, window_cosines
from vtg_tf.video.backbones.sentences import SentenceEncoder

_FILE_NAME = "spans.npy"


def load_spans(stage: Stage) -> np.ndarray:
    """int32 `[training videos, 2]`: the windows that `stage` picked, in rows."""
    return np.load(stage.folder / _FILE_NAME)


def are_labels(windows: Stage | None) -> bool:
    """Whether `windows` holds the labelled highlights, rather than a network's picks."""
    return windows is not None and "labelled_share" in windows.result


class WindowPicking:
    """Picks windows in each way. `before` is the last pick, if there was one.

    Attributes:
        method: How a title picks its window: `highlight.pick_by`, with "auto" settled.
    """

    def __init__(self, job: Job, inference: TitlerInference, titles: Sentences) -> None:
        self._job, self._inference, self._titles = job, inference, titles
        self.method = job.config.highlight.pick_by
        if self.method == "auto":
            self.method = "embedding" if can_embed_titles(job.dataset) else "loss"

    def by_detector(self, detector: Stage, *, before: Stage | None) -> Stage:
        """The windows that the detector scores highest."""

        def pick(train: Split) -> np.ndarray:
            weights.load(self._inference.titler.detector, detector.weights)
            return self._inference.locate(train).spans

        return self._run(pick, detector, before)

    def by_titles(self, method: str, captioner: Stage | None, *, before: Stage | None) -> Stage:
        """The windows that best fit their titles, by "loss", "embedding" or "both".

        That is the lowest loss of `captioner` (equation 4), the highest cosine with the titles'
        embedding, or the best sum of the two, each standardised over its video's windows.
        """
        titler = self._inference.titler

        def by_loss(train: Split) -> list[np.ndarray]:
            assert captioner
            weights.load(titler.captioner, captioner.weights)
            return [-losses for losses in self._inference.window_losses(train, self._titles)]

        def by_embedding(train: Split) -> list[np.ndarray]:
            embed = SentenceEncoder(self._job.sources.backbone_weights)
            return window_cosines(train, titler.windows, embed)

        def pick(train: Split) -> np.ndarray:
            ways = {"loss": [by_loss], "embedding": [by_embedding], "both": [by_loss, by_embedding]}
            videos = zip(*(score(train) for score in ways[method]), strict=True)
            best = np.array([best_window(scores) for scores in videos], np.int32)
            return titler.windows.span(best, train.whole_spans[:, 1]).numpy()

        more = {} if method == "loss" else {"method": method}
        return self._run(pick, None if method == "embedding" else captioner, before, **more)

    def by_labels(self) -> Stage:
        """The labelled highlights, each at its own length. A video with none is shown whole."""

        def work(stage: Stage) -> dict[str, float]:
            train = self._job.dataset.split("train")
            np.save(stage.folder / _FILE_NAME, true_spans(train))
            known = np.array([bool(v.labels.highlights) for v in train.videos])[titled(train)]
            if not known.all():
                log.warning(
                    "warning: %d of %d training videos have no labelled highlight and are shown "
                    "whole, so this run is no true ceiling.",
                    *((~known).sum(), len(known)),
                )
            return {"labelled_share": float(known.mean())}

        return self._job.stages.run("windows", work, by="labels")

    def _run(
        self,
        pick: Callable[[Split], np.ndarray],
        network: Stage | None,
        before: Stage | None,
        **inputs: str,
    ) -> Stage:
        means = [network and network.name, inputs and "the titles' embeddings"]
        by = " and ".join(name for name in means if name)

        def work(stage: Stage) -> dict[str, float]:
            train = self._job.dataset.split("train")
            spans = pick(train)
            np.save(stage.folder / _FILE_NAME, spans)
            if before is None:
                log.info("%s: picked by %s.", stage.name, by)
                return {}
            moved = float((spans != load_spans(before)).any(axis=1)[titled(train)].mean())
            log.info("%s: picked by %s; %.0f%% moved.", stage.name, by, 100 * moved)
            return {"windows_moved": moved}

        grid = dataclasses.asdict(self._inference.titler.windows)
        return self._job.stages.run("windows", work, grid=grid, after=[network, before], **inputs)
