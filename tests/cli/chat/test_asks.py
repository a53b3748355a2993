"""Approvals and questions."""

from support.scripts import script

DIFF = {"type": "diff", "path": "/app/a.txt", "oldText": "old\n", "newText": "new\n"}
EDIT = ["update", "tool_call", {"toolCallId": "c", "title": "Edit a.txt", "content": [DIFF]}]
OTHER = ["update", "tool_call", {"toolCallId": "d", "title": "deploy"}]


def outcomes(host):
    return [record["outcome"].get("optionId") for record in host.log("permission")]


def test_an_approval_shows_its_diff_once_and_needs_a_choice(host, chat):
    done = ["update", "tool_call_update", {"toolCallId": "c", "status": "completed"}]
    window = chat()
    window.enter(script(EDIT, ["ask", "c"], done))
    window.shows("2 Reject (n)")
    window.type("\r\x1b[A")
    window.shows("▸ 2 Reject")
    assert not outcomes(host)
    window.enter("\x1b[B")
    window.shows("→ Allow\n✓ Edit a.txt")
    assert outcomes(host) == ["yes"]
    assert window.text.count("+new") == 1


def test_approvals_do_not_take_the_keys_from_someone_who_is_typing(host, chat):
    window = chat(script(["gate", "g"], EDIT, OTHER, ["ask", "c", "d"]))
    window.type("also tr")
    window.holds("> also tr")
    host.open_gate("g")
    window.shows("Tab answers the agent")
    window.type("y")
    window.holds("> also try")
    window.enter("\ty")
    window.shows("? deploy\n\n  1 Allow")
    window.enter("n")
    window.shows("→ Reject")
    window.holds("> also try")
    assert window.wait(lambda: outcomes(host)[1:] and outcomes(host), "both answers") == ["yes", "no"]


def test_an_approval_can_save_a_rule_for_its_command(host, chat):
    call = {"toolCallId": "c", "title": "make test", "kind": "execute", "rawInput": {"command": "make test"}}
    window = chat(script(["update", "tool_call", call], ["ask", "c"]))
    window.shows("3 Always allow, in every thread: make test")
    window.enter("3")
    window.shows("→ Always allow, in every thread: make test")
    assert "make test" in (host.home / "config.toml").read_text()


def test_half_a_reason_is_kept_when_someone_else_answers(host, editor, chat):
    view = editor.create()
    window = chat("-t", view.id, script(EDIT, ["ask", "c"]))
    window.shows("1 Allow")
    window.type("not that file")
    window.shows("Enter refuses")
    window.type("\x14")
    window.shows("Type to search")
    window.type("\x14")
    window.shows("> not that file\n  Enter refuses")
    editor.respond(view, window.wait(view.asking, "the editor to hear of it")[0], "yes")
    window.shows("→ Allow")
    window.hides("Enter refuses")
    assert window.prompt == "> not that file"


def test_a_form_is_checked_by_the_host_and_keeps_its_secret(host, chat):
    fields = {
        "colour": {"type": "string", "enum": ["red", "blue"]},
        "size": {"type": "integer", "maximum": 5},
        "token": {"type": "string", "_meta": {"codex": {"isSecret": True}}},
    }
    form = {"mode": "form", "message": "Details?", "requestedSchema": {"type": "object", "properties": fields}}
    window = chat(script(["request", "elicitation/create", form]))
    window.shows("2 blue")
    window.enter("\x1b[A")
    window.shows("A whole number")
    window.enter("9")
    window.shows("must be at most 5")
    window.enter("3\rhunter2")  # in one piece, so that the secret is typed before its field is there
    window.shows("\ntoken\n")
    window.holds("> *******")
    window.shows("Your answer")
    window.enter("")
    reply = window.wait(lambda: host.log("asked"), "the answer")[0]["reply"]["result"]
    assert reply == {"action": "accept", "content": {"colour": "blue", "size": 3, "token": "hunter2"}}
    window.leave()
    assert "hunter2" not in host.cli("show", "--json").stdout
    assert b"hunter2" not in window.terminal.raw + (host.home / "chat-history").read_bytes()
