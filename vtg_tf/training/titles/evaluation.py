"""Scores a trained titler on a split."""

from typing import Any

import numpy as np

from vtg_tf.data.dataset import Split
from vtg_tf.evaluation.protocols import score_captions
from vtg_tf.metrics.highlights import average_precision, hit_at_1
from vtg_tf.training.task import Evaluation
from vtg_tf.training.titles import labels
from vtg_tf.training.titles.inference import TitlerInference


def score_titles(
    inference: TitlerInference, split: Split, *, true_spans: bool, java: bool
) -> Evaluation:
    """Titles every video that has a reference. The window is picked without seeing the title.

    Args:
        inference: The trained titler.
        split: What to score.
        true_spans: Whether the labelled highlights take the place of the detector's.
        java: Whether to use Java, for METEOR and PTB tokens, where it is installed.
    """
    wanted = labels.titled(split)
    located = inference.locate(split, wanted)
    spans = labels.true_spans(split) if true_spans else located.spans
    detects = inference.titler.detector is not None and not true_spans
    truth = labels.true_clips(split, inference.titler.windows) if detects else {}

    results: list[dict[str, Any]] = []
    for index, title in inference.caption(split, spans, wanted).items():
        video = split.videos[index]
        highlight = split.to_seconds(spans[index], video)
        result = {"video": video.id, "duration": video.labels.duration}
        results.append({**result, "title": title, "highlight": highlight})
        if index in truth:
            pair = located.curves[index], truth[index]
            results[-1]["highlight_AP"] = 100 * average_precision(*pair)
            results[-1]["highlight_hit"] = 100 * hit_at_1(*pair)

    references = {video.id: video.labels for video in split.videos if video.labels.titles}
    report = score_captions(
        {result["video"]: result["title"] for result in results},
        {video: known.titles for video, known in references.items()},
        split=split.name,
        events="true" if true_spans else "predicted" if detects else "none",
        java=java,
    )
    scores = report.as_dict()
    for name, field in (("highlight_mAP", "highlight_AP"), ("highlight_hit@1", "highlight_hit")):
        if values := [result[field] for result in results if field in result]:
            scores[name] = float(np.mean(values))
    if true_spans and (unlabelled := sum(not one.highlights for one in references.values())):
        report.notes.append(f"{unlabelled} videos have no labelled highlight, so all was shown.")
    return Evaluation(scores, results, references, report.notes)
