"""What an editor with no plugin gets: code actions, progress, and approvals as messages."""

import pytest

from support.acp_editor import AcpEditor
from support.editor import Editor
from support.scripts import script
from support.waiting import until

CAPABILITIES = {
    "window": {"showMessage": {}, "workDoneProgress": True},
    "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}},
}
ASK = ["update", "tool_call", {"toolCallId": "a", "title": "Run the tests"}], ["ask", "a"]
REQUEST = "window/showMessageRequest"


def span(line, character, end_line, end_character):
    return {"start": {"line": line, "character": character}, "end": {"line": end_line, "character": end_character}}


class PlainEditor(Editor):
    """Leaves each message with buttons on the screen until the test presses one."""

    def __init__(self, host, capabilities=CAPABILITIES, **options):
        self.dialogs = []
        self.file = host.workspace / "a.txt"
        super().__init__(host, "plain", capabilities=capabilities, **options)
        host.peers.append(self)

    def call(self, method, params, then=None):
        if method == "initialize":
            self.hello = super().call(method, params | {"clientInfo": {"name": "Zed"}})
            return self.hello
        return super().call(method, params, then)

    def received(self, message):
        (self.dialogs.append if message["method"] == REQUEST else super().received)(message)

    def dialog(self, number=0):
        return until(lambda: self.dialogs[number:], f"message {number}")[0]

    def press(self, title, number=0):
        self.send(id=self.dialog(number)["id"], result=title and {"title": title})

    def edit(self, text, saved=True):
        self.file.write_text(text if saved else "")
        self.open_file(self.file, text)

    def actions(self, where=None, **context):
        params = {"textDocument": {"uri": self.file.as_uri()}, "range": where or span(0, 0, 0, 0)}
        return self.call("textDocument/codeAction", params | {"context": {"diagnostics": []} | context})

    def choose(self, wording, where=None, **context):
        action = until(lambda: [a for a in self.actions(where, **context) if wording in a["title"]], wording)[0]
        self.call("workspace/executeCommand", {key: action["command"][key] for key in ("command", "arguments")})

    def ask_about(self, *steps):
        """The scripted agent finds its script in the selection."""
        self.edit(f"first\n{script(*steps)}\nlast\n")
        self.choose("ask about", span(1, 0, 2, 0))


@pytest.fixture
def plain(host):
    return PlainEditor(host)


def start_unwatched(editor, *steps, **params):
    thread = editor.call("threadhost/thread/create", params)["thread"]
    editor.call(
        "threadhost/turn/start", {"threadId": thread["id"], "prompt": [{"type": "text", "text": script(*steps)}]}
    )
    return thread["id"]


def until_waiting(editor, thread_id):
    def status():
        return editor.call("threadhost/thread/get", {"threadId": thread_id})["thread"]["status"]

    until(lambda: status() == "waiting", "the approval")


def prompt(host, number=0):
    blocks = until(lambda: host.prompts()[number:], "the prompt")[0]["params"]["prompt"]
    return "\n".join(block["text"] for block in blocks)


def outcome(host):
    return until(lambda: host.log("permission"), "the agent's answer")[0]["outcome"]["optionId"]


def test_a_client_with_its_own_panel_is_offered_and_asked_nothing(host, editor):
    rich = PlainEditor(host, threadUi=True)
    assert "codeActionProvider" not in rich.hello["capabilities"]
    assert rich.hello["capabilities"]["executeCommandProvider"]["commands"] == []
    until_waiting(rich, start_unwatched(editor, *ASK))
    assert (rich.dialogs, rich.got("$/progress")) == ([], [])


def test_actions_fit_the_selection_the_diagnostics_and_the_client(host, plain):
    fault = {"range": span(0, 0, 0, 1), "message": "Undefined name\nmore"}
    assert plain.actions() == []
    both = plain.actions(span(0, 0, 0, 1), diagnostics=[fault])
    assert [one["title"] for one in both] == [
        "threadhost: fix “Undefined name”",
        "threadhost: ask about this selection",
    ]
    assert {one["command"]["command"] for one in both} < {
        *plain.hello["capabilities"]["executeCommandProvider"]["commands"]
    }
    assert plain.actions(span(0, 0, 0, 1), diagnostics=[fault], only=["quickfix"]) == both[:1]
    assert plain.actions(span(0, 0, 0, 1), diagnostics=[fault], only=["source.fixAll"]) == []
    assert plain.actions(span(0, 0, 0, 1), diagnostics=[fault], only=["", "refactor"]) == both
    assert PlainEditor(host, {}).actions(span(0, 0, 0, 1)) == [both[1]["command"]]


def test_a_question_about_a_selection_shows_progress_and_then_the_answer(host, plain):
    plain.ask_about(["gate", "a"], ["say", "It is fine."])
    until(lambda: plain.got("$/progress"), "the progress")
    host.open_gate("a")
    [answer] = until(lambda: plain.got("window/showMessage"), "the answer")
    assert answer["message"].startswith("plain: It is fine.")
    assert "Explain a.txt:2," in prompt(host)
    assert "first" not in prompt(host) and "last" not in prompt(host)
    until(lambda: plain.got("$/progress")[-1]["value"]["kind"] == "end", "the end of the progress")


def test_a_fix_carries_the_unsaved_lines_and_fixes_share_a_thread(host, plain):
    plain.edit(f"{script()}\nbroken {{where}}\n", saved=False)
    fault = {"range": span(1, 0, 1, 6), "message": "Bad {where}", "source": "lint"}
    for _ in range(2):
        plain.choose("fix", diagnostics=[fault])
    for part in ("Fix this in a.txt:2: Bad {where} (lint)", "unsaved changes", "broken {where}"):
        assert part in prompt(host, 1)
    assert len(plain.call("threadhost/thread/list", {})["threads"]) == 1


def test_a_failure_is_shown_as_an_error(plain):
    plain.ask_about(["fail", -32603, "Out of credit"])
    [shown] = until(lambda: plain.got("window/showMessage"), "the error")
    assert (shown["type"], "Out of credit" in shown["message"]) == (1, True)


def test_a_bad_command_is_told_why(plain):
    def error(*arguments):
        params = {"command": "threadhost.action.ask", "arguments": arguments}
        return plain.error("workspace/executeCommand", params)["message"]

    assert "endLine" in error({"uri": plain.file.as_uri(), "line": 1})
    assert "is not open" in error({"uri": plain.file.as_uri(), "line": 1, "endLine": 1})
    assert "expected an object" in error()


def test_a_turn_in_the_workspace_can_be_stopped_and_one_outside_is_not_shown(host, plain, editor):
    start_unwatched(editor, ["gate", "outside"], cwd=str(host.state), title="Outside")
    inside = start_unwatched(editor, ["gate", "inside"], title="Inside")
    host.at_gate("outside")
    host.at_gate("inside")
    assert [action["title"] for action in plain.actions()] == ["threadhost: stop “Inside”"]
    plain.choose("stop")
    view = editor.watch(inside)
    assert view.ended(next(iter(view.turns)))["status"] == "cancelled"


def test_an_approval_is_a_message_with_buttons(host, plain):
    plain.ask_about(*ASK)
    params = plain.dialog()["params"]
    assert params["message"] == "plain asks: Run the tests"
    assert params["actions"] == [{"title": "Allow"}, {"title": "Reject"}]
    plain.press("Reject")
    assert outcome(host) == "no"


def test_a_dismissed_approval_is_not_a_denial_and_can_be_called_back(host, plain):
    plain.ask_about(*ASK)
    plain.press(None)
    plain.choose("answer")
    plain.press("Allow", 1)
    assert outcome(host) == "yes"
    assert len(plain.dialogs) == 2


def test_an_approval_answered_elsewhere_is_withdrawn(host, plain, editor):
    plain.ask_about(*ASK)
    request = plain.dialog()
    view = editor.watch(editor.call("threadhost/thread/list", {})["threads"][0]["id"])
    editor.respond(view, view.asking()[0], "yes")
    until(lambda: {"id": request["id"]} in plain.got("$/cancelRequest"), "the withdrawal")
    assert outcome(host) == "yes"


def test_an_editor_that_arrives_later_is_asked_if_it_can_show_buttons(host, editor):
    until_waiting(editor, start_unwatched(editor, *ASK))
    unable = PlainEditor(host, {})
    unable.actions()
    PlainEditor(host).press("Allow")
    assert (outcome(host), unable.dialogs) == ("yes", [])


def test_an_open_editor_does_not_make_a_scripts_turn_wait(host, plain):
    start_unwatched(host.editor(attended=False), *ASK)
    assert (outcome(host), plain.dialogs) == ("no", [])


def test_a_question_is_a_message_with_buttons(host, plain):
    schema = {"type": "object", "properties": {"size": {"type": "string", "enum": ["S", "L"]}}}
    plain.ask_about(["request", "elicitation/create", {"mode": "form", "message": "Which?", "requestedSchema": schema}])
    plain.press("L")
    assert until(lambda: host.log("asked"), "the answer")[0]["reply"]["result"]["content"] == {"size": "L"}


def test_the_editors_agent_panel_gets_the_prompt_the_approval_and_the_answer(host, plain):
    host.peers.append(panel := AcpEditor([host.program, "acp"], host.env, host.workspace))
    panel.call("initialize", {"protocolVersion": 1, "clientInfo": {"name": "zed", "version": "1"}})
    panel.new()
    plain.ask_about(*ASK, ["say", "In the panel"])
    panel.choose(panel.request(), "yes")
    until(lambda: plain.got("$/progress") and plain.got("$/progress")[-1]["value"]["kind"] == "end", "the turn's end")
    until(lambda: panel.text() == "In the panel", "the answer")
    assert panel.text("user_message_chunk").startswith("Explain a.txt:2")
    assert (plain.dialogs, plain.got("window/showMessage")) == ([], [])


def test_an_editor_that_knows_nothing_of_threads_is_not_sent_their_titles(host, editor):
    bare = Editor(host, client_id=None)
    host.peers.append(bare)
    editor.ask("thread/delete", editor.create())
    bare.call("threadhost/thread/list", {})
    assert bare.got("threadhost/thread/changed") == []
    listed = editor.create().id
    assert until(lambda: bare.got("threadhost/thread/changed"), "news")[0]["thread"]["id"] == listed
