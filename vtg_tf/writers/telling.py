"""From a video to a result: a network chooses what to tell, and a writer tells it."""

import dataclasses
from collections.abc import Callable
from typing import Self, TypeVar

from vtg_tf.analysis import subject
from vtg_tf.analysis.highlights import check_request, with_highlights
from vtg_tf.analysis.networks import find_events, find_highlight
from vtg_tf.analysis.video import Video
from vtg_tf.errors import DownloadError, UsageError
from vtg_tf.export import ready_made
from vtg_tf.export.signatures import CANDIDATES, MAX_CANDIDATES
from vtg_tf.inference.predictor import Predictor
from vtg_tf.results import Paragraph, Title, opening
from vtg_tf.video.cache import FeatureCache
from vtg_tf.writers import Writer
from vtg_tf.writers.network import NetworkWriter

_Result = TypeVar("_Result", Title, Paragraph)


@dataclasses.dataclass(frozen=True)
class TitleOptions:
    """What a title is to come with. `Model.title` explains them."""

    candidates: int = 0
    highlights: int = 0
    highlight_seconds: float | None = None

    def checked(self, titler: Predictor) -> Self:
        """Refuses what cannot be had, before any video is read."""
        if not 0 <= self.candidates <= MAX_CANDIDATES:
            raise UsageError(f"Ask for up to {MAX_CANDIDATES} candidates, not {self.candidates}.")
        if self.candidates and CANDIDATES not in titler.signature_names:
            raise UsageError(f"{titler}: too old to give candidates. Run `vtg export` again.")
        check_request(self.highlights, self.highlight_seconds)
        return self


def title(video: Video, titler: Predictor, writer: Writer | None, options: TitleOptions) -> Title:
    """With no `writer`, the words are the network's."""
    rows = video.refined_rows
    refined = Video(video.name, rows, video.duration, video.blank, damage=video.damage)
    subject.judge(video, titler)  # It guides the highlight.
    chosen = with_highlights(
        find_highlight(titler, refined),
        video,
        rate=titler.card.rate,
        count=options.highlights,
        seconds=options.highlight_seconds,
        refine=ready_made.has_card(titler.card),
    )
    draft = NetworkWriter(titler, options.candidates).title(video, chosen)
    return _worded(writer.title, video, draft) if writer else draft


def describe(
    video: Video, describer: Predictor, writer: Writer | None, cache: FeatureCache | None
) -> Paragraph:
    """Chapters that a writer leaves as they were, and that follow events, follow its events."""
    from vtg_tf.analysis import topics

    network, chosen = NetworkWriter(describer), find_events(describer, video)
    if topics.is_talk(video.english):
        found = topics.topic_chapters(
            video.english, rows=video.rows, rate=describer.card.rate, cache=cache
        )
        chosen = dataclasses.replace(chosen, chapters=found)
    draft = _described(network.describe(video, chosen), chosen)
    if not writer:
        return draft
    own = _described(_worded(writer.describe, video, draft), draft)
    if own.chapters == draft.chapters:
        own = dataclasses.replace(own, chapters=chosen.chapters)
    return network.describe(video, own)


def _described(own: Paragraph, draft: Paragraph) -> Paragraph:
    """A description that was made of the draft's sentences is made again of the new ones."""
    is_default = own.description == opening(draft.events)
    return dataclasses.replace(own, description="") if is_default else own


def _worded(word: Callable[[Video, _Result], _Result], video: Video, draft: _Result) -> _Result:
    try:
        return word(video, draft)
    except DownloadError as error:
        raise DownloadError(f"{error}\nOr pass --writer=network, which needs no writer.") from error
