"""Document sync, edits to open documents, and the files that only the host has."""

from pathlib import Path

from attrs import frozen
from lsprotocol import types
from pygls.uris import to_fs_path

from threadhost.api import Document
from threadhost.errors import HostError
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.jsonvalues import Json
from threadhost.rpc.errors import RpcError

METHODS = Methods()


@frozen(kw_only=True)
class DocumentState:
    uri: str
    modified: bool


@frozen(kw_only=True)
class ReadFileParams:
    path: str


@frozen(kw_only=True)
class FileText:
    text: str


class OpenDocuments:
    """One editor's, by URI. Only files are kept."""

    def __init__(self, ls: EditorServer) -> None:
        self.by_uri: dict[str, Document] = {}
        self._ls = ls
        self._able = ls.client_capabilities.workspace or types.WorkspaceClientCapabilities()
        ls.cleanup.callback(self._close_all)

    def open(self, item: types.TextDocumentItem) -> None:
        ls = self._ls
        self.close(item.uri)
        if path := to_fs_path(item.uri):
            encoding = types.PositionEncodingKind(ls.server_capabilities.position_encoding or "utf-16").value
            apply = self._apply if self._able.apply_edit else None
            mapped = ls.peer.path_map.covers(path)
            self.by_uri[item.uri] = Document(item.uri, Path(path), item.text, item.version, encoding, apply, mapped)
            ls.api.buffers.add(self.by_uri[item.uri])

    def close(self, uri: str) -> None:
        if document := self.by_uri.pop(uri, None):
            self._ls.api.buffers.remove(document)

    def _close_all(self) -> None:
        for uri in list(self.by_uri):
            self.close(uri)

    async def _apply(self, document: Document, edits: list[Json]) -> bool:
        if self._ls.client.silent:
            return False
        edit: Json = {"changes": {document.uri: edits}}
        # With the version, the editor refuses edits that the user's typing has overtaken.
        if self._able.workspace_edit and self._able.workspace_edit.document_changes:
            target = {"uri": document.uri, "version": document.version}
            edit = {"documentChanges": [{"textDocument": target, "edits": edits}]}
        try:
            reply = await self._ls.peer.ask(types.WORKSPACE_APPLY_EDIT, {"label": "Agent edit", "edit": edit})
        except (RpcError, HostError):
            return False
        return isinstance(reply, dict) and reply.get("applied") is True


@METHODS.notification(types.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: EditorServer, params: types.DidOpenTextDocumentParams) -> None:
    ls.part(OpenDocuments).open(params.text_document)


@METHODS.notification(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(ls: EditorServer, params: Json) -> None:
    """Plain JSON, so that a malformed change gets here: the copy is wrong from then on, and has to go."""
    documents, uri = ls.part(OpenDocuments), ""
    try:
        if document := documents.by_uri.get(uri := params["textDocument"]["uri"]):
            document.change(params["textDocument"]["version"], params["contentChanges"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        documents.close(str(uri))
        raise HostError("invalidParams", f"Invalid didChange ({error!r}); {uri} is ignored until reopened") from None


@METHODS.notification(types.TEXT_DOCUMENT_DID_SAVE)
def saved(ls: EditorServer, params: types.DidSaveTextDocumentParams) -> None:
    if document := ls.part(OpenDocuments).by_uri.get(params.text_document.uri):
        ls.api.buffers.report(document.saved_by_editor())


@METHODS.notification(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(ls: EditorServer, params: types.DidCloseTextDocumentParams) -> None:
    ls.part(OpenDocuments).close(params.text_document.uri)


@METHODS.notification("threadhost/document/state")
def state_reported(ls: EditorServer, params: DocumentState) -> None:
    """Needed only under a path map. Elsewhere the host can tell by its own disk."""
    if (document := ls.part(OpenDocuments).by_uri.get(params.uri)) and document.mapped:
        if params.modified:
            document.mark_unsaved()
        else:
            document.mark_saved()


@METHODS.request("threadhost/file/read")
async def read_file(ls: EditorServer, params: ReadFileParams) -> FileText:
    return FileText(text=await ls.api.buffers.read_saved(params.path))
