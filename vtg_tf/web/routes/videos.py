"""The routes that give a video to the models."""

import asyncio
import base64
import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from vtg_tf.analysis.highlights import check_request
from vtg_tf.analysis.video import Video
from vtg_tf.errors import InputError, VtgError
from vtg_tf.export import ready_made
from vtg_tf.export.signatures import CANDIDATES, MAX_CANDIDATES
from vtg_tf.io.progress import log
from vtg_tf.model import Model
from vtg_tf.render import subtitles
from vtg_tf.results import Analysis, Title, in_full
from vtg_tf.speech.transcript import Transcript
from vtg_tf.video.media.thumbnail import thumbnail_jpeg
from vtg_tf.web import refusals, responses
from vtg_tf.web.monitoring import Metrics
from vtg_tf.web.payloads import features, schemas, speech
from vtg_tf.web.payloads.bodies import MAX_HIGHLIGHTS
from vtg_tf.web.routes import receiving
from vtg_tf.web.routes.receiving import Upload
from vtg_tf.web.routes.speech import Language, check_language, listen
from vtg_tf.web.settings import Settings
from vtg_tf.web.work import Job, Queue

_ROUTES = {
    "title": ("title", "A video's title and highlight"),
    "describe": ("paragraph", "A video's paragraph, events, chapters and speech"),
    "analyze": (None, "What every model says of a video"),
}


@dataclasses.dataclass(frozen=True)
class _Wanted:
    """The parameters. Those for a titler do nothing where there is none."""

    name: receiving.Name = None
    candidates: Annotated[
        int, Query(ge=0, le=MAX_CANDIDATES, description="Add up to so many titles to choose from.")
    ] = 0
    highlights: Annotated[
        int, Query(ge=0, le=MAX_HIGHLIGHTS, description="Add up to so many highlights.")
    ] = 0
    highlight_seconds: Annotated[
        float | None, Query(gt=0, allow_inf_nan=False, description="The length of each.")
    ] = None
    thumbnail: Annotated[bool, Query(description="Add the thumbnail.")] = False
    features: Annotated[
        bool, Query(description="Add the features, which /api/find and /api/highlights take.")
    ] = False
    speech: Annotated[bool, Query(description="false: do not listen.")] = True
    language: Language = None


def video_routes(model: Model, settings: Settings, queue: Queue, metrics: Metrics) -> APIRouter:
    """/api/title, /api/describe and /api/analyze."""

    def check(task: str | None, wanted: _Wanted) -> None:
        with refusals.blaming_the_request():
            check_request(wanted.highlights, wanted.highlight_seconds)
        check_language(wanted.language)
        if task and not model.source.find(task):
            raise HTTPException(404, f"This service has no {task} model.")
        for each in model.source.predictors(task):
            if not each.card.reads_videos:
                cause = "This model's backbone is unknown, so it takes only features."
                raise HTTPException(400, cause)
            asked = wanted.candidates and each.card.task == "title"
            if asked and CANDIDATES not in each.signature_names:
                raise HTTPException(400, "candidates: this titler is too old to give any.")

    def analyze(task: str | None, job: Job, upload: Upload, wanted: _Wanted) -> dict[str, Any]:
        def observe(*, exact: bool, stage: str | None = None) -> dict[str, Video]:
            report = functools.partial(job.report, stage=stage)
            with receiving.blaming_the_upload(upload.path, upload.name):
                return model.observe(
                    upload.path, task=task, name=upload.name, exact=exact, on_progress=report
                )

        videos = observe(exact=False)
        heard = trouble = None
        if model.listens and wanted.speech and (task != "title" or title_needs_video(model)):
            heard, trouble = _try_to_listen(model, job, upload, wanted.language)
        for video in videos.values():
            video.transcript = heard or Transcript(video=video.name, duration=video.duration)
        job.report(1)
        with receiving.blaming_the_upload(upload.path, upload.name):
            analysis = model.analysis(
                videos,
                candidates=wanted.candidates,
                highlights=wanted.highlights,
                highlight_seconds=wanted.highlight_seconds,
            )
        metrics.video_seconds.inc(analysis.duration)
        answer = _answer(analysis, None if task == "title" else heard, trouble)
        if wanted.thumbnail:
            with contextlib.suppress(InputError):  # The words are worth having without it.
                answer["thumbnail"] = base64.b64encode(_thumbnail(upload, analysis)).decode()
        if not wanted.features:
            return answer
        if not all(video.is_exact for video in videos.values()):
            job.preview(answer)
            videos = observe(exact=True, stage="indexing")
        cards = [each.card for each in model.source.predictors(task)]
        return answer | {"features": features.pack(videos, cards).model_dump()}

    def endpoint(task: str | None) -> Callable[..., Any]:
        async def respond(
            request: Request,
            wanted: Annotated[_Wanted, Depends()],
            job: Annotated[Job, Depends(queue.admit)],
        ) -> Response:
            await asyncio.to_thread(check, task, wanted)
            upload = await receiving.receive(request, job, settings, wanted.name)
            work = functools.partial(analyze, task, job, upload, wanted)
            return await responses.respond(request, job, work, stall=settings.stall_seconds)

        return respond

    router = APIRouter()
    for route, (task, summary) in _ROUTES.items():
        router.post(
            f"/api/{route}",
            name=route,
            summary=summary,
            response_model=schemas.Result,
            **receiving.documented(settings),
        )(endpoint(task))
    return router


def title_needs_video(model: Model) -> bool:
    """Whether titles and highlights depend on frames and speech, and not on the features alone."""
    titler = model.source.find("title")
    return bool(titler and (ready_made.has_card(titler.card) or model.writers.of(titler.card)))


def listed_highlights(title: Title) -> list[dict[str, Any]]:
    """Each with its stills, which /api/thumbnail takes."""
    return [each.as_dict() | {"stills": list(each.stills)} for each in title.highlights]


def _try_to_listen(
    model: Model, job: Job, upload: Upload, language: str | None
) -> tuple[Transcript | None, str | None]:
    """The transcript, or why there is none. What the picture shows is worth having without it."""
    try:
        return listen(model, job, upload, language), None
    except HTTPException as error:
        if error.status_code != 422:
            raise
        cause = error.detail.removeprefix(f"{upload.name}: ").rstrip(".")
    except VtgError as error:
        log.error("error: %s", error)
        cause = "the speech model failed, and the service's log says why"
    return None, f"what is said is missing, as {cause}"


def _answer(analysis: Analysis, heard: Transcript | None, trouble: str | None) -> dict[str, Any]:
    answer = in_full(analysis.results, heard)
    if heard:
        answer["speech"] = speech.pack(heard)
    if trouble:
        answer["warning"] = "; ".join(filter(None, [answer.get("warning"), trouble]))
    if analysis.title and analysis.title.highlights:
        answer["highlights"] = listed_highlights(analysis.title)
    if story := analysis.story:
        of_events = story.chapters == subtitles.event_chapters(story.events, story.duration)
        answer["chapters_follow"] = "events" if of_events else "topics"
    return answer


def _thumbnail(upload: Upload, analysis: Analysis) -> bytes:
    if title := analysis.title:
        return thumbnail_jpeg(upload.path, title.highlight, title.stills)
    return thumbnail_jpeg(upload.path, (0.0, analysis.duration))
