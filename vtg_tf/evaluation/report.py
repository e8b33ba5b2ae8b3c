"""What a protocol returns: the scores, and everything needed to say what they mean."""

import dataclasses
import functools
import math

from vtg_tf.metrics.statistic import Statistic


@dataclasses.dataclass(kw_only=True)
class Report:
    """Scores on the papers' scale (times 100).

    Attributes:
        protocol: `caption`, `paragraph` or `dense`.
        tokenizer: `ptb`, `python-ptb` or `letters`.
        split: The references' split, if they have one.
        events: Whether the system was given the `true` events or `predicted` its own. It is `none`
            for captions of whole videos, and `unknown` for paragraphs that come without times.
        videos: The ids that were scored, in the order of each statistic's rows.
        missing: The ids that have references and no prediction.
        statistics: For each score, the numbers that it comes from.
        notes: Lines for the user, such as why a score is absent.
    """

    protocol: str
    tokenizer: str = ""
    split: str | None
    events: str
    videos: list[str]
    missing: list[str]
    statistics: dict[str, Statistic] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)

    @functools.cached_property
    def scores(self) -> dict[str, float]:
        """The scores of the whole set. One that applies to no video is left out."""
        scores = {name: statistic.score() for name, statistic in self.statistics.items()}
        return {name: score for name, score in scores.items() if not math.isnan(score)}

    @functools.cached_property
    def per_video(self) -> dict[str, dict[str, float]]:
        """Each video's scores. Those of BLEU and METEOR do not average to the set's."""
        table: dict[str, dict[str, float]] = {video: {} for video in self.videos}
        for name, statistic in self.statistics.items():
            for video, score in zip(self.videos, statistic.per_video().tolist(), strict=True):
                if not math.isnan(score):
                    table[video][name] = score
        return table

    def as_dict(self) -> dict[str, float | int | str]:
        """The one flat object that `--format=json` prints."""
        return {
            **self.scores,
            "protocol": self.protocol,
            "tokenizer": self.tokenizer,
            "split": self.split or "all",
            "events": self.events,
            "videos_scored": len(self.videos),
            "videos_missing": len(self.missing),
        }
