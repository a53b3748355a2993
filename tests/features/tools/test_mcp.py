"""The MCP face, with the official SDK as the client."""

import asyncio
import contextlib

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from support.peer import Peer
from support.waiting import PATIENCE, until
from threadhost.frontends.mcp.connection import PROGRESS_SECONDS

EXTRA = {"name": "extra", "description": "More", "inputSchema": {"type": "object"}, "readOnly": True}


@pytest.fixture
def view(host, editor):
    """A thread in the middle of a turn."""
    editor.offer_tools()
    view = editor.create("claude")
    editor.start(view, ["gate", "end"])
    host.at_gate("end")
    return view


def server_of(host):
    """Exactly what the agent was handed."""
    (server,) = host.log(method="session/new")[0]["params"]["mcpServers"]
    assert server["name"] == "editor"
    return server["command"], server["args"], {item["name"]: item["value"] for item in server["env"]}


@contextlib.asynccontextmanager
async def connected(host, heard=None):
    async def on_message(message):
        if heard is not None:
            heard.put_nowait(message.method)

    command, args, env = server_of(host)
    async with (
        asyncio.timeout(PATIENCE),
        stdio_client(StdioServerParameters(command=command, args=args, env=env | {"HOME": str(host.root)})) as streams,
        ClientSession(*streams, message_handler=on_message) as session,
    ):
        assert (await session.initialize()).capabilities.tools.list_changed
        yield session


async def names(session):
    return [tool.name for tool in (await session.list_tools()).tools]


async def test_listing_and_calling(host, editor, view):
    async with connected(host) as session:
        peek, poke = (await session.list_tools()).tools
        assert (peek.annotations.read_only_hint, poke.annotations.read_only_hint) == (True, False)
        assert peek.meta == {"anthropic/alwaysLoad": True}
        assert (await session.call_tool("peek", {"n": 2**70})).content[0].text == f'peek {{"n": {2**70}}}'
        assert (await session.call_tool("peek")).content[0].text == "peek {}"
        assert (await session.call_tool("absent")).is_error


async def test_the_list_follows_the_editors_and_outlasts_them(host, editor, view):
    async with connected(host, heard := asyncio.Queue()) as session:
        assert await names(session) == ["peek", "poke"]
        other = await asyncio.to_thread(host.editor)
        other.call("threadhost/tools/set", {"tools": [EXTRA]})
        assert await heard.get() == "notifications/tools/list_changed"
        other.send(method="exit")
        other.process.wait()
        editor.call("threadhost/tools/set", {"tools": []})
        assert await heard.get() == "notifications/tools/list_changed"
        assert await names(session) == ["extra"]


async def test_progress_keeps_coming_while_an_approval_waits(host, editor, view):
    reports = asyncio.Queue()

    async def on_progress(progress, total, message):
        reports.put_nowait(progress)

    async with connected(host) as session:
        call = asyncio.create_task(session.call_tool("poke", {}, progress_callback=on_progress))
        first = await reports.get()
        host.clock.expire(PROGRESS_SECONDS)
        assert first < await reports.get()
        editor.respond(view, view.asking()[0], "allow")
        assert (await call).content[0].text == "poke {}"


@pytest.mark.parametrize("tool", ["peek", "poke"])
async def test_a_cancelled_call_is_withdrawn_from_the_editor_or_the_user(host, editor, view, tool):
    editor.working.clear()
    async with connected(host) as session:
        call = asyncio.create_task(session.call_tool(tool, {}))
        await asyncio.to_thread(until, lambda: editor.runs or view.of("permission"), "the call")
        call.cancel()
        await asyncio.to_thread(until, lambda: view.of("toolCall"), "its entry")  # the run can overtake the commit
        await asyncio.to_thread(until, lambda: view.of("toolCall")[0]["status"] == "failed", "the withdrawal")
        view.asking(0)
        assert len(editor.got("$/cancelRequest")) == len(editor.runs) == (tool == "peek")


def test_bad_requests_get_errors_that_name_the_cause(host, view):
    command, args, env = server_of(host)
    host.peers += [Peer([command, *args[:-1], thread], env, host.root, headers=False) for thread in (view.id, "nope")]
    bound, unbound = host.peers[-2:]
    assert "'nope'" in unbound.error("initialize", {})["message"]
    assert bound.error("server/discover", {})["code"] == -32601
    assert bound.call("initialize", {"protocolVersion": "1999-01-01"})["protocolVersion"] == "2025-11-25"
    assert "arguments" in bound.error("tools/call", {"name": "peek", "arguments": [1]})["message"]
    assert bound.call("ping", {}) == {}


@pytest.mark.parametrize(("dialect", "relists", "loads"), [("codex", False, 1), ("claude", True, 0)])
def test_an_agent_that_has_not_listed_new_tools_is_restarted_before_the_next_turn(
    host, editor, dialect, relists, loads
):
    view = editor.create(dialect)
    editor.play(view)
    command, args, env = server_of(host)
    host.peers.append(client := Peer([command, *args], env, host.root, headers=False))
    assert client.call("tools/list", {}) == {"tools": []}
    editor.offer_tools()
    if relists:
        client.call("tools/list", {})
    for _ in range(2):
        editor.play(view, ["invoke", "c1", "peek", {}])
    assert (len(host.log(method="session/load")), len(editor.runs), view.of("notice")) == (loads, 2, [])
