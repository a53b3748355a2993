"""A command's output, for a client that draws terminals."""

import pytest

from support.waiting import PATIENCE, until
from threadhost.acp.command_output import LIVE_CHARACTERS

TERMINAL = {"type": "terminal", "terminalId": "e0"}
BACKGROUND = "Command running in background with ID: b1"


def text(value):
    return {"type": "content", "content": {"type": "text", "text": value}}


def begin(**fields):
    call = {"toolCallId": "c", "title": "make", "kind": "execute", "rawInput": {"description": "Build it"}}
    return ["update", "tool_call", call | {"content": [text("Build it")]} | fields]


def update(**fields):
    return ["update", "tool_call_update", {"toolCallId": "c", **fields}]


def piece(data):
    return update(_meta={"terminal_output_delta": {"data": data, "terminal_id": "c"}})


def sent(zed, key):
    """Zed reads these only in updates."""
    return [it["_meta"][key] for it in zed.of("tool_call_update") if key in it.get("_meta", {})]


def screen(zed):
    return "".join(output["data"] for output in sent(zed, "terminal_output")).rpartition("\x1bc")[2]


@pytest.fixture
def zed(connect):
    return connect(_meta={"terminal_output": True})


@pytest.mark.parametrize(
    ("end", "output", "code"),
    [
        (update(status="completed", content=[text("```console\nbuilt\n```")], rawOutput="built"), "built", 0),
        (update(status="failed", content=[text("```\nNo\n```")], rawOutput="Exit code 3\nNo"), "No", 3),
        (update(status="completed", rawOutput="Exit code 3 is in the log"), "Exit code 3 is in the log", 0),
        (update(status="completed", content=[text("not fenced")]), "not fenced", 0),
        (update(status="completed", rawOutput=BACKGROUND), BACKGROUND, None),
        (update(status="completed", _meta={"terminal_exit": {"exit_code": 0}}), "", 0),
        (
            update(status="failed", rawOutput="\x1b[31mred\x1b\x1b]0;t\x07]52;c;eA==\x07"),
            "\x1b[31mred]52;c;eA==\x07",
            None,
        ),
    ],
)
def test_output_and_exit_code_are_sent_once_live_and_on_a_load(connect, zed, end, output, code):
    zed.play(session := zed.new(), begin(), end, update(title="make all"))
    (later := connect(_meta={"terminal_output": True})).load(session)
    for client in (zed, later):
        [call] = client.of("tool_call")
        assert (call["content"], call["_meta"]) == ([TERMINAL], {"terminal_info": {"terminal_id": "e0"}})
        assert [it["data"] for it in sent(client, "terminal_output")] == [output][: len(output)]
        assert [it["exit_code"] for it in sent(client, "terminal_exit")] == [code]


def test_output_shows_as_it_comes_and_a_long_one_is_whole_at_the_end(host, zed):
    long = "x" * LIVE_CHARACTERS
    steps = piece("one\n"), ["gate", "a"], piece("two\n"), ["gate", "b"], piece(long), ["gate", "c"]
    reply = zed.prompt(zed.new(), begin(), *steps, update(status="completed"))
    until(lambda: screen(zed) == "one", "the first line")
    host.open_gate("a")
    until(lambda: screen(zed) == "one\ntwo", "the second line")
    assert [it["data"] for it in sent(zed, "terminal_output")] == ["one", "\ntwo"]
    host.open_gate("b")
    until(lambda: "More follows" in screen(zed), "the cut")
    host.open_gate("c")
    reply.get(timeout=PATIENCE)
    assert screen(zed) == f"one\ntwo\n{long}"


def test_the_terminal_comes_back_after_an_approval_with_content_of_its_own(zed):
    reply = zed.prompt(zed.new(), begin(content=[text("Why")]), ["ask", "c"], piece("ran"), update(status="completed"))
    zed.choose(zed.request(), "yes")
    reply.get(timeout=PATIENCE)
    assert zed.of("tool_call_update")[-1]["content"] == [TERMINAL]


def test_other_clients_and_other_calls_keep_their_text(connect, zed):
    for client, kind in ((connect(), "execute"), (zed, "read")):
        client.play(client.new(), begin(kind=kind, status="completed"))
        assert client.of("tool_call")[0]["content"] == [text("Build it")]
