"""The routes, and the server that runs them in a thread of its own."""

import mimetypes
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp
from starlette.websockets import WebSocket

from shadowloc.errors import ShadowlocError
from shadowloc.serve.calibration.calibrator import Calibrator, CalibratorView
from shadowloc.serve.monitor import Monitor
from shadowloc.serve.store import Store
from shadowloc.serve.web.bodies import read_body
from shadowloc.serve.web.commands import Command, Commands
from shadowloc.serve.web.guard import PUBLIC_PATH, Guard
from shadowloc.serve.web.hub import Hub
from shadowloc.serve.web.layout import plan_image, show_layout
from shadowloc.serve.web.pages import PAGE, page_html
from shadowloc.serve.zone_edit import ZoneChangedError

_MOST_COMMAND_BYTES = 65536
_JSON = "application/json"

mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers will not run


def make_app(
    hub: Hub,
    monitor: Monitor,
    calibrator: Calibrator,
    store: Store,
    token: str | None,
    more_routes: Sequence[Route],
) -> ASGIApp:
    commands, decoder = Commands(monitor, calibrator, store), msgspec.json.Decoder(Command)

    def show_calibrator(view: CalibratorView) -> None:
        if not view.guidance:  # the model may be new
            show_layout(hub, monitor)
        hub.put("tutor", view)

    show_calibrator(calibrator.view)
    calibrator.listeners.append(show_calibrator)
    hub.put("snapshot", monitor.snapshot)
    monitor.listeners.append(lambda snapshot: hub.put("snapshot", snapshot))

    async def index(_: Request) -> Response:
        return HTMLResponse(page_html("page/index.html"))

    async def image(_: Request) -> Response:
        path = plan_image(monitor.site)
        return FileResponse(path) if path else Response(status_code=404)

    async def state(_: Request) -> Response:
        return Response(hub.state(), media_type=_JSON)

    async def stream(page: WebSocket) -> None:
        await hub.stream(page, calibrator.heard)

    async def command(request: Request) -> Response:
        try:
            body = await read_body(request, "a command", _JSON, _MOST_COMMAND_BYTES)
            text = await run_in_threadpool(commands.execute, decoder.decode(body))
        except HTTPException as error:
            return _reply(error.detail, error.status_code)
        except ZoneChangedError as error:
            return Response(
                msgspec.json.encode({"text": str(error), "zone": error.zone}), 400, media_type=_JSON
            )
        except (ShadowlocError, OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            return _reply(str(error), 400)
        show_layout(hub, monitor)
        return _reply(text)

    routes = [
        Route("/", index),
        Mount(PUBLIC_PATH, StaticFiles(directory=PAGE)),
        Route("/api/plan", image),
        Route("/api/state", state),
        Route("/api/command", command, methods=["POST"]),
        WebSocketRoute("/api/stream", stream),
        *more_routes,
    ]
    return Guard(Starlette(routes=routes), token)


def _reply(text: str, status: int = 200) -> Response:
    return JSONResponse({"text": text}, status)


@contextmanager
def running(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        ws="wsproto",
        ws_max_size=_MOST_COMMAND_BYTES,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # it would hold the token
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    config.load()
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), name="web", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
