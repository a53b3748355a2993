"""Which parts a host is made of."""

import importlib
from collections.abc import Awaitable, Callable
from pathlib import Path

from threadhost import paths
from threadhost.agents.launcher import Launcher
from threadhost.config import ConfigFile
from threadhost.faces.lsp import face as lsp
from threadhost.forks.feature import Forks
from threadhost.live.ledger import Ledger
from threadhost.live.thread import Context
from threadhost.live.threads import Threads
from threadhost.review.feature import Review
from threadhost.rpc.link import Link
from threadhost.search.feature import Search
from threadhost.services import Hello, Services
from threadhost.store.database import Database
from threadhost.tools.feature import ClientTools
from threadhost.transcripts.feature import Transcripts
from threadhost.workspace.feature import Workspace

Face = Callable[[Link, Hello, Services], Awaitable[None]]


def _later(module: str) -> Face:
    """Imported at first use: most hosts never need it, and would pay for it in memory."""
    return lambda link, hello, services: importlib.import_module(module).serve(link, hello, services)


FACES: dict[str, Face] = {
    "lsp": lsp.serve,
    "acp": _later("threadhost.faces.acp.face"),
    "mcp": _later("threadhost.faces.mcp.face"),
    "serve": _later("threadhost.host.serving"),
}


def assemble(database: Database) -> Services:
    folder = Path(paths.state_dir())
    launcher = Launcher(folder)
    launcher.kill_leftovers()
    context = Context(Ledger(database), ConfigFile(paths.config_file()), launcher)
    services = Services(Threads(context), folder)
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
