"""Blame by prompt: as a request, and as the standard hover."""

import time

from attrs import field, frozen, validators
from lsprotocol import types
from pygls.uris import to_fs_path

from threadhost.api.review import BlameSpan
from threadhost.errors import HostError
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.model.export import plain

METHODS = Methods()


@frozen(kw_only=True)
class BlameParams:
    path: str
    line: int | None = field(default=None, validator=validators.optional(validators.ge(1)))


@frozen(kw_only=True)
class BlameResult:
    spans: list[BlameSpan]


@METHODS.request("threadhost/file/blame")
async def blame(ls: EditorServer, params: BlameParams) -> BlameResult:
    return BlameResult(spans=await ls.api.review.blame(params.path, params.line))


@METHODS.on_initialize
def offer_hover(ls: EditorServer) -> None:
    async def hover(params: types.HoverParams) -> types.Hover | None:
        try:
            spans = await ls.api.review.blame(to_fs_path(params.text_document.uri) or "", params.position.line + 1)
        except HostError:
            return None  # a hover is asked for everywhere, and an error would be shown each time
        return types.Hover(_describe(ls, spans[0])) if spans else None

    if ls.api.review.offers_hover():
        ls.feature(types.TEXT_DOCUMENT_HOVER)(hover)


def _describe(ls: EditorServer, span: BlameSpan) -> types.MarkupContent:
    documents = ls.client_capabilities.text_document
    when, number = time.strftime("%Y-%m-%d %H:%M", time.localtime(span.at)), span.turn_index + 1
    who, command = f"{span.agent}, {when}, turn {number} of “{span.title}”", f"threadhost show {span.thread_id[:8]}"
    if documents and documents.hover and types.MarkupKind.Markdown in (documents.hover.content_format or ()):
        text = f"{plain(who)}\n\n> {plain(span.prompt)}\n\n`{command} --turn {number}`"
        return types.MarkupContent(types.MarkupKind.Markdown, text)
    return types.MarkupContent(types.MarkupKind.PlainText, f"{who}\n\n{span.prompt}\n\n{command} --turn {number}")
