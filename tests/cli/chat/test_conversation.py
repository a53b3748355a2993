"""Typing, sending, stopping and leaving."""

import json
import signal

from support.scripts import script
from support.waiting import until
from support.worktrees import GATE

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]


def sent(host):
    return [record["params"]["prompt"][0]["text"] for record in host.prompts()]


def test_the_bare_command_chats_only_on_a_terminal(host, terminal):
    screen = terminal()
    until(lambda: host.log(method="session/new"), "the agent to start before anything is typed")
    screen.shows("/help for keys")
    screen.type("\x04")
    assert screen.status() == 0
    assert screen.echoes
    assert json.loads(host.cli("list", "--json").stdout)["threads"] == []
    piped = host.cli()
    assert (piped.returncode, piped.stdout, piped.stderr[:17]) == (2, "", "Usage: threadhost")
    assert "needs a terminal" in host.cli("chat").stderr


def test_text_typed_during_a_turn_is_kept_and_can_be_queued(host, chat):
    first, second = script(["gate", "g"], ["say", "ab", 3]), script(["say", "cd", 3])
    window = chat(first)
    window.shows("plain is working")
    window.enter(second, "\t")
    window.shows("Queued: @script")
    window.type("half a thought")
    host.open_gate("g")
    window.shows("cdcdcd")
    window.hides("is working")
    assert window.prompt == "> half a thought"
    assert window.text.count("ababab") == 1
    assert sent(host) == [first, second]
    window.terminal.process.send_signal(signal.SIGTERM)
    window.terminal.status()
    assert "Not sent: half a thought" in window.text
    again = chat("-c")
    again.shows("cdcdcd")
    again.type("\x1b[A")
    again.holds("> half a thought")
    assert (host.home / "chat-history").stat().st_mode & 0o077 == 0


def test_escape_stops_the_turn_and_gives_back_the_queue(host, chat):
    window = chat(script(["gate", "never"]))
    host.at_gate("never")
    window.shows("plain is working")
    window.enter("one", "\t")
    window.shows("Queued: one")
    window.type("\x1b[A")
    window.holds("> one")
    window.enter(" more", "\t")
    window.shows("Queued: one more")
    window.type("\x1b")
    window.shows("The turn was cancelled.")
    window.holds("> one more")
    assert window.text.count("cancelled") == 1
    assert len(sent(host)) == 1


def test_a_turn_left_behind_waits_for_its_answer(host, chat):
    window = chat(script(["gate", "g"], CALL, ["ask", "c"], ["say", "ok", 2]))
    window.shows("plain is working")
    window.leave()
    assert "The turn goes on" in window.text
    host.open_gate("g")
    again = chat("-c")
    again.shows("1 Allow")
    again.enter("y")
    again.shows("okok")
    assert host.log("permission")[0]["outcome"]["optionId"] == "yes"


def test_several_lines_a_paste_and_the_editor_make_one_message(host, chat):
    window = chat(env={"EDITOR": "sed -i s/one/ONE/"})
    window.type("one\x1b\rtwo\\\r\x1b[200~three\r\n\tfour\r\n\x1b[201~five\x07")
    window.shows("> ONE")
    window.enter("")
    window.wait(host.prompts, "the prompt to arrive")
    assert sent(host) == ["ONE\ntwo\nthree\n\tfour\nfive"]


def test_a_very_long_line_is_shown_in_part_and_sent_whole(host, chat):
    window = chat("word " * 700 + script(["say", "end"]))
    window.type("\x1b[A")
    window.holds('"end"]]')
    window.enter("\x01start ")
    window.wait(lambda: sent(host)[1:], "the second prompt")
    assert sent(host)[1] == "start " + sent(host)[0]


def test_a_mentioned_file_is_completed_and_attached(host, chat, repository):
    (host.workspace / "docs").mkdir()
    (path := host.workspace / "docs/read me.md").write_text("hello")
    window = chat()
    window.type("ask @nobody about @rdme")
    window.shows("▸ docs/read me.md")
    window.type("\t\r")
    window.shows("Attached: read me.md")
    window.wait(host.prompts, "the prompt to arrive")
    text, file = json.loads(host.cli("show", "--json").stdout)["turns"][0]["prompt"]
    assert text["text"] == 'ask @nobody about @"docs/read me.md"'
    assert file["resource"] == {"uri": path.as_uri(), "text": "hello"}


def test_what_is_typed_during_a_slow_search_for_files_is_completed_after_it(host, project, chat):
    project.program("bin/git", GATE)
    window = chat(env={"PATH": f"{host.workspace}/bin:{host.env['PATH']}"})
    window.type("@a")
    project.at_gate()
    window.type("\x03/hel")
    window.holds("> /hel")
    project.open_gate()
    window.shows("List commands and keys")


def test_a_refused_message_returns_to_the_prompt(host, chat):
    window = chat()
    host.write_config("not toml")
    window.enter("precious words")
    window.shows("config.toml")
    window.holds("> precious words")
