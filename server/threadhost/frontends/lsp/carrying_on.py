"""The notes with which an editor that has no plugin carries on with the next host."""

from collections import Counter

from lsprotocol import types

from threadhost.frontends.lsp.documents import OpenDocuments
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.relayed import notification, replayed
from threadhost.jsonvalues import Json, an_object

# After so many, a document's changes are replaced by its text.
MOST_CHANGES = 200
_SYNC = (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE)


class CarryingOn:
    """Keeps the editor's greeting, folders and documents with its relay.

    A client that knows of threads gets none: it has subscriptions to renew, so it must see its server end.
    """

    def __init__(self, ls: EditorServer) -> None:
        self._ls = ls
        self._notes = ls.peer.notes
        self._changes = Counter[str]()

    def note(self, message: Json) -> None:
        """Takes each message once it has been handled, with the editor's own paths."""
        ls, notes, method = self._ls, self._notes, message.get("method")
        if not (notes.active or method == types.INITIALIZE):
            return
        if ls.knows_threads or method in (types.SHUTDOWN, types.EXIT):
            notes.end()
        elif method == types.INITIALIZE and ls.protocol.initialized and not notes.active:
            notes.begin()
            notes.keep("greeting", [replayed(method, message["params"])])
        elif method in (types.INITIALIZED, types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS):
            notes.append("greeting", message)
        elif method in _SYNC:
            self._note_document(message)

    def _note_document(self, message: Json) -> None:
        path_map = self._ls.peer.path_map
        named = an_object(an_object(message.get("params")).get("textDocument")).get("uri")
        uri = str(path_map.to_host({"uri": named})["uri"])
        key, document = f"document {uri}", self._ls.part(OpenDocuments).by_uri.get(uri)
        self._changes[uri] += 1
        if document is None:
            del self._changes[uri]
            self._notes.forget(key)
        elif message["method"] == types.TEXT_DOCUMENT_DID_CHANGE and self._changes[uri] <= MOST_CHANGES:
            self._notes.append(key, message)
        else:
            self._changes[uri] = 0
            item = {"uri": named, "languageId": "", "version": document.version, "text": document.text}
            self._notes.keep(key, [notification(types.TEXT_DOCUMENT_DID_OPEN, {"textDocument": item})])
