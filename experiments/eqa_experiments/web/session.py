"""One page's conversation with the server."""

import logging
from typing import Any, ClassVar, Literal, Protocol

from anyio import CapacityLimiter, to_thread
from fastapi import WebSocket, WebSocketDisconnect, status
from pydantic import TypeAdapter, ValidationError

from eqa.errors import InputError

MAX_MESSAGE_BYTES = 4096

Reply = dict[str, Any]
Move = Literal["forward", "left", "right"]

logger = logging.getLogger(__name__)


class Session(Protocol):
    """`messages` is all that its page may send."""

    messages: ClassVar[TypeAdapter[Any]]

    def handle(self, message: Any) -> Reply:
        """Called on a worker thread, one message at a time. The page is shown the text of an `InputError`."""

    def close(self) -> None:
        """The page has gone."""


async def converse(socket: WebSocket, session: Session, threads: CapacityLimiter) -> None:
    """Reply to each message until the page leaves, or sends what it should not."""
    try:
        while (received := await socket.receive())["type"] == "websocket.receive":
            try:
                message = session.messages.validate_json(received.get("text") or "", strict=True)
            except ValidationError:
                return await socket.close(status.WS_1008_POLICY_VIOLATION, "malformed message")
            await socket.send_json(await to_thread.run_sync(_reply, session, message, limiter=threads))
    except WebSocketDisconnect:
        return


def _reply(session: Session, message: Any) -> Reply:
    try:
        return session.handle(message)
    except InputError as error:
        return {"type": "error", "text": str(error)}
    except OSError as error:
        logger.error("eqa: %s", error)
        return {"type": "error", "text": f"The server could not save that ({error.strerror}). Please try again."}
