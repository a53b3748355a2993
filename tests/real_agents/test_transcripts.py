"""Sessions that the agents' own terminal programs made, with no host in sight."""

import json
import subprocess
from pathlib import Path

import pytest

from support.real_agents import PATIENCE, ended, say, start
from support.transcripts import adopt, conversation, notices, turns, zstd
from support.waiting import until

SHELL_CALLS = {
    "claude": '@call Bash {"command": "echo hi"}',
    "codex": '@call exec_command {"cmd": "echo hi"}',
}


def terminal(host, agent, prompt, session_id=None, flags=()):
    resume = {"claude": "--resume", "codex": "resume", "gemini": "--resume", "opencode": "--session"}[agent]
    command = {
        "claude": ["-p", "--allowedTools=Bash(echo hi)"],
        "codex": ["exec", "--skip-git-repo-check"],
        "gemini": ["--output-format", "json"],
        "opencode": ["run"],
    }[agent] + ([resume, session_id] if session_id else [])
    process = subprocess.Popen(
        [host.root / "bin" / agent, *command, *flags],
        env=host.env | {"PWD": str(host.workspace)},
        cwd=host.workspace,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    process.stdin.write(prompt.encode())
    process.stdin.close()
    return process


def run(host, agent, prompt, session_id=None, flags=()):
    with terminal(host, agent, prompt, session_id, flags) as process:
        output = process.stdout.read()
    assert process.returncode == 0, output
    return output


def only_session(editor, agent):
    found = editor.begin("threadhost/session/list", {"agent": agent}).get(timeout=PATIENCE)["result"]
    assert (len(found["sessions"]), found["warnings"]) == (1, [])
    return found["sessions"][0]["sessionId"]


def said(view):
    """The conversation without Codex's warning about the mock model, and without the detail of tool results."""
    return [
        [text.partition(":")[0] if text.startswith("results:") else text for text in turn if text[:8] != "Warning:"]
        for turn in conversation(view)
    ]


def becomes(view, expected):
    until(lambda: len(view.turns) >= len(expected) and view.thread["status"] == "idle", "the turns", PATIENCE)
    assert said(view) == expected


@pytest.mark.parametrize("agent", SHELL_CALLS)
def test_a_terminal_session_is_imported_followed_and_continued(host, editor, agent):
    with_call = f"@say look\n{SHELL_CALLS[agent]}"
    run(host, agent, with_call)
    session_id = only_session(editor, agent)
    view = adopt(editor, agent, session_id)
    becomes(view, expected := [[with_call, "look", "echo hi", "results"]])
    assert "hi" in view.of("toolCall")[0]["content"][0]["content"]["text"]

    gate = host.root / "gate"
    slow = f"@wait {gate}\n@say live"
    with terminal(host, agent, slow, session_id) as process:
        try:
            until(lambda: said(view) == [*expected, [slow]], "the outside prompt", PATIENCE)
            assert ended(view, start(editor, view, "@say refused"))["error"]["code"] == "sessionBusy"
            assert turns(view)[1]["status"] == "running"
        finally:
            gate.touch()
        process.stdout.read()
    becomes(view, expected := [*expected, [slow, "live"], ["@say refused"]])

    say(editor, view, "@turns")
    say(editor, view, with_call, approve="all")
    expected += [["@turns", "earlier turns: 2"], expected[0]]
    host.cli("stop")
    run(host, agent, "@say unwatched", session_id)
    editor = host.editor()
    view = editor.watch(view.id)
    say(editor, view, "@turns")
    becomes(view, [*expected, ["@say unwatched", "unwatched"], ["@turns", "earlier turns: 5"]])
    assert [turn["origin"][0] for turn in turns(view)] == list("tteeete")
    assert set(notices(view)) <= {"agentNotice"}


def test_claude_hears_of_a_turn_that_the_terminal_added_to_a_live_thread(host, editor):
    view = editor.create("claude")
    say(editor, view, "@say one")
    run(host, "claude", "@say two", only_session(editor, "claude"))
    say(editor, view, "@turns")
    becomes(view, [["@say one", "one"], ["@say two", "two"], ["@turns", "earlier turns: 2"]])


@pytest.mark.parametrize("agent", SHELL_CALLS)
def test_commands_failures_and_cancels_of_our_own_do_not_come_back(host, editor, agent):
    view = editor.create(agent)
    for prompt in ("@say one", "/compact", "@fail 400"):
        ended(view, start(editor, view, prompt))
    streaming = start(editor, view, "@stream 1000 50")
    until(lambda: "w1" in view.text(streaming), "the stream", PATIENCE)
    editor.cancel(view, streaming)
    ended(view, streaming)
    before, session_id = (said(view), notices(view)), only_session(editor, agent)

    host.cli("stop")
    run(host, agent, "@say outside", session_id)
    view = adopt(host.editor(), agent, session_id)
    assert (said(view), notices(view)) == ([*before[0], ["@say outside", "outside"]], before[1])


def test_a_rewind_and_a_compaction_in_claude(host, editor):
    run(host, "claude", "@say one")
    session_id = only_session(editor, "claude")
    (path,) = Path(host.env["HOME"]).glob(f"**/projects/*/{session_id}.jsonl")
    answer = [record for record in map(json.loads, path.read_bytes().splitlines()) if record["type"] == "assistant"][-1]
    run(host, "claude", "@say wrong", session_id)
    run(host, "claude", "@turns", session_id, ["--resume-session-at", answer["uuid"]])
    run(host, "claude", "/compact", session_id)
    view = adopt(editor, "claude", session_id)
    becomes(view, [["@say one", "one"], ["@say wrong", "wrong"], ["@turns", "earlier turns: 1"], ["/compact"]])
    assert [one["turnId"] for one in view.of("notice") if one["code"] == "rewound"] == [turns(view)[1]["id"]]


@pytest.mark.parametrize("how", ["compressed", "archived"])
def test_an_old_codex_session_is_imported_and_continued(host, editor, how):
    run(host, "codex", "@say one")
    session_id = only_session(editor, "codex")
    if how == "archived":
        subprocess.run([host.root / "bin/codex", "archive", session_id], env=host.env, check=True)
    else:
        (path,) = Path(host.env["HOME"]).glob(f"**/sessions/**/*{session_id}.jsonl")
        path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
        path.unlink()
    view = adopt(editor, "codex", only_session(editor, "codex"))
    if how == "archived":
        assert f"codex unarchive {session_id}" in ended(view, start(editor, view, "Go on"))["error"]["message"]
        subprocess.run([host.root / "bin/codex", "unarchive", session_id], env=host.env, check=True)
    say(editor, view, "@turns")
    becomes(view, [["@say one", "one"], *[["Go on"]] * (how == "archived"), ["@turns", "earlier turns: 1"]])
    assert set(notices(view)) <= {"agentNotice"}


@pytest.mark.parametrize("agent", ["gemini", "opencode"])
def test_a_session_of_an_agent_with_no_reader_is_imported_and_continued(host, editor, agent):
    output = run(host, agent, "@say one")
    session_id = json.loads(output)["session_id"] if agent == "gemini" else only_session(editor, agent)
    view = adopt(editor, agent, session_id)
    say(editor, view, "@turns")
    becomes(view, [["@say one", "one"], ["@turns", "earlier turns: 1"]])
    assert "sessionReplaced" not in notices(view)
