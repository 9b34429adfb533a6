"""Who may talk to the server. There are no cookies, so a browser lends another site no rights of ours."""

import html
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from shadowloc.serve.web.address import is_loopback
from shadowloc.serve.web.pages import page_html

PUBLIC_PATH = "/page/"  # the scripts and the style, which say nothing of any room
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """`token` is None on loopback."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if refusal := self._refusal(HTTPConnection(scope)):
            app = _refused(scope, refusal)
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        # Another site can point a name of its own at 127.0.0.1. With a token, that gains it nothing.
        if self._token is None and not _names_loopback(host):
            return "This server answers only to localhost. For other devices, start it with --listen 0.0.0.0."
        followed_link = path == "/" and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        if foreign or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return "Other web sites may not use this server."
        if self._token is None or path.startswith(PUBLIC_PATH):
            return ""
        given = request.query_params.get("token") or headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return (
                f"This link's token {'is wrong, or has been replaced' if given else 'is missing'}. "
                "Open the new link that host serve printed when it started, or scan its QR code."
            )
        return ""


def _refused(scope: Scope, reason: str) -> ASGIApp:
    if scope["type"] != "http":
        return WebSocketClose()
    if scope["path"] != "/":
        return PlainTextResponse(reason, 403)
    return HTMLResponse(page_html("refusal.html").replace("{reason}", html.escape(reason)), 403)


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
