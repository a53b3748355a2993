"""JSON-RPC errors, sent and received."""

from typing import Any

from threadhost.errors import HostError, as_host_error

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
REQUEST_CANCELLED = -32800
AUTH_REQUIRED = -32000
RESOURCE_NOT_FOUND = -32002

_ACP_CODES = {"invalidParams": INVALID_PARAMS, "notFound": RESOURCE_NOT_FOUND, "authRequired": AUTH_REQUIRED}


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data

    @classmethod
    def received(cls, body: Any) -> "RpcError":
        if not isinstance(body, dict):
            return cls(INTERNAL_ERROR, str(body))
        code = body.get("code")
        return cls(code if isinstance(code, int) else INTERNAL_ERROR, str(body.get("message", "")), body.get("data"))

    @classmethod
    def of(cls, error: BaseException) -> "RpcError":
        """What an ACP or MCP peer is told of a failed request."""
        if isinstance(error, RpcError):
            return error
        problem = as_host_error(error)
        data = {"code": problem.code} | ({"detail": problem.detail} if problem.detail else {})
        return cls(_ACP_CODES.get(problem.code, INTERNAL_ERROR), problem.message, data)

    @classmethod
    def unknown_method(cls, method: str) -> "RpcError":
        return cls(METHOD_NOT_FOUND, f"Method not found: {method}")

    @property
    def body(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message} | ({} if self.data is None else {"data": self.data})


class PeerGone(HostError):
    """The connection ended before the answer came."""

    def __init__(self) -> None:
        super().__init__("refused", "The connection ended")
