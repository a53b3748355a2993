"""What an editor with no plugin gets: code actions, progress, and approvals as messages."""

import contextlib

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from support.editor import Editor
from support.plain_editor import PlainEditor, eventually, span
from support.scripts import script
from support.waiting import until

pytestmark = pytest.mark.filterwarnings("error::pytest_lsp.LspSpecificationWarning")

NEOVIM, NO_CAPABILITIES = client_capabilities("neovim"), types.ClientCapabilities()
ASK = ["update", "tool_call", {"toolCallId": "a", "title": "Run the tests"}], ["ask", "a"]


@pytest.fixture
async def connect(host):
    async with contextlib.AsyncExitStack() as stack:

        async def connect(capabilities=NEOVIM, **options):
            await (editor := PlainEditor(host)).open(capabilities, **options)
            stack.push_async_callback(editor.close)
            return editor

        yield connect


@pytest.fixture
async def plain(connect):
    return await connect()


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


async def prompt(host, number=0):
    blocks = (await eventually(lambda: host.prompts()[number:], "the prompt"))[0]["params"]["prompt"]
    return "\n".join(block["text"] for block in blocks)


async def outcome(host):
    return (await eventually(lambda: host.log("permission"), "the agent's answer"))[0]["outcome"]["optionId"]


async def test_a_client_with_its_own_panel_is_offered_and_asked_nothing(connect, editor):
    rich = await connect(threadUi=True)
    assert rich.server.code_action_provider is None
    assert list(rich.server.execute_command_provider.commands) == []
    until_waiting(editor, start_unwatched(editor, *ASK))
    await rich.call("thread/list")
    assert (rich.dialogs, rich.progress) == ([], [])


async def test_actions_fit_the_selection_the_diagnostics_and_the_client(connect, plain):
    fault = types.Diagnostic(span(0, 0, 0, 1), "Undefined name\nmore")
    assert await plain.actions() == []
    both = await plain.actions(span(0, 0, 0, 1), diagnostics=[fault])
    assert [one.title for one in both] == ["threadhost: fix “Undefined name”", "threadhost: ask about this selection"]
    assert {one.command.command for one in both} < {*plain.server.execute_command_provider.commands}
    assert await plain.actions(span(0, 0, 0, 1), diagnostics=[fault], only=["quickfix"]) == both[:1]
    assert await plain.actions(span(0, 0, 0, 1), diagnostics=[fault], only=["source.fixAll"]) == []
    assert await plain.actions(span(0, 0, 0, 1), diagnostics=[fault], only=["", "refactor"]) == both
    assert await (await connect(NO_CAPABILITIES)).actions(span(0, 0, 0, 1)) == [both[1].command]


async def test_a_question_about_a_selection_shows_progress_and_then_the_answer(host, plain):
    await plain.ask_about(["gate", "a"], ["say", "It is fine."])
    await eventually(lambda: plain.progress, "the progress")
    host.open_gate("a")
    [answer] = await eventually(lambda: plain.answers, "the answer")
    assert answer.message.startswith("plain: It is fine.")
    sent = await prompt(host)
    assert "Explain a.txt:2," in sent
    assert "first" not in sent and "last" not in sent
    await plain.progress_ends()


async def test_a_fix_carries_the_unsaved_lines_and_fixes_share_a_thread(host, plain):
    plain.edit(f"{script()}\nbroken {{where}}\n", saved=False)
    fault = types.Diagnostic(span(1, 0, 1, 6), "Bad {where}", source="lint")
    for _ in range(2):
        await plain.choose("fix", diagnostics=[fault])
    for part in ("Fix this in a.txt:2: Bad {where} (lint)", "unsaved changes", "broken {where}"):
        assert part in await prompt(host, 1)
    assert len((await plain.call("thread/list")).threads) == 1


async def test_a_failure_is_shown_as_an_error(plain):
    await plain.ask_about(["fail", -32603, "Out of credit"])
    [shown] = await eventually(lambda: plain.answers, "the error")
    assert (shown.type, "Out of credit" in shown.message) == (types.MessageType.Error, True)


async def test_a_bad_command_is_told_why(plain):
    for arguments, cause in [
        ([{"uri": plain.file.as_uri(), "line": 1}], "endLine"),
        ([{"uri": plain.file.as_uri(), "line": 1, "endLine": 1}], "is not open"),
        ([], "expected an object"),
    ]:
        with pytest.raises(JsonRpcException, match=cause):
            await plain.execute("threadhost.action.ask", *arguments)


async def test_a_turn_in_the_workspace_can_be_stopped_and_one_outside_is_not_shown(host, plain, editor):
    start_unwatched(editor, ["gate", "outside"], cwd=str(host.state), title="Outside")
    inside = start_unwatched(editor, ["gate", "inside"], title="Inside")
    host.at_gate("outside")
    host.at_gate("inside")
    assert [action.title for action in await plain.actions()] == ["threadhost: stop “Inside”"]
    await plain.choose("stop")
    view = editor.watch(inside)
    assert view.ended(next(iter(view.turns)))["status"] == "cancelled"


async def test_an_approval_is_a_message_with_buttons(host, plain):
    await plain.ask_about(*ASK)
    params, _ = await plain.dialog()
    assert params.message == "plain asks: Run the tests"
    assert [action.title for action in params.actions] == ["Allow", "Reject"]
    await plain.press("Reject")
    assert await outcome(host) == "no"


async def test_a_dismissed_approval_is_not_a_denial_and_can_be_called_back(host, plain):
    await plain.ask_about(*ASK)
    await plain.press(None)
    await plain.choose("answer")
    await plain.press("Allow", 1)
    assert await outcome(host) == "yes"
    assert len(plain.dialogs) == 2


async def test_an_approval_answered_elsewhere_is_withdrawn(host, plain, editor):
    await plain.ask_about(*ASK)
    _, answer = await plain.dialog()
    view = editor.watch(editor.call("threadhost/thread/list", {})["threads"][0]["id"])
    editor.respond(view, view.asking()[0], "yes")
    await eventually(answer.cancelled, "the withdrawal")
    assert await outcome(host) == "yes"


async def test_an_editor_that_arrives_later_is_asked_if_it_can_show_buttons(host, connect, editor):
    until_waiting(editor, start_unwatched(editor, *ASK))
    unable = await connect(NO_CAPABILITIES)
    await unable.actions()
    await (await connect()).press("Allow")
    assert (await outcome(host), unable.dialogs) == ("yes", [])


async def test_an_open_editor_does_not_make_a_scripts_turn_wait(host, plain):
    await plain.call("thread/list")
    start_unwatched(host.editor(attended=False), *ASK)
    assert await outcome(host) == "no"
    await plain.call("thread/list")
    assert plain.dialogs == []


async def test_a_question_is_a_message_with_buttons(host, plain):
    schema = {"type": "object", "properties": {"size": {"type": "string", "enum": ["S", "L"]}}}
    question = {"mode": "form", "message": "Which?", "requestedSchema": schema}
    await plain.ask_about(["request", "elicitation/create", question])
    await plain.press("L")
    [asked] = await eventually(lambda: host.log("asked"), "the answer")
    assert asked["reply"]["result"]["content"] == {"size": "L"}


async def test_the_editors_agent_panel_gets_the_prompt_the_approval_and_the_answer(host, plain):
    panel = host.acp_editor()
    panel.call("initialize", {"protocolVersion": 1, "clientInfo": {"name": "zed", "version": "1"}})
    panel.new()
    await plain.ask_about(*ASK, ["say", "In the panel"])
    await eventually(lambda: plain.progress, "the progress")
    panel.choose(panel.request(), "yes")
    await plain.progress_ends()
    until(lambda: panel.text() == "In the panel", "the answer")
    assert panel.text("user_message_chunk").startswith("Explain a.txt:2")
    await plain.call("thread/list")
    assert (plain.dialogs, plain.answers) == ([], [])


def test_an_editor_that_knows_nothing_of_threads_is_not_sent_their_titles(host, editor):
    bare = Editor(host, client_id=None)
    host.peers.append(bare)
    editor.ask("thread/delete", editor.create())
    bare.call("threadhost/thread/list", {})
    assert bare.got("threadhost/thread/changed") == []
    listed = editor.create().id
    assert until(lambda: bare.got("threadhost/thread/changed"), "news")[0]["thread"]["id"] == listed
