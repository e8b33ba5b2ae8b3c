"""The service, put together."""

import dataclasses
from pathlib import Path
from typing import Any

import prometheus_client as prometheus
from fastapi import Depends, FastAPI, HTTPException, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import vtg_tf
from vtg_tf.errors import VtgError
from vtg_tf.export.signatures import CANDIDATES, MAX_CANDIDATES
from vtg_tf.inference.local import LocalSource
from vtg_tf.io import runtime
from vtg_tf.io.sockets import is_loopback
from vtg_tf.model import Model
from vtg_tf.reports import viewer
from vtg_tf.speech import languages
from vtg_tf.web import guards, monitoring, refusals
from vtg_tf.web.payloads import bodies, schemas
from vtg_tf.web.routes.cuts import cutting_routes
from vtg_tf.web.routes.library import library_routes
from vtg_tf.web.routes.sheet_search import sheet_routes
from vtg_tf.web.routes.speech import speech_routes
from vtg_tf.web.routes.videos import title_needs_video, video_routes
from vtg_tf.web.settings import Settings
from vtg_tf.web.work import Queue

_PAGE = Path(__file__).with_name("page")


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"] = bodies.definitions() | document["components"]["schemas"]
        return document


def create_app(model: Model, settings: Settings) -> FastAPI:
    """The page and the API for `model`."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = _App(title="vtg-tf", version=vtg_tf.__version__, docs_url=None, redoc_url=None)
    queue = Queue(workers=settings.workers, waiting=settings.queue)
    # An edit or a search takes a moment, and must not wait for other people's videos.
    quick = Queue(workers=settings.workers, waiting=settings.queue)
    app.state.queues = (queue, quick)
    metrics = monitoring.Metrics(lambda: queue.taken + quick.taken)
    refusals.install(app)
    app.add_middleware(guards.BrowserGuard, local=is_loopback(settings.host))
    app.add_middleware(monitoring.Counting, metrics=metrics)
    private = [Depends(guards.require_token(settings.token))] if settings.token else []

    app.include_router(video_routes(model, settings, queue, metrics), dependencies=private)
    app.include_router(speech_routes(model, settings, queue), dependencies=private)
    app.include_router(cutting_routes(settings, queue), dependencies=private)
    app.include_router(library_routes(model, settings, quick), dependencies=private)
    if settings.sheet:
        app.include_router(sheet_routes(model, settings, queue, quick), dependencies=private)

    @app.get("/api/abilities", summary="What the models can do", dependencies=private)
    def abilities() -> schemas.Abilities:
        networks = {each.card.task: each for each in model.source.predictors()}
        suggests = "title" in networks and CANDIDATES in networks["title"].signature_names
        return schemas.Abilities(
            tasks=list(networks),
            max_candidates=MAX_CANDIDATES if suggests else 0,
            max_highlights=bodies.MAX_HIGHLIGHTS if "title" in networks else 0,
            title_needs_video=title_needs_video(model),
            can_search=model.can_search,
            has_sheet=bool(settings.sheet),
            languages=languages.codes() if model.listens else [],
        )

    @app.get("/api/models", summary="Each model's card, by task", dependencies=private)
    def models() -> dict[str, Any]:
        return {each.card.task: dataclasses.asdict(each.card) for each in model.source.predictors()}

    @app.get("/api/limits", summary="What an upload must keep to")
    async def limits() -> dict[str, Any]:
        sizes = {"max_upload_mb": settings.max_upload_mb, "max_minutes": settings.max_minutes}
        return {
            **sizes,
            "max_json_mb": settings.max_json_mb,
            "needs_token": settings.token is not None,
        }

    @app.get("/healthz", summary="Whether the process is alive")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz", summary="Whether the models can be reached")
    def readiness() -> dict[str, str]:
        try:
            model.source.predictors()
        except VtgError as error:
            raise HTTPException(503, str(error)) from error
        return {"status": "ok"}

    @app.get("/metrics", summary="Prometheus metrics", dependencies=private)
    def scrape() -> Response:
        text = prometheus.generate_latest(metrics.registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    if isinstance(model.source, LocalSource):
        runtime.start()
        from vtg_tf.web.routes.tf_serving import tf_serving_routes

        app.include_router(tf_serving_routes(model.source, settings, queue), dependencies=private)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_PAGE / "docs.html")

    app.mount("/page", StaticFiles(directory=_PAGE, follow_symlink=True))
    app.mount("/viewer", StaticFiles(directory=viewer.FILES, follow_symlink=True))
    return app
