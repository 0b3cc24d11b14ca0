"""The routes, and the server that runs them."""

import mimetypes
import socket
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2
import uvicorn
from anyio import CapacityLimiter
from fastapi import FastAPI, HTTPException, Response, WebSocket, status

from eqa.compiled import usable_cores
from eqa.errors import InputError
from eqa_experiments.web.gate import Gate, Gatekeeper
from eqa_experiments.web.session import MAX_MESSAGE_BYTES, Session, converse

MAX_CONNECTIONS = 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Page:
    """What makes a session for each visitor, and the values of the page's template."""

    open_session: Callable[[], Session]
    content: Mapping[str, Any] = field(default_factory=dict)


def make_app(pages: Mapping[str, Page], gate: Gate) -> FastAPI:
    """Each page at /NAME, with its socket at /NAME/socket. The first is also at /."""
    app, documents, sockets = FastAPI(openapi_url=None), _documents(pages, gate), set[WebSocket]()
    app.add_middleware(Gatekeeper, gate=gate)
    # A queue for a few threads evens out the waits. Each page has its own, so that a slow agent holds up no walker.
    threads = {name: CapacityLimiter(usable_cores() + 1) for name in pages}

    @app.get("/")
    @app.get("/{name}")
    async def document(name: str = next(iter(pages))) -> Response:
        if name not in documents:
            raise HTTPException(status.HTTP_404_NOT_FOUND)
        return Response(documents[name], media_type=mimetypes.guess_type(name)[0] or "text/html", headers=_HEADERS)

    @app.websocket("/{name}/socket")
    async def connect(name: str, websocket: WebSocket) -> None:
        if name not in pages or len(sockets) >= MAX_CONNECTIONS:
            return await websocket.close()
        sockets.add(websocket)
        try:
            await websocket.accept()
            with closing(pages[name].open_session()) as session:
                await converse(websocket, session, threads[name])
        finally:
            sockets.remove(websocket)

    return app


def _documents(pages: Mapping[str, Page], gate: Gate) -> dict[str, str]:
    """All that can be fetched, made once. So a request's name is a key here, and never reaches the file system."""
    loader = jinja2.PackageLoader(__package__, "pages")
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    shared = {"pages": list(pages), "query": f"?token={gate.token}" if gate.public else ""}
    static = {file.name: file.read_text("utf-8") for file in files(__package__).joinpath("static").iterdir()}
    return static | {
        name: templates.get_template(f"{name}.html").render(page=name, **shared, **page.content)
        for name, page in pages.items()
    }


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (while")[0]
        raise InputError(f"cannot listen on {host!r}, port {port}: {cause}; choose another --host or --port") from error
    # Otherwise the end of a frame may wait 40 ms for the start of it to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(app: FastAPI) -> uvicorn.Server:
    """Requests are not logged, since their links hold the token and participants' ids."""
    config = uvicorn.Config(
        app,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        # Its own logging set-up would close the handlers of every other library.
        log_config=None,
        log_level="error",
        lifespan="off",
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
