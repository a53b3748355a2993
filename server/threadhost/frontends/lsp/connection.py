"""One LSP connection, from its first byte to its last."""

from lsprotocol import types

from threadhost.api import Api
from threadhost.errors import HostError
from threadhost.frontends.hello import Hello
from threadhost.frontends.lsp import (
    agents,
    blame,
    comments,
    documents,
    forks,
    overview,
    presence,
    review,
    sessions,
    standard,
    steering,
    storage,
    subscriptions,
    threads,
    tools,
    turns,
    worktrees,
)
from threadhost.frontends.lsp.carrying_on import CarryingOn
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.rpc.framing import FramingError
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import open_tasks

METHODS = Methods()
MODULES = (
    steering,
    storage,
    agents,
    subscriptions,
    threads,
    turns,
    forks,
    documents,
    tools,
    review,
    comments,
    blame,
    worktrees,
    sessions,
    overview,
    presence,
    standard,
)
TABLES = [module.METHODS for module in MODULES]


@METHODS.request(types.INITIALIZE)
def initialize(ls: EditorServer, params: types.InitializeParams) -> None:
    client, options = ls.client, ls.options
    client.id, client.reloads = options.client_id or client.id, bool(options.client_id)
    client.name = params.client_info.name if params.client_info else None
    client.origin, client.attended = options.origin, options.attended
    ls.note_folders()
    for table in TABLES:
        for hook in table.initialize_hooks:
            hook(ls)


@METHODS.notification(types.INITIALIZED)
def initialized(ls: EditorServer, params: types.InitializedParams) -> None:
    for warning in ls.api.warnings:
        ls.warn(warning)


@METHODS.notification(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(ls: EditorServer, params: types.DidChangeWorkspaceFoldersParams) -> None:
    ls.note_folders()


ALL_METHODS = [*METHODS, *(method for table in TABLES for method in table)]


def _join(ls: EditorServer) -> None:
    for table in TABLES:
        for hook in table.join_hooks:
            hook(ls)
    ls.cleanup.enter_context(ls.api.clients.connected(ls.client))  # last, so that it unwinds first


async def serve(stream: BufferedStream, hello: Hello, api: Api) -> None:
    async with open_tasks() as tasks:
        ls = EditorServer(stream, hello, api, tasks, ALL_METHODS)
        ls.on_join = lambda: _join(ls)
        ls.peer.after_message = CarryingOn(ls).note
        with ls.cleanup:
            try:
                await ls.peer.run()
            except FramingError as error:
                ls.peer.refuse(None, HostError("invalidParams", str(error)))
