"""Whether a thread needs a person."""

from support.waiting import until

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]


def attention(editor, view):
    return editor.ask("thread/get", view)["thread"].get("attention")


def test_an_ending_stands_until_any_client_has_seen_it(host, editor):
    view = editor.create()
    editor.play(view)
    host.stop()
    editor, other = host.editor(), host.editor()
    assert attention(editor, view) == "completed"
    other.ask("thread/seen", view)
    assert attention(editor, view) is None


def test_a_cancel_needs_nobody(host, editor):
    view = editor.create()
    turn = editor.start(view, ["gate", "never"])
    editor.cancel(view, turn)
    view.ended(turn)
    assert attention(editor, view) is None


def test_a_failure_outlasts_the_wait_and_the_success_of_a_later_turn(host, editor):
    script = host.editor(attended=False)
    view = script.create()
    script.start(view, ["gate", "g"], ["fail", -32603, "no"])
    second = script.start(view, CALL, ["ask", "c"], approve="ask")
    host.open_gate("g")
    asked = view.asking()[0]
    until(lambda: view.thread["attention"] == "waiting", "the wait")
    script.respond(view, asked, "yes")
    view.ended(second)
    assert attention(editor, view) == "failed"
