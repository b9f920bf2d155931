"""The ASGI application: the routes, behind a middleware that guards, times and answers errors."""

import asyncio
import time
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from belated.core.errors import quote
from belated.live.engine import Engine
from belated.live.errors import NotFoundError, UnavailableError
from belated.live.service import page
from belated.live.service.guard import Guard
from belated.live.service.metrics import Metrics
from belated.live.service.paths import encoded_path, unversioned
from belated.live.service.personalizer.routes import add_personalizer
from belated.live.service.refusals import HEADERS, MethodError, answer_to, as_refusal
from belated.live.service.routes import add_routes
from belated.live.service.schema import described, openapi

_PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8"


def create_app(engine: Engine, guard: Guard) -> FastAPI:
    """Return the ASGI application that serves this engine."""
    app = FastAPI(
        title="Belated",
        version="1",  # of the routes, as in /v1
        openapi_url=None,  # and so no Swagger page, which loads scripts from elsewhere
        redirect_slashes=False,
        exception_handlers={404: _no_route, 405: _no_route},
        generate_unique_id_function=lambda route: route.name,
    )
    metrics = Metrics()
    app.add_middleware(_Middleware, guard=guard, metrics=metrics)

    @app.get("/healthz", openapi_extra={"security": [{}]})
    async def health() -> Response:
        """Say that the process is up. It does not ask the database."""
        return JSONResponse({"status": "ok"})

    add_routes(app, engine)
    add_personalizer(app, engine)

    @app.get("/", name="page", response_class=HTMLResponse, **described(200))
    async def show_page(request: Request) -> Response:
        """Show the learners."""
        return await page.show(engine, request)

    @app.get("/metrics", name="metrics", response_class=PlainTextResponse, **described(200))
    async def prometheus() -> Response:
        """Get the metrics, in Prometheus's text format."""
        return Response(await metrics.text(engine), media_type=_PROMETHEUS)

    @app.get("/openapi.json", name="openapi", **described(200))
    async def schema() -> Response:
        """Get this description."""
        return JSONResponse(openapi(app))

    return app


@dataclass
class _Middleware:
    app: ASGIApp
    guard: Guard
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = time.perf_counter()
        # Before the guard, which must see what is routed.
        scope["path"] = path = unversioned(encoded_path(scope))
        if scope["method"] == "HEAD":  # the server, which has its own copy, leaves out the body
            scope = {**scope, "method": "GET"}

        answered = False

        async def observed(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                route = getattr(scope.get("route"), "name", "none")
                self.metrics.observe(route, message["status"], time.perf_counter() - started)
            await send(message)

        try:
            self.guard.check(scope)
            await self.app(scope, receive, observed)
        except Exception as error:
            if answered:  # a download, which can only be cut short
                raise
            await _answer(error, scope)(scope, receive, observed)
        except asyncio.CancelledError:  # the time allowed for a stop has run out
            stopped = UnavailableError("the service has stopped; retry with the same id")
            if not answered:
                await answer_to(stopped, path)(scope, receive, observed)


def _answer(error: Exception, scope: Scope) -> Response:
    """Return the response to an error. A browser that asked for the page gets a page."""
    request = Request(scope)
    if scope["path"] != "/" or "text/html" not in request.headers.get("accept", ""):
        return answer_to(error, scope["path"])
    refusal = as_refusal(error)
    return page.refusal(refusal, request.query_params, HEADERS.get(refusal.status, {}))


async def _no_route(request: Request, _: Exception) -> Response:
    path = request.scope["path"]
    allowed = ", ".join(
        method
        for route in request.app.routes
        if isinstance(route, Route) and route.matches(request.scope)[0] != Match.NONE
        for method in route.methods or ()
    ).replace("GET", "GET, HEAD")
    if not allowed:
        fix = "/openapi.json lists them, and an id in a path must be percent-encoded"
        return answer_to(NotFoundError(f"there is no route {quote(path)}; {fix}"), path)
    refusal = MethodError(f"{quote(path)} does not take {request.method}; use {allowed}")
    answer = answer_to(refusal, path)
    answer.headers["Allow"] = allowed
    return answer
