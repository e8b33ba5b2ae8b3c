"""Counts a study's answers, with intervals.

Answers about one video are not independent, so the video is the unit: each counts once, with its
raters' answers averaged. The intervals therefore describe these raters on more videos.
"""

import collections
import dataclasses
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence

from vtg_tf.study.answers import Answer
from vtg_tf.study.design import QUESTIONS, Study

_Z = statistics.NormalDist().inv_cdf(0.975)
_Credit = dict[str | None, float]  # One answer's vote, by system. None is "on par".


@dataclasses.dataclass(frozen=True)
class Share:
    """How often raters gave one verdict.

    Attributes:
        question: What was compared, or asked.
        verdict: What was answered.
        percent: The mean over videos.
        low: With `high`, its 95% Wilson interval, with the videos as the sample size.
        videos: The number of videos with an answer.
        answers: The number of answers.
        p_value: On a title's `better` row: a two-sided sign test of better against worse.
    """

    question: str
    verdict: str
    percent: float
    low: float
    high: float
    videos: int
    answers: int
    p_value: float | None = None


def tally(study: Study, answers: Iterable[Answer]) -> list[Share]:
    """For titles, better, on par and worse in each pair. For paragraphs, who is best how often."""
    answers = [answer for answer in answers if answer.choices]
    shares = []
    for systems in study.matchups:
        shown = [answer for answer in answers if set(answer.systems) == set(systems)]
        for question in QUESTIONS[study.kind] if shown else ():
            votes = collections.defaultdict(list)
            for answer in shown:
                votes[answer.video].append(_credit(study, answer, question))
            if study.kind == "title":
                shares += _title_shares(*systems, votes=votes)
            else:
                shares += [_share(question, f"{s} is best", votes, [s]) for s in systems]
                shares.append(_share(question, "on par", votes, [None]))
    return shares


def _credit(study: Study, answer: Answer, question: str) -> _Credit:
    """Systems that wrote the very same text share a vote for it. If all did, they are on par."""
    chosen, texts = answer.choices[question], study.texts[answer.video]
    winners = [s for s in answer.systems if chosen is not None and texts[s] == texts[chosen]]
    if len(winners) in (0, len(answer.systems)):
        return {None: 1.0}
    return {system: 1 / len(winners) for system in winners}


def _title_shares(system: str, other: str, *, votes: Mapping[str, list[_Credit]]) -> list[Share]:
    question = f"{system} against {other}"
    margins = [sum(v.get(system, 0) - v.get(other, 0) for v in cast) for cast in votes.values()]
    wins, losses = sum(m > 0 for m in margins), sum(m < 0 for m in margins)
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    p_value = min(1.0, 2 * tail / 2 ** (wins + losses))
    return [
        dataclasses.replace(_share(question, "better", votes, [system]), p_value=p_value),
        _share(question, "on par", votes, [None]),
        _share(question, "worse", votes, [other]),
        _share(question, "on par or better", votes, [system, None]),
    ]


def _share(
    question: str, verdict: str, votes: Mapping[str, list[_Credit]], counted: Sequence[str | None]
) -> Share:
    share = statistics.fmean(
        statistics.fmean(sum(vote.get(key, 0) for key in counted) for vote in cast)
        for cast in votes.values()
    )
    pull = _Z**2 / len(votes)
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = max(middle - reach, 0.0), min(middle + reach, 1.0)
    answers = sum(map(len, votes.values()))
    return Share(question, verdict, 100 * share, 100 * low, 100 * high, len(votes), answers)
