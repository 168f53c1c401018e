"""What an operator sees: one JSON object a line on stderr, and Prometheus metrics."""

import logging
import time
from http import HTTPMethod

import structlog
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.problems import documented

LONGEST_LOGGED_PATH = 200
POLLED_ROUTES = ("/healthz", "/metrics")
REQUESTS = Counter("evodesigner_requests", "Requests answered.", ["method", "route", "status"])
SECONDS = Histogram(
    "evodesigner_request_seconds",
    "Time to answer a request.",
    ["method", "route"],
    buckets=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
)

router = APIRouter(tags=["operation"])
log = structlog.get_logger()


def log_as_json() -> None:
    """For the whole process, the libraries' logs included."""
    facts: list[structlog.typing.Processor] = [
        structlog.processors.TimeStamper("iso"),
        structlog.processors.add_log_level,
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*facts, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(structlog.processors.JSONRenderer(), foreign_pre_chain=facts)
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.getLogger("alembic").setLevel(logging.WARNING)
    logging.captureWarnings(True)


class Observer:
    """Counts, times and logs each request. Headers, queries and bodies stay out of the log."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_noting_status)
        finally:
            if scope["type"] == "http":
                _record(scope, status, time.perf_counter() - start)


def _record(scope: Scope, status: int, seconds: float) -> None:
    # Labels come from fixed sets, so that no client can make the metrics grow.
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    route = getattr(scope.get("route"), "path", "other")
    REQUESTS.labels(method, route, status).inc()
    SECONDS.labels(method, route).observe(seconds)
    if status != 200 or route not in POLLED_ROUTES:
        path = scope["path"][:LONGEST_LOGGED_PATH]
        log.info("request", method=method, path=path, status=status, milliseconds=round(1000 * seconds, 1))


@router.get("/metrics", response_class=PlainTextResponse, responses=documented({}))
def get_metrics() -> Response:
    """This process's metrics, in Prometheus's text format."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
