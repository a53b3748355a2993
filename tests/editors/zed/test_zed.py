"""The extension and the ACP face in real Zed. A phrase that a test looks for never appears in a prompt."""

import os
import signal

from support.scripts import script
from support.transcripts import ClaudeFile
from support.waiting import alive, until
from support.zed_settings import zed_settings

ASK = ["update", "tool_call", {"toolCallId": "a", "title": "Run the tests"}], ["ask", "a"]


def say(phrase):
    return ["say", phrase[:3]], ["say", phrase[3:]]


def start(host, zed, text):
    """With the program found by the extension, on PATH."""
    (file := host.workspace / "notes.txt").write_text(text)
    zed.install({"agent_servers": zed_settings(host)["agent_servers"]})
    zed.open(file)
    zed.reopen_until(lambda: "starting language server" in zed.log.read_text(), "the language server")
    return file


def open_panel(host, zed, agent):
    (file := host.workspace / "notes.txt").write_text("notes\n")
    entry = zed_settings(host)["agent_servers"]["threadhost"] | {"args": ["acp", "--agent", agent]}
    zed.install({"agent_servers": {"threadhost": entry}})
    zed.open(file)
    zed.press("F6")
    zed.sees("for commands")


def send(zed, text):
    zed.click("for commands")
    zed.type(text)
    zed.press("Return")


def play(host, zed, *steps):
    """A long script is slow to type, and as a prompt would fill the panel."""
    host.faults(script=steps)
    send(zed, "Go")


def kill(host):
    os.kill(pid := host.pid(), signal.SIGKILL)
    until(lambda: not alive(pid), "the host to die")


def outcomes(host):
    return [record["outcome"]["optionId"] for record in host.log("permission")]


def test_the_agent_panel_shares_a_thread_with_the_terminal_and_outlives_zed(host, zed, editor):
    file = start(host, zed, "notes\n")
    zed.press("F6")
    zed.sees("for commands")
    zed.type(script(*say("Hello from the panel")))
    zed.press("Return")
    zed.sees("Hello from the panel")
    view = editor.watch(editor.call("threadhost/thread/list", {})["threads"][0]["id"])
    turn = view.ended(next(iter(view.turns)))
    assert (turn["status"], turn["clientName"]) == ("completed", "Zed")

    assert host.cli("run", "--thread", view.id, script(*say("Hello from the terminal"))).returncode == 0
    zed.sees("Hello from the terminal")

    answered_elsewhere = editor.start(view, *ASK)
    zed.sees("Reject")
    editor.respond(view, view.asking()[0], "yes")
    zed.loses("Reject")
    view.ended(answered_elsewhere)

    waiting = editor.start(view, *ASK, ["gate", "never"])
    zed.sees("Reject")
    zed.quit()
    zed.open(file)
    zed.press("F6")
    zed.sees("for commands")
    zed.press("F7")
    zed.sees("Today")
    zed.press("Return")
    zed.click("Allow")
    until(lambda: outcomes(host) == ["yes", "yes"], "the answer from the reopened Zed")
    zed.sees("stops it")

    zed.click("for commands")
    zed.type("/stop")
    zed.sees("was started")
    zed.press("Return")
    assert view.ended(waiting)["status"] == "cancelled"
    zed.loses("stops it")


def test_the_panel_shows_what_the_agent_alone_would_and_outlives_the_host(host, zed):
    host.faults(
        settings={"configOptions": [{"id": "f", "name": "Fast mode", "type": "boolean", "currentValue": False}]}
    )
    ClaudeFile(host.root, host.workspace).turn("Begun outside", "Answered outside")
    open_panel(host, zed, "claude")
    zed.click("mode off")
    zed.click("mode on")
    assert until(lambda: host.log(method="session/set_config_option"), "the switch")[0]["params"]["value"] is True

    output = {"toolCallId": "c", "_meta": {"terminal_output_delta": {"data": "seven tests passed\n"}}}
    sizes = [{"const": "s", "title": "Small", "description": "Fits a pocket"}, {"const": "l", "title": "Large"}]
    form = {"type": "object", "properties": {"sizes": {"type": "array", "items": {"anyOf": sizes}}}}
    play(
        host,
        zed,
        ["update", "tool_call", {"toolCallId": "c", "title": "make test", "kind": "execute"}],
        ["update", "tool_call_update", output],
        ["gate", "seen"],
        ["update", "tool_call_update", {"toolCallId": "c", "status": "completed"}],
        ["request", "elicitation/create", {"mode": "form", "message": "Which?", "requestedSchema": form}],
        ["gate", "never"],
    )
    zed.sees("seven tests passed")
    host.open_gate("seen")
    zed.sees("Fits a pocket")
    zed.click("Large")
    zed.click("Done")
    assert until(lambda: host.log("asked"), "the answer")[0]["reply"]["result"]["content"] == {"sizes": ["l"]}

    kill(host)
    zed.sees("has ended")
    play(host, zed, *say("Still here"))
    zed.sees("Still here")

    zed.press("F7")
    zed.click("Begun outside")
    zed.sees("Answered outside")


def test_the_panel_shows_a_subagent_a_job_and_a_turn_of_the_agents_own(host, zed):
    open_panel(host, zed, "codex")
    task = {"recipientSessionId": "kid", "content": [{"type": "text", "text": "Look around"}]}
    job = {"toolCallId": "j", "title": "make", "status": "in_progress", "rawInput": {"command": "make"}}
    done = ["update", "tool_call_update", {"toolCallId": "j", "status": "completed"}]
    play(
        host,
        zed,
        ["update", "subagent_update", {"sessionId": "kid", "state": {"state": "running"}}],
        ["update", "session_message", task],
        ["child_update", "kid", "agent_message_chunk", {"content": {"type": "text", "text": "Found the cause"}}],
        ["child_update", "kid", "tool_call", {"toolCallId": "r", "title": "Read the manual", "status": "completed"}],
        ["update", "subagent_update", {"sessionId": "kid", "state": {"state": "idle", "stopReason": "end_turn"}}],
        ["work", [["update", "tool_call", job]]],
        ["after", [["wait", "wake"], ["work", [done, *say("The build passed"), ["gate", "seen"]]]]],
    )
    zed.sees("Read the manual")
    zed.sees("In the background")
    zed.expand("Look around")
    zed.sees("Found the cause")

    host.open_gate("wake")
    zed.sees("went on by itself")
    zed.sees("The build passed")
    zed.sees("stops it")
    host.open_gate("seen")
    # Zed does not draw again for a plan that has emptied, until the cursor blinks or a key is pressed.
    until(lambda: zed.type("x") or not zed.find("stops it"), "the step to go")


def test_after_setup_a_code_action_asks_and_answers_through_messages_even_with_the_next_host(host, zed):
    (file := host.workspace / "notes.txt").write_text(script(*ASK, *say("Nothing is wrong")) + "\n")
    zed.install({}, by_setup=True)
    zed.open(file)
    zed.reopen_until(lambda: "starting language server" in zed.log.read_text(), "the language server")
    for _ in range(2):
        zed.code_action("about this selection")
        zed.click("Allow")
        zed.sees("Nothing is wrong")
        zed.click("Close")
        zed.loses("Nothing is wrong")
        kill(host)
        zed.click("@script")
    assert outcomes(host) == ["yes", "yes"]


def test_a_code_action_goes_to_the_open_panel_with_the_program_named_in_the_settings(host, zed, editor):
    (file := host.workspace / "notes.txt").write_text(script(*say("Seen in the panel")) + "\n")
    zed.install(zed_settings(host), on_path=False)
    zed.open(file)
    zed.reopen_until(lambda: "starting language server" in zed.log.read_text(), "the language server")
    zed.press("F6")
    zed.sees("for commands")
    zed.click("@script")
    zed.code_action("about this selection")
    zed.sees("Seen in the panel")
    assert len(editor.call("threadhost/thread/list", {})["threads"]) == 1


def test_a_missing_program_is_explained(host, zed):
    (file := host.workspace / "notes.txt").write_text("notes\n")
    zed.install({}, on_path=False)
    zed.open(file)
    zed.reopen_until(lambda: zed.find("Failed to run"), "the extension's error")
    zed.click("Failed to run")
    zed.sees("is not on PATH")
