"""The extension and the ACP face in real Zed. A phrase that a test looks for never appears in a prompt."""

from support.scripts import script
from support.waiting import until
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

    zed.click("for commands")
    zed.type("/stop")
    zed.sees("was started")
    zed.press("Return")
    assert view.ended(waiting)["status"] == "cancelled"


def test_a_code_action_asks_and_answers_through_messages(host, zed):
    start(host, zed, script(*ASK, *say("Nothing is wrong")) + "\n")
    zed.code_action("about this selection")
    zed.click("Allow")
    zed.sees("Nothing is wrong")
    assert outcomes(host) == ["yes"]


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
