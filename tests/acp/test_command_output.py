"""A command's output, sent in pieces as Codex sends it."""

from support.waiting import until
from threadhost.acp.command_output import LAST_CHARACTERS, LIVE_CHARACTERS

TERMINAL = {"type": "terminal", "terminalId": "c"}
BEGIN = ["update", "tool_call", {"toolCallId": "c", "title": "make", "status": "in_progress", "content": [TERMINAL]}]


def update(**fields):
    return ["update", "tool_call_update", {"toolCallId": "c", **fields}]


def piece(data):
    return update(_meta={"terminal_output_delta": {"data": data, "terminal_id": "c"}})


def texts(view):
    return [item["content"]["text"] for call in view.of("toolCall") for item in call["content"]]


def test_output_shows_as_it_comes_and_stays_beside_later_content(host, editor):
    view = editor.create()
    remark = {"type": "content", "content": {"type": "text", "text": "It failed."}}
    end = update(status="failed", content=[TERMINAL, remark], _meta={"terminal_exit": {"exit_code": 2}})
    turn = editor.start(view, BEGIN, piece("one\n"), ["gate", "g"], piece("``` two\n"), end)
    until(lambda: texts(view) == ["```\none\n```"], "the first piece")
    host.open_gate("g")
    view.ended(turn)
    assert texts(view) == ["It failed.", "````\none\n``` two\n````"]
    assert view.of("toolCall")[0]["output"] == {"exit_code": 2}


def test_a_long_output_keeps_its_start_and_its_end(host, editor):
    view = editor.create()
    start, end = "a" * LIVE_CHARACTERS, "z" * LAST_CHARACTERS
    turn = editor.start(view, BEGIN, piece(start + "middle"), ["gate", "g"], piece(end), update(status="completed"))
    until(lambda: texts(view) == [f"```\n{start}\n[More follows when the command ends]\n```"], "the start")
    host.open_gate("g")
    view.ended(turn)
    assert texts(view) == [f"```\n{start}\n[6 characters are left out]\n{end}\n```"]
