"""Prometheus metrics."""

import time
from collections.abc import Callable

import prometheus_client as prometheus
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)  # Seconds.


class Metrics:
    """One service's metrics. `places_taken` reads the queue."""

    def __init__(self, places_taken: Callable[[], float]) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Counter(
            "vtg_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.latency = prometheus.Histogram(
            "vtg_request_seconds",
            "From a request's headers to its answer's end.",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.video_seconds = prometheus.Counter(
            "vtg_video_seconds", "The length of the videos answered.", registry=registry
        )
        prometheus.Gauge(
            "vtg_queue_places_taken", "Requests that upload, wait or run.", registry=registry
        ).set_function(places_taken)


class Counting:
    """Middleware that counts and times requests, by their route's pattern and never their path."""

    def __init__(self, app: ASGIApp, *, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            if scope["type"] == "http":
                route = getattr(scope.get("route"), "path", "other")
                status = scope.get("late_status", status)  # A stream fails after its 200.
                self._metrics.requests.labels(route, status).inc()
                self._metrics.latency.labels(route).observe(time.perf_counter() - start)
