"""The routes. docs/page.md lists them."""

import asyncio
import mimetypes
import secrets
from collections.abc import Awaitable
from contextlib import aclosing, suppress
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from dtnd.errors import DtndError
from dtnd.files.limits import MAX_FILE_BYTES
from dtnd.serve.actions import find_action
from dtnd.serve.guard import STATIC, bounded_body
from dtnd.serve.jogging import HeldJogs, Jog
from dtnd.serve.problems import Problem, problem_of
from dtnd.serve.session import Session

MAX_REQUEST_BYTES = 100_000
_STATIC_FOLDER = Path(__file__).with_name("static")
_GONE = "That is out of date, or was never here."


def make_app(session: Session) -> Starlette:
    hub, connection = session.hub, session.connection
    # A name for this run alone lets browsers keep the files, so that a reload asks for none.
    static = STATIC + secrets.token_hex(4)

    async def page(_: Request) -> Response:
        return HTMLResponse(_index(static))

    async def status(_: Request) -> Response:
        facts = await connection.fresh_facts()
        return _json(facts) if facts else _json(connection.problem, 503)

    async def version(_: Request) -> Response:
        return _json(hub.version)

    async def ink(request: Request) -> Response:
        return _bytes(session.ink(request.path_params["key"]))

    async def path(request: Request) -> Response:
        drawable = session.composer.drawable
        paths = dict(zip(drawable.job.parts, drawable.paths, strict=True))
        return _bytes(paths.get(request.path_params["crc"]))

    async def report_file(request: Request) -> Response:
        name = request.path_params["name"]
        return _bytes(session.controls.report_files.get(name), mimetypes.guess_type(name)[0])

    async def upload(request: Request) -> Response:
        data = await bounded_body(request, MAX_FILE_BYTES)
        return await answer(session.composer.add_file(request.query_params.get("name", ""), data))

    async def act(request: Request) -> Response:
        area, name = request.path_params["area"], request.path_params["name"]
        if not (run := find_action(session.areas.get(area), area, name)):
            raise HTTPException(404, _GONE)
        return await answer(run(await bounded_body(request, MAX_REQUEST_BYTES)))

    async def answer(work: Awaitable[object]) -> Response:
        """With the version of the state that shows the effect."""
        return _json({"result": await work, "version": hub.version})

    async def live(socket: WebSocket) -> None:
        async def tell() -> None:
            with suppress(WebSocketDisconnect):
                async with aclosing(hub.changes()) as changes:
                    async for message in changes:
                        await socket.send_text(message)

        await socket.accept()
        jogs, telling = HeldJogs(hub, connection, session.tasks), asyncio.create_task(tell())
        try:
            with suppress(msgspec.MsgspecError, KeyError):  # our page sends nothing else
                async for message in socket.iter_text():
                    jogs.want(msgspec.json.decode(message, type=Jog | None))
        finally:
            telling.cancel()
            await jogs.close()

    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text
    routes = [
        Route("/", page),
        Mount(static, StaticFiles(directory=_STATIC_FOLDER)),
        Route("/api/status", status),
        Route("/api/version", version),
        Route("/api/ink/{key}", ink),
        Route("/api/path/{crc:int}", path),
        Route("/api/report/{name}", report_file),
        Route("/api/files", upload, methods=["POST"]),
        Route("/api/{area}/{name}", act, methods=["POST"]),
        WebSocketRoute("/api/live", live),
    ]
    kinds = HTTPException, DtndError, OSError, ClientDisconnect, Exception
    handlers = dict.fromkeys(kinds, _refuse)
    return Starlette(routes=routes, exception_handlers=handlers, lifespan=session.running)


def _index(static: str) -> str:
    """The page names all its modules, so that a browser fetches them at once."""
    modules = sorted(file.relative_to(_STATIC_FOLDER) for file in _STATIC_FOLDER.rglob("*.js"))
    links = [f'<link rel="modulepreload" href="{STATIC}{one.as_posix()}">' for one in modules]
    page = (_STATIC_FOLDER / "index.html").read_text("utf-8")
    return page.replace("</head>", "".join(links) + "</head>").replace(STATIC, f"{static}/")


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json(Problem(error.detail), error.status_code)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=400)
    return _json(problem_of(error), 409 if isinstance(error, DtndError | OSError) else 500)


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _bytes(data: bytes | None, kind: str | None = None) -> Response:
    if data is None:
        raise HTTPException(404, _GONE)
    return Response(data, media_type=kind or "application/octet-stream")
