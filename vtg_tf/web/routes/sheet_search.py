"""The routes that search the sheet of `vtg serve --sheet`, and show moments of its videos."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from vtg_tf.io.progress import log
from vtg_tf.model import Model
from vtg_tf.video.media.cutting import save_clip
from vtg_tf.video.media.thumbnail import frame_jpeg
from vtg_tf.video.media.timeline import scan
from vtg_tf.web import refusals, responses
from vtg_tf.web.payloads import schemas
from vtg_tf.web.responses import Download, download_name
from vtg_tf.web.routes.receiving import check_length
from vtg_tf.web.settings import Settings
from vtg_tf.web.work import Job, Queue

_HEIGHT = 480  # Of a clip. It is for watching, and the file itself is never sent.

_Text = Annotated[str, Query(max_length=500, description="What is seen, or what is said.")]
_Top = Annotated[int, Query(ge=1, le=100, description="The most moments to give.")]
_Video = Annotated[str, Query(max_length=4096, description="A moment's `video`.")]
_Time = Annotated[float, Query(ge=0, allow_inf_nan=False, description="In seconds.")]


def sheet_routes(model: Model, settings: Settings, slow: Queue, quick: Queue) -> APIRouter:
    """/api/library/find, /api/library/frame and /api/library/clip."""
    assert settings.sheet
    sheet, stall = Path(settings.sheet), settings.stall_seconds
    (search := model.finder.sheet(sheet)).check()
    router = APIRouter(prefix="/api/library")
    in_turn, at_once = Depends(slow.admit), Depends(quick.admit)

    def file_of(video: str) -> Path:
        if not (file := search.file(video)):
            raise HTTPException(404, f"{video}: the library has no such video file.")
        return file

    @router.post("/find", summary="The library's best moments", response_model=schemas.Matches)
    async def find(
        request: Request, job: Annotated[Job, at_once], text: _Text, top: _Top = 10
    ) -> Response:
        def work() -> dict[str, Any]:
            with refusals.blaming_the_request():
                found = model.find(text, sheet, top=top)
            for failure in found.failures:
                log.error("error: %s", failure.error)
            if found.failures and not found.moments:
                raise HTTPException(500, "The library cannot be read. The service's log says why.")
            moments = [moment.as_dict() for moment in found.moments]
            doubts = {"warning": found.warning, "weak": bool(found.warning)}
            return {"moments": moments, **doubts, "skipped": [], "sparse": []}

        return await responses.respond(request, job, work, stall=stall)

    @router.post("/frame", summary="A frame of one of its videos", response_class=Response)
    async def frame(
        request: Request, job: Annotated[Job, at_once], video: _Video, at: _Time
    ) -> Response:
        def work() -> Download:
            picture = frame_jpeg(file := file_of(video), min(at, scan(file).duration))
            return Download(picture, download_name(video, ".jpg"), "image/jpeg")

        return await responses.respond(request, job, work, stall=stall)

    @router.post("/clip", summary="A part of one of its videos, at 480p", response_class=Response)
    async def clip(
        request: Request, job: Annotated[Job, in_turn], video: _Video, start: _Time, end: _Time
    ) -> Response:
        def work() -> Download:
            span = start, min(end, scan(file := file_of(video)).duration)
            if span[1] - start < 0.01:
                raise HTTPException(400, f"{video}: it has nothing from {start:g} to {end:g} s.")
            check_length("The clip", span[1] - start, settings)
            made = job.folder() / "made.mp4"
            save_clip(
                file, span, made, height=_HEIGHT, on_progress=lambda x: job.report(x, "cutting")
            )
            return Download(made, download_name(video, ".clip.mp4"), "video/mp4")

        return await responses.respond(request, job, work, stall=stall)

    return router
