"""End to end with a client that we did not write, under real editors' capabilities."""

import asyncio

import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

from support.scripts import script
from support.waiting import PATIENCE


@pytest.mark.parametrize("profile", ["visual-studio-code", "neovim", "emacs"])
async def test_a_turn_streams(host, profile):
    client = make_test_lsp_client()
    events = asyncio.Queue()

    @client.feature("threadhost/thread/events")
    def collect(batch):
        for event in batch.events:
            events.put_nowait(event)

    host.expect_client()
    await client.start_io(host.program, "lsp", env=host.env)
    hello = types.InitializeParams(capabilities=client_capabilities(profile), root_uri=host.workspace.as_uri())
    request = client.protocol.send_request_async
    async with asyncio.timeout(PATIENCE):
        result = await client.initialize_session(hello)
        assert result.capabilities.text_document_sync.change == types.TextDocumentSyncKind.Incremental
        thread = {"threadId": (await request("threadhost/thread/create", {})).thread.id}
        await request("threadhost/thread/subscribe", thread)
        await request("threadhost/turn/start", thread | {"prompt": [{"type": "text", "text": script(["stream", 3])}]})
        text = ""
        while (event := await events.get()).type != "turn" or event.turn.status != "completed":
            text += {"entry": lambda: event.entry.text, "append": lambda: event.text}.get(event.type, str)()
        await client.shutdown_session()
        await client.stop()
    assert text == "w0 w1 w2 "
