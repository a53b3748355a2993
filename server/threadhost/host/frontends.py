"""The frontends that a client can ask for, by name."""

from collections.abc import Awaitable, Callable

from threadhost.api import Api
from threadhost.frontends.acp import connection as acp
from threadhost.frontends.hello import Hello
from threadhost.frontends.lsp import connection as lsp
from threadhost.frontends.mcp import connection as mcp
from threadhost.rpc.stream import BufferedStream

Frontend = Callable[[BufferedStream, Hello, Api], Awaitable[None]]

FRONTENDS: dict[str, Frontend] = {"lsp": lsp.serve, "acp": acp.serve, "mcp": mcp.serve}
