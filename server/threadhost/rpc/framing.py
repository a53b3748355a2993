"""Cutting a byte stream into messages, with no I/O and with bounded memory."""

import re

MAX_MESSAGE = 64 * 1024 * 1024
MAX_HEADER = 8192
_EDGE = 512  # how much of an oversized message is searched for its id, at either end

_ID = rb'"id"\s*:\s*(?:(-?\d{1,18})(?=\s*[,}])|"([\w.:-]*)")'
_PLAIN_FIELD = rb'"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"'
_LEADING_ID = re.compile(rb"\s*\{\s*(?:" + _PLAIN_FIELD + rb"\s*,\s*)*" + _ID)
_TRAILING_ID = re.compile(_ID + rb"(?:\s*,\s*" + _PLAIN_FIELD + rb")*\s*\}\s*\Z")
_LENGTH = re.compile(rb"^content-length:[ \t]*(\d{1,18})[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)


class FramingError(Exception):
    """The stream cannot be followed any further."""


class Oversized:
    """A message that was dropped for its size. `id` is its JSON-RPC id, where that could be seen."""

    reason = f"The message is larger than the limit of {MAX_MESSAGE >> 20} MiB"

    def __init__(self, found: "re.Match[bytes] | None") -> None:
        self.id: int | str | None = found and (int(found[1]) if found[1] else found[2].decode())


class LineFramer:
    """One message a line, as in ACP and MCP."""

    def __init__(self, limit: int = MAX_MESSAGE) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> list[bytes | Oversized]:
        *lines, rest = data.split(b"\n")
        messages: list[bytes | Oversized] = []
        for line in lines:
            if self._partial:
                line = b"".join((self._partial, line))
                self._partial.clear()
            if self._skipping:
                self._skipping = False
            else:
                messages.append(line if len(line) <= self._limit else Oversized(_LEADING_ID.match(line[:_EDGE])))
        if not self._skipping:
            self._partial += rest
        if len(self._partial) > self._limit:
            messages.append(Oversized(_LEADING_ID.match(bytes(self._partial[:_EDGE]))))
            self._partial.clear()
            self._skipping = True
        return messages

    @staticmethod
    def frame(body: bytes) -> bytes:
        return body + b"\n"


class HeaderFramer:
    """Messages behind a Content-Length header, as in LSP."""

    def __init__(self, limit: int = MAX_MESSAGE) -> None:
        self._limit = limit
        self._buffer = bytearray()
        self._length: int | None = None
        self._to_skip = 0
        self._unreported_tail: bytes | None = None

    def feed(self, data: bytes) -> list[bytes | Oversized]:
        self._buffer += data
        messages: list[bytes | Oversized] = []
        while self._buffer:
            if self._to_skip:
                messages += self._skip()
            elif self._length is None:
                if (end := self._buffer.find(b"\r\n\r\n", 0, MAX_HEADER)) < 0:
                    if len(self._buffer) >= MAX_HEADER:
                        raise FramingError("Expected an LSP header, ended by an empty line")
                    break
                if not (length := _LENGTH.search(self._take(end + 4))):
                    raise FramingError("An LSP header has no valid Content-Length")
                self._length = int(length[1]) or None
            elif self._length <= self._limit:
                if len(self._buffer) < self._length:
                    break
                messages.append(self._take(self._length))
                self._length = None
            elif len(self._buffer) < min(_EDGE, self._length):
                break
            else:
                if found := _LEADING_ID.match(bytes(self._buffer[: min(_EDGE, self._length)])):
                    messages.append(Oversized(found))
                self._unreported_tail = None if found else b""
                self._to_skip, self._length = self._length, None
        return messages

    @staticmethod
    def frame(body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def _take(self, count: int) -> bytes:
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken

    def _skip(self) -> list[Oversized]:
        skipped = self._take(self._to_skip)
        self._to_skip -= len(skipped)
        if self._unreported_tail is None:
            return []
        self._unreported_tail = (self._unreported_tail + skipped)[-_EDGE:]
        return [] if self._to_skip else [Oversized(_TRAILING_ID.search(self._unreported_tail))]
