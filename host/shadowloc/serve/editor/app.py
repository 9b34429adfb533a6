"""The editor's routes."""

from collections.abc import Callable
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from shadowloc.errors import ShadowlocError
from shadowloc.files.site_checks import check_walls
from shadowloc.room.placement import in_round_numbers, suggested_nodes
from shadowloc.serve.editor import picture
from shadowloc.serve.editor.drawing import Drawing, Review, Shape, node_shapes, review
from shadowloc.serve.editor.site_file import Opened, SiteFile
from shadowloc.serve.web.bodies import read_body
from shadowloc.serve.web.guard import PUBLIC_PATH, Guard
from shadowloc.serve.web.layout import plan_image
from shadowloc.serve.web.pages import PAGE, page_html
from shadowloc.site import Site

_MOST_DRAWING_BYTES = 1_000_000
_JSON = "application/json"


class _Asked(msgspec.Struct):
    drawing: Drawing
    count: int = 0  # of nodes to suggest
    version: str = ""  # of the file that the drawing began as


def make_editor(file: SiteFile, token: str | None) -> ASGIApp:
    name = file.path.name

    def look_over(asked: _Asked) -> Review:
        return review(asked.drawing.laid_over(Site(())), name, asked.drawing.unit)

    def suggest(asked: _Asked) -> list[Shape]:
        site = asked.drawing.laid_over(Site(()))
        if not site.rooms and not site.outline_m:
            raise ShadowlocError("Draw a room first.")
        check_walls(site, name)
        return node_shapes(in_round_numbers(suggested_nodes(site, asked.count), asked.drawing.unit))

    def save(asked: _Asked) -> Opened:
        return file.save(asked.drawing, asked.version)

    def posted(path: str, job: Callable[[_Asked], object]) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await read_body(request, "a drawing", _JSON, _MOST_DRAWING_BYTES)
            return _json(await run_in_threadpool(job, msgspec.json.decode(body, type=_Asked)))

        return Route(path, endpoint, methods=["POST"])

    async def upload(request: Request) -> Response:
        body = await read_body(request, "a picture", "application/octet-stream", picture.MOST_BYTES)
        return _json(await run_in_threadpool(file.upload, body))

    def image(request: Request) -> Response:
        if uploaded := file.uploads.get(request.path_params.get("name", "")):
            return Response(uploaded.content, media_type=f"image/{uploaded.kind}")
        path = None if request.path_params else plan_image(file.read()[0])
        return FileResponse(path) if path else Response(status_code=404)

    routes = [
        Route("/", lambda _: HTMLResponse(page_html("page/editor/index.html"))),
        Mount(PUBLIC_PATH, StaticFiles(directory=PAGE)),
        Route("/api/site", lambda _: _json(file.open())),
        Route("/api/picture", upload, methods=["POST"]),
        Route("/api/plan", image),
        Route("/api/plan/{name}", image),
        posted("/api/review", look_over),
        posted("/api/suggest", suggest),
        posted("/api/save", save),
    ]
    errors = HTTPException, ShadowlocError, OSError, msgspec.DecodeError, UnicodeDecodeError
    handlers: dict[Any, Any] = dict.fromkeys(errors, _refusal)
    return Guard(Starlette(routes=routes, exception_handlers=handlers), token)


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type=_JSON)


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"text": error.detail}, error.status_code)
    return JSONResponse({"text": str(error)}, 400)
