"""The stages that a title variant puts in order (Zeng et al., sections 4.2 and 5.1)."""

import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from vtg_tf.io.progress import log
from vtg_tf.models.captioner import Captioner
from vtg_tf.models.titles.titler import Titler
from vtg_tf.training.config import catalogue
from vtg_tf.training.config.overrides import read_yaml
from vtg_tf.training.runs.job import Job
from vtg_tf.training.runs.stages import Stage
from vtg_tf.training.titles import labels
from vtg_tf.training.titles.augmentation import Added, choose_sentences
from vtg_tf.training.titles.build import build_titler, finished
from vtg_tf.training.titles.captioner import CaptionerTraining
from vtg_tf.training.titles.config import TitleConfig
from vtg_tf.training.titles.data import Sentences
from vtg_tf.training.titles.detector import DetectorTraining
from vtg_tf.training.titles.fine_tuning import adapted_outcome, inherited_outcome
from vtg_tf.training.titles.inference import TitlerInference
from vtg_tf.training.titles.validation import Networks, Validation, with_detector_of
from vtg_tf.training.titles.windows import WindowPicking

# For each stage: what must exist before it, and what it makes.
STAGES = {
    "detect_labels": ((), "detector"),
    "detect_windows": (("windows",), "detector"),
    "keep_detector": ((), "detector"),
    "pick_by_labels": ((), "windows"),
    "pick_by_detector": (("detector",), "windows"),
    "pick_by_captioner": (("captioner",), "windows"),
    "pick_by_embedding": ((), "windows"),
    "train_captioner": ((), "captioner"),
    "keep_captioner": ((), "captioner"),
    "finetune_captioner": (("captioner",), "captioner"),
    "refine": (("captioner",), "detector"),
}
# Embeddings pick windows with no network, so there is nothing to solve by turns.
_EMBEDDED_STAGES = ("pick_by_embedding", "detect_windows", "train_captioner")
_ROUND_FIGURES: tuple[str, ...] = ("CIDEr", "highlight_mAP", "windows_moved")


class Recipe:
    """One method for each of `STAGES`. Each replaces one of the three things that exist so far.

    Attributes:
        captioner: The stage that holds the present captioner.
        detector: The stage that holds the present detector.
        windows: The stage that holds the present window of each training video.
    """

    def __init__(self, job: Job) -> None:
        self.captioner: Stage | None = None
        self.detector: Stage | None = None
        self.windows: Stage | None = None
        self._job = job
        self._rounds: list[dict[str, Any]] = []

        config, train = job.config, job.dataset.split("train")
        self._added = added = self._choose_sentences()
        self._vocabulary = job.vocabulary(
            config.captioner.min_word_count,
            added.sentences if added else (),
            always=self._needed_words(),
        )
        self._grid = labels.fit_windows(config.highlight, train)
        with job.strategy.scope():
            self._titler = titler = build_titler(
                config,
                width=train.width,
                vocabulary=self._vocabulary,
                windows=self._grid,
                dtype=job.dtype,
                captioner=self._build_captioner(),
            )
        inputs = self._prepare_captioner()
        inference = TitlerInference(titler, self._vocabulary, width=train.width)
        texts = [video.labels.titles for video in train.videos]
        titles = Sentences(texts, self._vocabulary, max_words=config.captioner.max_words)
        self._captioning = CaptionerTraining(job, inference, titles, added, **inputs)
        self._detecting = DetectorTraining(job, inference)
        self._picking = WindowPicking(job, inference, titles)
        self._validation = Validation(job, titler, self._finished)
        self._outcomes: dict[str | None, Mapping[str, Any]] = {}

    def run(self) -> None:
        """Runs the config's stages, and finishes the run."""
        config = self._job.config
        is_direct = self._picking.method == "embedding" and _picks_by_title_as_shipped(config)
        for stage in _EMBEDDED_STAGES if is_direct else config.stages:
            getattr(self, stage)()
        if config.scst.enabled:
            self.self_critical()
        self.finish()

    def detect_labels(self) -> None:
        """Trains a detector on the few videos whose highlight is labelled."""
        self.detector = self._detecting.run(start=None, windows=None)

    def detect_windows(self) -> None:
        """Trains the detector further, or a first one, on every video's present window."""
        self.detector = self._detecting.run(start=self.detector, windows=self.windows)

    def keep_detector(self) -> None:
        """Takes the detector of --init_from unchanged."""
        self.detector = self._detecting.keep()

    def pick_by_labels(self) -> None:
        """Takes each training video's labelled highlight as its window."""
        self.windows = self._picking.by_labels()

    def pick_by_detector(self) -> None:
        """Picks the window of each training video that the detector scores highest."""
        assert self.detector
        self.windows = self._picking.by_detector(self.detector, before=self.windows)

    def pick_by_captioner(self) -> None:
        """Picks the window of each training video that best explains its title (equation 4).

        With `highlight.pick_by`, the title's embedding has a say too, or decides.
        """
        picking = self._picking
        self.windows = picking.by_titles(picking.method, self.captioner, before=self.windows)

    def pick_by_embedding(self) -> None:
        """Picks the window of each training video that lies nearest to its title's embedding."""
        self.windows = self._picking.by_titles("embedding", None, before=self.windows)

    def train_captioner(self) -> None:
        """Trains a new captioner on the present windows, or on whole videos if there are none."""
        self._caption(start=None)

    def keep_captioner(self) -> None:
        """Takes the captioner of --init_from unchanged, so that only the detector need learn."""
        self._validate_as_exported()
        self.captioner = self._captioning.keep(detector=self.detector)

    def finetune_captioner(self) -> None:
        """Trains the present captioner further, on the present windows."""
        self._caption(start=self.captioner)

    def refine(self) -> None:
        """Solves equation 3 by turns, and keeps the last round that improved on validation.

        With `keep_better_detector`, the detector of the round that ends it is judged by itself.
        """
        for _ in range(self._job.config.highlight.max_rounds):
            best, best_score = (self.captioner, self.detector, self.windows), self._score()
            self.pick_by_captioner()
            self.detect_windows()
            self.finetune_captioner()
            if self._score() <= best_score:
                refined = self.detector
                self.captioner, self.detector, self.windows = best
                log.info("That round was no better on validation, so the one before it stands.")
                self._keep_if_better(refined)
                return

    def self_critical(self) -> None:
        """Trains the present captioner by SCST, and keeps that if it is better on validation."""
        assert self.captioner
        before, best_score = self.captioner, self._score()
        self._validate_as_exported()
        self.captioner = self._captioning.self_critical(
            start=before, windows=self.windows, detector=self.detector
        )
        if self._score() <= best_score:
            self.captioner = before
            log.info("SCST was no better on validation, so the captioner before it stands.")

    def _keep_if_better(self, detector: Stage | None) -> None:
        """Takes `detector` if it finds the labelled validation highlights better."""
        config = self._job.config.highlight
        if not (config.keep_better_detector and config.use_labels and detector and self.detector):
            return
        new, old = (stage.result.get("highlight_mAP") for stage in (detector, self.detector))
        if new is None or old is None or new <= old:
            return
        assert self.captioner
        log.info("Its detector is kept: it took val highlight_mAP from %.1f to %.1f.", old, new)
        self.detector = detector
        self._validate_as_exported()
        self.captioner = self._captioning.rescore(self.captioner, detector=detector)
        self._record_round()

    def _caption(self, start: Stage | None) -> None:
        self._validate_as_exported()
        self.captioner = self._captioning.run(
            start=start, windows=self.windows, detector=self.detector
        )
        self._record_round()

    def _record_round(self) -> None:
        assert self.captioner
        parts = (self.windows, self.detector, self.captioner)
        results = dict(itertools.chain(*(stage.result.items() for stage in parts if stage)))
        figures = {name: results[name] for name in _ROUND_FIGURES if name in results}
        self._rounds.append({"captioner": self.captioner.name, **figures})

    def _score(self) -> float:
        assert self.captioner
        return self.captioner.result.get("CIDEr", self.captioner.result["ROUGE_L"])

    def finish(self) -> None:
        """Records the present networks as the run's model, unless its starting point is as good."""
        assert self.captioner
        best = self._present()
        if self._is_fine_tuning():
            best = self._better_of_start_and(best)
        assert best.captioner
        outcome = {
            "captioner": best.captioner.name,
            "detector": best.detector and best.detector.name,
            "windows": dataclasses.asdict(self._grid),
            "rounds": self._rounds,
            **best.outcome,
        }
        self._job.run.finish(self._vocabulary, outcome | self._further_outcome())

    def _present(self) -> Networks:
        """The present networks. A variant that makes no detector keeps that of --init_from."""
        job, key = self._job, self.detector.key if self.detector else None
        if key not in self._outcomes:
            networks = Networks(self.captioner, self.detector, inherited_outcome(job.pretrained))
            self._outcomes[key] = self._tune(networks, self._validation).outcome
        outcome = dict(self._outcomes[key])
        if job.pretrained and self._is_fine_tuning():
            outcome |= adapted_outcome(job.pretrained, job.dataset.split("train"))
        makes_one = any(STAGES[stage][1] == "detector" for stage in job.config.stages)
        return Networks(
            self.captioner, self.detector if makes_one else self._kept_detector, outcome
        )

    @functools.cached_property
    def _kept_detector(self) -> Stage | None:
        start = self._job.pretrained
        return self._detecting.keep() if start and start.model.detector else None

    def _is_fine_tuning(self) -> bool:
        """Whether this run trains on the captioner that it started from."""
        start = self._job.pretrained
        same_kind = start and type(start.model.captioner) is type(self._titler.captioner)
        return bool(same_kind) and "keep_captioner" not in self._job.config.stages

    def _validate_as_exported(self) -> None:
        """Has the next stage scored as the run will be, if it builds on a finished model.

        Otherwise the captioner is scored alone, as in the paper, so that no stage depends on the
        wording.
        """
        if self._is_fine_tuning() or (
            self._job.pretrained and not self.detector and self._present().detector
        ):
            self._captioning.validated_by = self._validation.titler(self._present())

    def _better_of_start_and(self, trained: Networks) -> Networks:
        start = Networks(None, self._kept_detector, inherited_outcome(self._job.pretrained))
        self._captioning.validated_by = self._validation.titler(start)
        start = start._replace(captioner=self._captioning.keep(detector=start.detector))
        compared = self._validation.compare(start, trained)
        choices = {"start": start, "detector": with_detector_of(trained, start), "trained": trained}
        best = choices[compared["kept"]]
        return best._replace(outcome={**best.outcome, "fine_tuning": compared})

    # A recipe for another kind of titler overrides the methods below.

    def _choose_sentences(self) -> Added | None:
        return choose_sentences(self._job)

    def _needed_words(self) -> Sequence[str]:
        """Texts whose words the vocabulary must hold."""
        return ()

    def _build_captioner(self) -> Captioner | None:
        """An untrained captioner, in place of the one that the config names."""
        return None

    def _prepare_captioner(self) -> dict[str, Stage]:
        """Runs the stages that the captioner needs before it is trained."""
        return {}

    def _finished(self, networks: Titler, outcome: Mapping[str, Any]) -> Titler:
        return finished(networks, self._job.config, outcome)

    def _tune(self, trained: Networks, validation: Validation) -> Networks:
        """Settles what is not learnt by gradient."""
        return trained

    def _further_outcome(self) -> dict[str, Any]:
        return {}


def _picks_by_title_as_shipped(config: TitleConfig) -> bool:
    """Whether this is a variant that uses equation 4. A user's own stages run as they are given."""
    if config.variant not in ("hl", "hl-0", "hl-web-aug"):
        return False
    return list(config.stages) == read_yaml(catalogue.find("variant", config.variant))["stages"]
