"""Who may ask the server for what. Every request passes through here first."""

import secrets
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

STATIC = "/static/"
_FOR_EVER = "private, max-age=31536000, immutable"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
        "connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class Guard:
    """Refuses a foreign Host or Origin, and all but the page's own files without the token.

    The token is no cookie, since a browser would send that to every other port of this computer.
    """

    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self._app, self._token, self._hosts = app, token.encode(), hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        is_static = scope["path"].startswith(STATIC)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = _FOR_EVER if is_static else "no-store"
                MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
            await send(message)

        app = self._app
        if refusal := self._refusal(HTTPConnection(scope), is_static or scope["path"] == "/"):
            status, message = refusal
            is_http = scope["type"] == "http"
            app = JSONResponse({"message": message}, status) if is_http else WebSocketClose()
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection, is_public: bool) -> tuple[int, str] | None:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:  # another site may point its own name at this address
            return 403, "This server does not answer to that name. Use the address that it printed."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "Other sites may not use this server."
        token = request.headers.get("authorization", "").rpartition(" ")[2]
        token = token or request.query_params.get("token", "")
        if not is_public and not secrets.compare_digest(token.encode(), self._token):
            return 401, "The token is missing or old. Open the address that `dtnd serve` printed."
        return None


async def bounded_body(request: Request, limit_bytes: int) -> bytes:
    """A request's body. One past the limit is refused before it is read, if it says its size."""
    too_large = HTTPException(413, f"That is over the limit of {limit_bytes / 1e6:g} MB.")
    if int(request.headers.get("content-length", 0)) > limit_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit_bytes:
            raise too_large
    return bytes(body)
