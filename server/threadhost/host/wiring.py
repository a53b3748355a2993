"""Which parts a host is made of."""

import importlib
from collections.abc import Awaitable, Callable
from pathlib import Path

from threadhost import paths
from threadhost.acp.launcher import Launcher
from threadhost.config import ConfigFile
from threadhost.features.forks.feature import Forks
from threadhost.features.review.feature import Review
from threadhost.features.search.feature import Search
from threadhost.features.tools.feature import ClientTools
from threadhost.features.transcripts.feature import Transcripts
from threadhost.features.workspace.feature import Workspace
from threadhost.frontends.lsp import connection as lsp
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.actor import Context
from threadhost.runtime.committer import Committer
from threadhost.runtime.registry import ThreadRegistry
from threadhost.services import Hello, Services
from threadhost.store.database import Database

Frontend = Callable[[BufferedStream, Hello, Services], Awaitable[None]]


def _later(module: str) -> Frontend:
    """Imported at first use: most hosts never need it, and would pay for it in memory."""
    return lambda stream, hello, services: importlib.import_module(module).serve(stream, hello, services)


FRONTENDS: dict[str, Frontend] = {
    "lsp": lsp.serve,
    "acp": _later("threadhost.frontends.acp.connection"),
    "mcp": _later("threadhost.frontends.mcp.connection"),
    "serve": _later("threadhost.host.serving"),
}


def assemble(database: Database) -> Services:
    folder = Path(paths.state_dir())
    launcher = Launcher(folder)
    launcher.kill_leftovers()
    context = Context(Committer(database), ConfigFile(paths.config_file()), launcher)
    services = Services(ThreadRegistry(context), folder)
    if database.set_aside:
        services.warnings.append(f"The store was damaged. It is kept as {database.set_aside}, and a new one was begun.")
    # Hooks run in this order: outside turns are caught up with before a checkpoint is taken.
    context.features += [
        Transcripts(),
        ClientTools(folder),
        Workspace(services.buffers, context.config),
        Review(services),
        Forks(services),
        Search(services),
    ]
    services.threads.recover()
    return services
