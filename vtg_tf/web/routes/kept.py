"""The work of the routes that take JSON: what a caller has kept of earlier answers."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from fastapi import HTTPException

from vtg_tf.analysis.video import Video
from vtg_tf.data.annotation import Chapter
from vtg_tf.library.sheet import sheet_bytes
from vtg_tf.model import Model
from vtg_tf.render import chapter_lists, subtitles
from vtg_tf.results import NamedEvent
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video import clutter, finder
from vtg_tf.video.backbones import DEFAULT_BACKBONE
from vtg_tf.web import refusals, responses
from vtg_tf.web.payloads import bodies, features, speech
from vtg_tf.web.routes.receiving import check_length
from vtg_tf.web.routes.videos import listed_highlights
from vtg_tf.web.settings import Settings

_SHEET_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl",
}


def find(model: Model, settings: Settings, asked: bodies.FindRequest) -> dict[str, Any]:
    """The moments in which the text is seen or said."""
    if not model.can_search and all(each.speech is None for each in asked.videos):
        cause = "its models' backbone reads no text"
        raise HTTPException(404, f"This service can search only speech: {cause}.")
    for each in asked.videos:
        check_length(each.video, each.duration, settings)
    cards = (each.card for each in model.source.predictors())
    card = next((each for each in cards if each.backbone == DEFAULT_BACKBONE), None)
    skipped, sparse = [], []

    def videos() -> Iterator[Video | Transcript]:
        """Named by their numbers, since a search takes a name for a path on this machine."""
        for number, each in enumerate(asked.videos):
            said = speech.unpack(
                each.speech or (), video=str(number), duration=each.duration, language=each.language
            )
            if not (card and each.features):
                yield said
                continue
            try:
                video = features.unpack(each.features, each.video, card)
            except features.OtherModelsError:
                skipped.append(each.video)
                yield said
                continue
            if features.is_sparse(each.features, video, card):
                sparse.append(each.video)
            video.name, video.transcript = said.video, said
            yield video

    with refusals.blaming_the_request():
        matches = model.search(asked.text, videos(), top=asked.top)
    missed = "a short moment may be missed in the `sparse` videos: analyse them again"
    names = [each.video for each in asked.videos]
    return {
        "moments": [x.as_dict() | {"video": names[int(x.video)]} for x in matches.moments],
        "warning": "; ".join(filter(None, [matches.warning, missed if sparse else None])) or None,
        "weak": matches.warning is not None,
        "skipped": skipped,
        "sparse": sparse,
    }


def highlights(model: Model, settings: Settings, asked: bodies.HighlightsRequest) -> dict[str, Any]:
    """Several highlights, from the features."""
    if not (titler := model.source.find("title")):
        raise HTTPException(404, "This service has no title model.")
    check_length(asked.video, asked.features.duration, settings)
    video = {"title": features.unpack(asked.features, asked.video, titler.card)}
    with refusals.blaming_the_request():
        title = model.analysis(video, highlights=asked.count, highlight_seconds=asked.seconds).title
    assert title
    return {"highlights": listed_highlights(title)}


def lay_out(asked: bodies.SubtitlesRequest) -> dict[str, Any]:
    """The subtitles of the events and of the speech, as far as there are any."""
    answer = {} if asked.events is None else _story(asked)
    if asked.speech is not None:
        said = speech.unpack(
            asked.speech, video="", duration=asked.duration, language=asked.language
        )
        answer["speech_subtitles"] = {"srt": subtitles.srt(said), "vtt": subtitles.vtt(said)}
    return answer


def _story(asked: bodies.SubtitlesRequest) -> dict[str, Any]:
    duration = asked.duration
    events = [
        NamedEvent(each.start, min(each.end, duration), " ".join(each.sentence.split()), each.name)
        for each in sorted(asked.events or (), key=lambda each: each.start)
        if each.sentence.strip()
    ]
    if isinstance(asked.chapters, str):
        lines, chapters = asked.chapters, chapter_lists.parse(asked.chapters)
    else:
        chapters = _listed(asked.chapters)
        if asked.chapters is None or asked.chapters_follow == "events":
            chapters = subtitles.event_chapters(events, duration)
        lines = subtitles.chapter_list(chapters)
    return {
        "paragraph": " ".join(event.sentence for event in events),
        "chapters": [chapter._asdict() for chapter in chapters],
        "subtitles": {
            "srt": subtitles.srt(events),
            "vtt": subtitles.vtt(events),
            "chapters": lines,
        },
        "subtitle_warnings": subtitles.warnings(events, duration, "vtt"),
        "chapter_warnings": chapter_lists.warnings(lines, duration),
    }


def _listed(chapters: list[bodies.Chapter] | None) -> tuple[Chapter, ...]:
    return tuple(Chapter(each.start, each.name) for each in chapters or ())


def sheet(asked: bodies.SheetRequest, form: str) -> responses.Download:
    """The file that `vtg analyze` would write."""

    def chapters(video: bodies.SheetRow) -> str:
        if video.chapters and isinstance(video.chapters, str):
            return video.chapters
        lines = video.subtitles and video.subtitles.chapters
        return lines or subtitles.chapter_list(_listed(video.chapters or None))

    def cells(video: bodies.SheetRow) -> dict[str, Any]:
        row = video.model_dump()
        start, end = video.highlight or (None, None)
        times = {"duration": video.duration, "highlight_start": start, "highlight_end": end}
        row |= {column: time and round(time, 3) for column, time in times.items()}
        return row | {"chapters": chapters(video).strip() or None}

    content = sheet_bytes(map(cells, asked.videos), form)
    return responses.Download(content, f"videos.{form}", _SHEET_TYPES[form])


def videos_among(asked: bodies.FolderRequest) -> dict[str, Any]:
    """By their names alone. They are never opened."""
    given = {PurePosixPath(path): path for path in asked.paths if PurePosixPath(path).stem}
    kept = clutter.without_clutter(given)
    endings = clutter.VIDEO_SUFFIXES | finder.RARER_SUFFIXES
    return {"videos": [given[path] for path in kept if path.suffix.lower() in endings]}
