"""The routes that take a video."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from vtg_tf.errors import InputError
from vtg_tf.files import json_text
from vtg_tf.serving.model import Model
from vtg_tf.serving.results import in_full
from vtg_tf.video.timeline import scan
from vtg_tf.web import refusals, schemas
from vtg_tf.web.monitoring import Metrics
from vtg_tf.web.settings import Settings
from vtg_tf.web.uploads import save_body
from vtg_tf.web.work import Job, Queue

_LINES = "application/x-ndjson"
_ROUTES = {
    "title": ("title", "A video's title and highlight"),
    "describe": ("paragraph", "A video's paragraph, events and subtitles"),
    "analyze": (None, "What every model says of a video"),
}
_ABOUT = (
    "Send the video as the body, or as the file of a form: `curl -F video=@clip.mp4`. With "
    f"`Accept: {_LINES}`, the answer is a line of JSON for each report of progress, and then "
    "one with `result`, or with `error` and `status`."
)
_FILE = {"type": "string", "format": "binary"}
_BODY = {
    "required": True,
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": {"video": _FILE}}},
        "application/octet-stream": {"schema": _FILE},
    },
}
_Name = Annotated[str | None, Query(description="The video's name, to repeat in the answer.")]


def video_routes(model: Model, settings: Settings, queue: Queue, metrics: Metrics) -> APIRouter:
    """/api/title, /api/describe and /api/analyze."""

    def check(task: str | None, path: Path, name: str) -> None:
        """Refuses all that can be refused before the work starts, and before a stream does."""
        if task and not model.source.find(task):
            raise HTTPException(404, f"This service has no {task} model.")
        if not all(each.card.reads_videos for each in model.predictors(task)):
            raise HTTPException(400, "This model's backbone is unknown, so it takes only features.")
        with _blaming_the_upload(path, name):
            minutes = scan(path).duration / 60
        if minutes > settings.max_minutes:
            limit = f"the limit is {settings.max_minutes:g}"
            raise HTTPException(413, f"{name}: it lasts {minutes:.1f} minutes, and {limit}.")

    def analyze(task: str | None, job: Job, name: str) -> dict[str, Any]:
        with _blaming_the_upload(job.path, name):
            results = model.analyze(job.path, task=task, on_progress=job.report)
        metrics.video_seconds.inc(results[0].duration)
        return in_full(results) | {"video": name}

    def endpoint(task: str | None) -> Callable[..., Any]:
        async def respond(
            request: Request, job: Annotated[Job, Depends(queue.admit)], name: _Name = None
        ) -> Response:
            sent_as = await save_body(
                request, job.path, limit_mb=settings.max_upload_mb, stall=settings.stall_seconds
            )
            shown = (name or sent_as or "video")[:255]
            await asyncio.to_thread(check, task, job.path, shown)
            if _LINES not in request.headers.get("accept", ""):
                return JSONResponse(await job.run(lambda: analyze(task, job, shown)))
            lines = _lines(request, job, lambda: analyze(task, job, shown))
            return StreamingResponse(lines, media_type=_LINES, headers={"X-Accel-Buffering": "no"})

        return respond

    causes = {
        413: f"Over {settings.max_upload_mb:g} MB, or over {settings.max_minutes:g} minutes.",
        422: "Not a video.",
        503: "The queue is full, or the model server is down.",
    }
    router = APIRouter()
    for route, (task, summary) in _ROUTES.items():
        router.post(
            f"/api/{route}",
            name=route,
            summary=summary,
            description=_ABOUT,
            response_model=schemas.Result,
            responses={x: {"model": schemas.Error, "description": causes[x]} for x in causes},
            openapi_extra={"requestBody": _BODY},
        )(endpoint(task))
    return router


async def _lines(request: Request, job: Job, work: Callable[[], Any]) -> AsyncIterator[str]:
    try:
        async for progress in job.watch(work):
            yield json_text(progress) + "\n"
        last = {"result": job.result()}
    except Exception as error:  # The status has gone out, so the last line must tell.
        status, cause = refusals.explain(error)
        last, request.scope["late_status"] = {"error": cause, "status": status}, status
    yield json_text(last) + "\n"


@contextlib.contextmanager
def _blaming_the_upload(path: Path, name: str) -> Iterator[None]:
    """An error that names the upload is the client's. One about the weights, say, is not."""
    try:
        yield
    except InputError as error:
        if not str(error).startswith(str(path)):
            raise
        raise HTTPException(422, str(error).replace(str(path), name)) from error
