"""Frames from Helix, parsed into commands."""

import re

from attrs import frozen

from threadhost import jsontext
from threadhost.jsonvalues import an_object
from threadhost.rpc.framing import MAX_MESSAGE

MAX_FRAME = MAX_MESSAGE
_MAX_ID = 256
# Inside a JSON string the quotes are escaped, so this matches only a real key.
_REQUEST_ID = re.compile(rb'"request_id"\s{0,9}:\s{0,9}"([ !#-\[\]-~]{1,%d})"' % _MAX_ID)


@frozen(kw_only=True)
class Chat:
    request_id: str
    message: str
    interaction_id: str | None = None
    thread_id: str | None = None
    agent: str | None = None
    interrupt: bool = False
    typed: bool = False
    """As if typed in an editor, so that Helix expects the message back."""


@frozen(kw_only=True)
class Cancel:
    request_id: str


@frozen(kw_only=True)
class OpenThread:
    thread_id: str
    request_id: str | None = None
    agent: str | None = None


@frozen(kw_only=True)
class QueryUi:
    query_id: str


Command = Chat | Cancel | OpenThread | QueryUi


class BadFrame(Exception):
    """The message says what is wrong and quotes nothing from the frame, so it is safe to log."""

    def __init__(self, reason: str, request_id: str | None = None) -> None:
        super().__init__(reason)
        self.request_id = request_id


def parse(frame: bytes) -> Command | None:
    """None for a frame that asks for nothing: an unknown command, or an echo."""
    if len(frame) > MAX_FRAME:
        raise BadFrame(f"the frame is over the limit of {MAX_FRAME // 2**20} MiB", _salvage_request_id(frame))
    try:
        envelope = jsontext.loads(frame)
    except ValueError:
        raise BadFrame("the frame is not JSON", _salvage_request_id(frame)) from None
    if not isinstance(envelope, dict) or not isinstance(envelope.get("type"), str):
        raise BadFrame("the frame has no type", _salvage_request_id(frame))
    data = _Data(envelope["type"], envelope.get("data"))
    match envelope["type"]:
        case "chat_message" if data.fields.get("role") == "user":
            return None
        case "chat_message" | "simulate_user_input":
            return Chat(
                request_id=data.id("request_id"),
                message=data.text("message"),
                interaction_id=data.optional_id("interaction_id"),
                thread_id=data.optional_id("acp_thread_id"),
                agent=data.optional_id("agent_name"),
                interrupt=data.flag("interrupt"),
                typed=envelope["type"] == "simulate_user_input",
            )
        case "cancel_current_turn":
            return Cancel(request_id=data.id("request_id"))
        case "open_thread":
            return OpenThread(
                thread_id=data.id("acp_thread_id"),
                request_id=data.optional_id("request_id"),
                agent=data.optional_id("agent_name"),
            )
        case "query_ui_state":
            return QueryUi(query_id=data.id("query_id"))
    return None


class _Data:
    def __init__(self, command: str, fields: object) -> None:
        self.command = command
        self.fields = an_object(fields)

    def id(self, key: str) -> str:
        value = self.fields.get(key)
        if not isinstance(value, str) or not _is_id(value):
            raise self._bad(key, f"1 to {_MAX_ID} printable characters")
        return value

    def optional_id(self, key: str) -> str | None:
        return None if self.fields.get(key) in (None, "") else self.id(key)

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        if not isinstance(value, str) or not value:
            raise self._bad(key, "text that is not empty")
        return value

    def flag(self, key: str) -> bool:
        value = self.fields.get(key)
        if not isinstance(value, bool | None):
            raise self._bad(key, "true or false")
        return bool(value)

    def _bad(self, key: str, expected: str) -> BadFrame:
        request_id = self.fields.get("request_id")
        answerable = isinstance(request_id, str) and _is_id(request_id)
        return BadFrame(f"{key} in {self.command} must be {expected}", request_id if answerable else None)


def _is_id(value: str) -> bool:
    return 0 < len(value) <= _MAX_ID and value.isprintable()


def _salvage_request_id(frame: bytes) -> str | None:
    found = _REQUEST_ID.search(frame)
    return found[1].decode() if found else None
