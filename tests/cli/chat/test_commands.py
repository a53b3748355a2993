"""The chat's own commands."""

import json

from support.scripts import script

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]


def test_mode_and_model_are_set_before_the_message_that_follows(host, chat):
    host.faults(models=["small", "large"])
    window = chat()
    window.enter("/model large\r/mode sideways\r" + script(["say", "ab", 3]))
    window.shows("ababab")
    assert "It has: default, plan." in window.text
    methods = [record["method"] for record in host.log("method")]
    assert methods.index("session/set_config_option") < methods.index("session/prompt")
    window.type("\x1b[Z")
    window.shows("▸ 1 default (now)")
    window.enter("\x1b[Z")
    window.shows("plain · plan mode · large")


def test_the_overview_is_live_and_enter_opens_the_thread_that_needs_me(host, editor, chat):
    waits = editor.create()
    editor.ask("thread/configure", waits, title="Deploy it")
    editor.start(waits, ["gate", "g"], CALL, ["ask", "c"])
    editor.create()  # a newer one
    window = chat()
    window.type("kept\x14")
    window.shows("running    Deploy it")
    host.open_gate("g")
    window.shows("▸ needs you  Deploy it")
    window.shows("1 needs you")
    assert window.rings == 1
    window.enter("")
    window.shows("? deploy")
    window.enter("\ty")
    window.shows("→ Allow")
    window.holds("> kept")


def test_changes_are_reviewed_and_reverted(host, chat, repository):
    before = (host.workspace / "a.txt").read_text()
    window = chat(script(["disk", "a.txt", "changed\n"], ["say", "ab", 3]))
    window.shows("ababab")
    window.hides("is working")
    window.enter("/diff --stat")
    window.shows("modified a.txt")
    window.holds("/help for keys")
    window.enter("/edit")
    window.shows("Go back to which message?")
    window.enter("")
    window.shows("2 Revert those changes")
    window.enter("2")
    window.holds('"ab", 3]]')
    assert "forked from" in window.text
    assert (host.workspace / "a.txt").read_text() == before


def test_a_fork_hands_over_and_leaves_the_thread_as_it_is(host, chat):
    window = chat(script(["say", "ab", 3]))
    window.shows("ababab")
    window.enter("/rename First\r/fork codex\r" + script(["say", "cd", 3]))
    window.shows("cdcdcd")
    threads = json.loads(host.cli("list", "--json").stdout)["threads"]
    assert sorted(thread["agent"] for thread in threads) == ["codex", "plain"]
    assert "The thread is now called First." in window.text


def test_a_mistyped_command_is_not_sent_to_the_agent(host, chat):
    offered = {"availableCommands": [{"name": "compact", "description": "Shrink it"}]}
    window = chat(script(["update", "available_commands_update", offered], ["say", "ab", 3]))
    window.shows("ababab")
    window.enter("/revret")
    window.shows("There is no command /revret")
    window.type("\x03/comp")
    window.shows("plain: Shrink it")
    window.enter("\t")
    window.wait(lambda: host.prompts()[1:], "the agent's command")
    assert [it["params"]["prompt"][0]["text"] for it in host.prompts()[1:]] == ["/compact"]


def test_comments_are_drafted_and_sent(host, chat, repository):
    window = chat(script(["disk", "a.txt", "changed\n"]))
    window.shows("1 file changed")
    window.enter("/comment a.txt:1 don't --shout")
    window.shows("│ changed")
    window.holds("/help for keys")
    window.enter("/send")
    prompt = window.wait(lambda: host.prompts()[1:], "the comments")[0]["params"]["prompt"]
    assert "don't --shout" in prompt[-1]["text"]


def test_a_conflict_in_landing_can_be_handed_to_the_agent(host, chat, repository):
    (host.root / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    window = chat("--worktree", "--branch", "mine", script(["disk", "a.txt", "theirs\n"]))
    window.shows("· /land")
    repository.commit({"a.txt": "ours\n"})
    window.enter("/land")
    window.shows("1 Hand it to the agent")
    window.enter("1")
    assert "a.txt" in json.dumps(window.wait(lambda: host.prompts()[1:], "the conflict")[0]["params"])
    assert (host.workspace / "a.txt").read_text() == "ours\n"
