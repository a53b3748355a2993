"""One LSP connection, from its first byte to its last."""

from lsprotocol import types

from threadhost.errors import HostError
from threadhost.frontends.lsp import agents, documents, review, sessions, standard, subscriptions, threads, tools, turns
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.rpc.framing import FramingError, HeaderFramer
from threadhost.rpc.stream import BufferedStream
from threadhost.services import Hello, Services

METHODS = Methods()
TABLES = [
    module.METHODS for module in (agents, subscriptions, threads, turns, documents, tools, review, sessions, standard)
]


@METHODS.request(types.INITIALIZE)
def initialize(ls: EditorServer, params: types.InitializeParams) -> None:
    client, options = ls.client, ls.options
    client.id = options.client_id or client.id
    client.name = params.client_info.name if params.client_info else None
    client.origin, client.attended = options.origin, options.attended
    ls.note_folders()
    for table in TABLES:
        for hook in table.initialize_hooks:
            hook(ls)


@METHODS.notification(types.INITIALIZED)
def initialized(ls: EditorServer, params: types.InitializedParams) -> None:
    for warning in ls.services.warnings:
        ls.warn(warning)


@METHODS.notification(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(ls: EditorServer, params: types.DidChangeWorkspaceFoldersParams) -> None:
    ls.note_folders()


ALL_METHODS = [*METHODS, *(method for table in TABLES for method in table)]


def _join(ls: EditorServer) -> None:
    ls.threads.clients.append(ls.client)
    ls.cleanup.callback(ls.threads.clients.remove, ls.client)
    for table in TABLES:
        for hook in table.join_hooks:
            hook(ls)


async def serve(stream: BufferedStream, hello: Hello, services: Services) -> None:
    ls = EditorServer(stream, hello, services, ALL_METHODS)
    framer = HeaderFramer()
    joined = False
    try:
        while data := await stream.read():
            for body in framer.feed(data):
                ls.protocol.receive(body, ls.read_options)
                # After the reply to initialize, since nothing may be sent before it.
                if not joined and (joined := ls.protocol.initialized):
                    _join(ls)
    except FramingError as error:
        ls.protocol.fail(None, HostError("invalidParams", str(error)))
    finally:
        await ls.close()
