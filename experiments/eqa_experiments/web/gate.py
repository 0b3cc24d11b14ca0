"""Who may talk to the server."""

import hmac
import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


@dataclass(frozen=True)
class Gate:
    """For a server that listens on the IP `address`, and that others may reach by `names`, as through a proxy."""

    address: str
    token: str
    names: tuple[str, ...] = ()

    @property
    def public(self) -> bool:
        return bool(self.names) or not ipaddress.ip_address(self.address).is_loopback

    def refusal(self, request: HTTPConnection) -> str | None:
        """Why a request is turned away, if it is."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._answers_to(host):
            return "This server does not answer to that name. Its owner can add one with --names."
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "Pages of other sites may not use this server."
        if self.public and not hmac.compare_digest(request.query_params.get("token", "").encode(), self.token.encode()):
            return "Open the whole link that you were given, with its token."
        return None

    def _answers_to(self, host: str) -> bool:
        """Another site can point a name of its own at this machine, so only known names will do."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", *map(str.lower, self.names)):
                return True
            if self.public and name == socket.gethostname().lower():
                return True
            return ipaddress.ip_address(name).is_loopback or self.public
        except ValueError:
            return False


@dataclass(frozen=True)
class Gatekeeper:
    """Middleware, so that no route can be left outside the gate."""

    app: ASGIApp
    gate: Gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] != "lifespan" and (refusal := self.gate.refusal(HTTPConnection(scope))):
            answer = PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)
