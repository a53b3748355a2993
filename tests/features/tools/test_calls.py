"""Client tool calls from end to end: the scripted agent, the host, and an editor."""

import threading

import pytest

from support.editor import Editor
from support.waiting import until

DIALECTS = pytest.mark.parametrize("dialect", ["claude", "codex", "plain"])
PEEK, POKE = ["c1", "peek", {"path": "a"}], ["c1", "poke", {"path": "a"}]


@pytest.fixture
def editor(host):
    editor = host.editor("window-1")
    editor.offer_tools()
    return editor


def result(host, call="c1"):
    return until(lambda: host.log(invoked=call), f"the result of {call}")[-1]["reply"]["result"]


def text(host, call="c1"):
    return result(host, call)["content"][0]["text"]


def failure(host):
    assert result(host)["isError"]
    return text(host)


def caught_up(editor, view, words):
    """Once this is seen, the editor has had every request that the agent's earlier output could cause."""
    until(lambda: words in view.text(), words)


def choose(editor, view, kind):
    (asked,) = view.asking()
    assert editor.respond(view, asked, next(o["optionId"] for o in asked["options"] if o["kind"] == kind))
    until(lambda: view.entries[asked["id"]]["status"] == "answered", "the answer to be stored")
    return asked


def sole_entry(view):
    (entry,) = view.of("toolCall")
    return entry


# Eager start


@DIALECTS
def test_a_result_that_beats_the_invocation_is_buffered(host, editor, dialect):
    view = editor.create(dialect)
    turn = editor.start(view, ["announce", *PEEK], ["gate", "a"], ["invoke", *PEEK])
    until(lambda: any("ms" in e.get("editor", {}) for e in view.of("toolCall")), "the early result")
    host.open_gate("a")
    view.ended(turn)
    assert text(host) == 'peek {"path": "a"}'
    (run,) = editor.runs
    assert (run["threadId"], run["cwd"]) == (view.id, str(host.workspace))
    entry = sole_entry(view)
    assert (entry["status"], entry["input"], entry["editor"]["eager"]) == ("completed", {"path": "a"}, True)


@DIALECTS
def test_an_invocation_that_beats_the_announcement_makes_one_run_and_one_entry(host, editor, dialect):
    view = editor.create(dialect)
    editor.play(view, ["invoke", *PEEK], ["announce", *PEEK])
    entry = sole_entry(view)
    assert (len(editor.runs), entry["status"], entry["editor"]["eager"]) == (1, "completed", False)
    assert entry["content"][0]["content"]["text"] == text(host)


def test_any_number_of_results_are_buffered(host, editor):
    calls = [[f"c{n}", "peek", {"n": n}] for n in range(200)]
    view = editor.create("plain")
    turn = editor.start(view, *[["announce", *c] for c in calls], ["gate", "a"], *[["invoke", *c] for c in calls[::-1]])
    until(lambda: len(editor.runs) == 200, "the eager starts")
    host.open_gate("a")
    view.ended(turn)
    answers = {r["invoked"]: r["reply"]["result"]["content"][0]["text"] for r in host.log("invoked")}
    assert answers == {f"c{n}": f'peek {{"n": {n}}}' for n in range(200)}
    assert len(editor.runs) == len(view.of("toolCall")) == 200


def test_partial_input_starts_nothing(host, editor):
    whole = ["c1", "peek", {"path": "a", "line": 7}]
    editor.play(editor.create("claude"), ["partial", *PEEK], ["announce", *whole], ["invoke", *whole])
    assert [run["arguments"] for run in editor.runs] == [whole[2]]


def test_a_result_for_other_arguments_is_not_used(host, editor):
    view = editor.create("codex")
    editor.play(view, ["announce", *PEEK], ["invoke", "c1", "peek", {"path": "b"}])
    assert text(host) == 'peek {"path": "b"}'
    assert not sole_entry(view)["editor"]["eager"]


def test_a_result_does_not_outlive_its_turn(host, editor):
    view = editor.create("codex")
    editor.play(view, ["announce", *PEEK])
    editor.play(view, ["invoke", *PEEK])
    assert len({run["callId"] for run in editor.runs}) == 2


def test_a_read_starts_the_moment_that_an_earlier_edit_ends(host, editor):
    edit = ["update", "tool_call", {"toolCallId": "e", "title": "Edit", "kind": "edit"}]
    done = ["update", "tool_call_update", {"toolCallId": "e", "status": "completed"}]
    view = editor.create("claude")
    editor.start(view, edit, ["announce", *PEEK], ["say", "both shown"], ["gate", "edit"], done, ["gate", "never"])
    caught_up(editor, view, "both shown")
    assert editor.runs == []
    host.open_gate("edit")
    until(lambda: editor.runs, "the eager start")


@pytest.mark.parametrize("config", ["[tools]\neager = false", '[[permissions.rules]]\naction = "ask"\nname = "peek"'])
def test_settings_can_stop_an_eager_start(host, editor, config):
    host.configure(config)
    view = editor.create("codex")
    editor.start(view, ["announce", *PEEK], ["say", "shown"], ["gate", "never"])
    caught_up(editor, view, "shown")
    assert editor.runs == []


# Approval


@DIALECTS
def test_a_side_effect_needs_the_agents_approval_and_then_its_invocation(host, editor, dialect):
    view = editor.create(dialect)
    turn = editor.start(view, ["announce", *POKE], ["ask", "c1"], ["say", "allowed"], ["gate", "a"], ["invoke", *POKE])
    choose(editor, view, "allow_once")
    caught_up(editor, view, "allowed")
    assert editor.runs == []
    host.open_gate("a")
    view.ended(turn)
    assert (len(editor.runs), len(view.of("permission")), sole_entry(view)["status"]) == (1, 1, "completed")


@DIALECTS
def test_the_agents_request_for_a_read_is_allowed_unseen(host, editor, dialect):
    view = editor.create(dialect)
    editor.play(view, ["announce", *PEEK], ["ask", "c1"], ["invoke", *PEEK])
    assert host.log("permission")[0]["outcome"]["optionId"] == "yes"
    assert (view.of("permission"), len(editor.runs)) == ([], 1)


@pytest.mark.parametrize("call", [PEEK, POKE], ids=["read", "write"])
def test_a_request_that_comes_before_the_input_covers_it(host, editor, call):
    empty = {"toolCallId": "c1", "title": f"editor_{call[1]}", "kind": "other", "status": "pending", "rawInput": {}}
    view = editor.create()
    turn = editor.start(view, ["update", "tool_call", empty], ["ask", "c1"], ["announce", *call], ["invoke", *call])
    if call is POKE:
        choose(editor, view, "allow_once")
    view.ended(turn)
    assert [run["arguments"] for run in editor.runs] == [sole_entry(view)["input"]] == [call[2]]


@pytest.mark.parametrize("dialect", ["claude", "plain"])
def test_a_command_that_is_titled_like_a_read_is_still_asked_about(host, editor, dialect):
    view = editor.create(dialect)
    command = {"toolCallId": "c1", "title": "mcp__editor__peek", "kind": "execute", "rawInput": {}}
    editor.start(view, ["update", "tool_call", command], ["ask", "c1"])
    assert view.asking()[0]["title"] == "mcp__editor__peek"


@pytest.mark.parametrize(("kind", "runs"), [("allow_once", 1), ("reject_once", 0)])
def test_the_host_asks_when_the_agent_does_not(host, editor, kind, runs):
    view = editor.create()
    turn = editor.start(view, ["invoke", *POKE])
    asked = choose(editor, view, kind)
    view.ended(turn)
    assert (asked["title"], asked["toolCallId"]) == ('editor: poke {"path": "a"}', sole_entry(view)["id"])
    assert (len(editor.runs), result(host).get("isError", False)) == (runs, not runs)


@pytest.mark.parametrize("asker", ["host", "agent"])
def test_always_is_remembered_by_the_thread(host, editor, asker):
    request = {"toolCall": {"toolCallId": "c1"}, "options": [{"optionId": "a", "name": "A", "kind": "allow_always"}]}
    asking = [["announce", *POKE], ["request", "session/request_permission", request]] if asker == "agent" else []
    view = editor.create("claude")
    turn = editor.start(view, *asking, ["invoke", *POKE])
    choose(editor, view, "allow_always")
    view.ended(turn)
    editor.play(view, ["invoke", *POKE])
    assert (len(editor.runs), len(view.of("permission"))) == (2, 1)


def test_a_rule_on_a_path_holds_although_the_agents_request_hid_the_path(host, editor):
    host.configure('[[permissions.rules]]\naction = "deny"\npath = "a"')
    view = editor.create("codex")
    view.ended(editor.start(view, ["announce", *POKE], ["ask", "c1"], ["invoke", *POKE], approve="all"))
    assert ("denied" in failure(host), editor.runs) == (True, [])


# Editors that come, go and misbehave


def test_the_editor_that_began_the_turn_is_preferred(host, editor):
    other = host.editor()
    other.offer_tools()
    view = editor.create()
    editor.play(view, ["invoke", *PEEK])
    other.play(other.watch(view.id), ["invoke", *PEEK])
    assert (len(editor.runs), len(other.runs)) == (1, 1)


def test_an_editor_on_another_folder_is_not_used(host, editor):
    (elsewhere := host.root / "elsewhere").mkdir()
    view = editor.create(cwd=str(elsewhere))
    editor.play(view, ["invoke", *PEEK])
    assert ("No editor" in failure(host), editor.runs) == (True, [])


def start_and_leave(editor, call):
    editor.working.clear()
    editor.start(editor.create("claude"), ["invoke", *call], approve="all")
    until(lambda: editor.runs, "the call")
    editor.kill()
    return editor.runs[0]["callId"]


def test_a_read_moves_to_the_next_editor(host, editor):
    start_and_leave(editor, PEEK)
    host.editor().offer_tools()
    assert text(host) == 'peek {"path": "a"}'


def test_a_read_waits_only_so_long_for_an_editor(host, editor):
    host.configure(editor=100)
    start_and_leave(editor, PEEK)
    host.clock.expire(100)
    assert failure(host) == "No editor with the tool peek connected within 100 s."


def test_a_side_effect_is_never_run_again(host, editor):
    host.configure(editor=100)
    other = host.editor()
    other.offer_tools()
    start_and_leave(editor, POKE)
    host.clock.expire(100)
    assert ("unknown" in failure(host), other.runs) == (True, [])


def test_only_the_same_window_can_hand_in_a_result_and_only_once(host, editor):
    late = {"callId": start_and_leave(editor, POKE), "content": [{"type": "text", "text": "done while away"}]}
    stranger, returned = host.editor(), host.editor("window-1")
    accepted = [who.call("threadhost/tool/result", late)["accepted"] for who in (stranger, returned, returned)]
    assert (accepted, text(host)) == ([False, True, False], "done while away")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"error": {"code": -32603, "message": "x is nil"}}, "The editor failed to run peek: x is nil"),
        ({"result": None}, "invalid result for peek"),
        ({"result": {"content": "text"}}, "content list"),
        ({"result": {"content": [{"type": "text", "text": 7}]}}, "content block"),
        ({"result": {"content": [], "isError": "no"}}, "isError"),
    ],
)
def test_a_broken_handler_gives_a_tool_error(host, editor, monkeypatch, reply, said):
    monkeypatch.setattr(Editor, "_run_tool", lambda self, message: self.send(id=message["id"], **reply))
    view = editor.create("claude")
    assert editor.play(view, ["invoke", *PEEK])["status"] == "completed"
    assert said in failure(host)
    assert sole_entry(view)["status"] == "failed"


def test_a_handler_that_never_answers_is_withdrawn(host, editor):
    host.configure(tool=100)
    editor.working = threading.Event()
    turn = editor.start(view := editor.create(), ["invoke", *PEEK])
    host.clock.expire(100)
    view.ended(turn)
    assert failure(host) == "The editor did not answer peek within 100 s."
    assert editor.got("$/cancelRequest") == [{"id": editor.runs[0]["callId"]}]


@pytest.mark.parametrize("call", [PEEK, POKE], ids=["running", "asking"])
def test_a_cancel_frees_the_agent(host, editor, call):
    editor.working.clear()
    view = editor.create("claude")
    turn = editor.start(view, ["invoke", *call], ["sleep", 0])
    until(lambda: editor.runs or view.of("permission"), "the call")
    editor.cancel(view, turn)
    assert view.ended(turn)["status"] == "cancelled"
    assert "cancelled" in failure(host)
    assert len(editor.got("$/cancelRequest")) == len(editor.runs)
    assert view.of("notice") == []


def test_a_call_after_the_turn_is_answered(host, editor):
    editor.play(editor.create("claude"), ["after", [["gate", "ended"], ["invoke", *PEEK]]])
    host.open_gate("ended")
    assert (failure(host), editor.runs) == ("No turn is running, so peek was not run.", [])


def test_claude_is_asked_for_whole_blocks_and_told_which_tools_only_read(host, editor):
    editor.play(editor.create("claude"))
    meta = host.log(method="session/new")[0]["params"]["_meta"]["claudeCode"]
    assert {"type": "assistant"} in meta["emitRawSDKMessages"]
    assert meta["options"] == {"allowedTools": ["mcp__editor__peek"], "promptSuggestions": False}
