"""The ways to a host that docs/remote.md gives, through real ssh and sshd."""

import subprocess

import pytest

from support.scripts import script
from support.serving import status
from support.waiting import PATIENCE, until
from threadhost.remote.heartbeat import BEAT_SECONDS, SILENT_AFTER_BEATS


def wait_out_the_heartbeat(host):
    for _ in range(SILENT_AFTER_BEATS + 2):
        host.clock.expire(BEAT_SECONDS)


@pytest.mark.processes
def test_a_host_that_ssh_started_outlives_the_link_and_the_editor_catches_up(host, box):
    with box.reached_by_ssh():
        editor = host.editor("window")
        view = editor.create()
        turn = editor.start(view, ["say", "before "], ["gate", "cut"], ["say", "after"])
        host.at_gate("cut")
        box.network.cut()
        assert editor.process.wait(PATIENCE) == 255
        host.open_gate("cut")
        editor = host.editor("window")
    assert editor.watch(view.id, view).ended(turn)["status"] == "completed"
    assert view.text() == "before after"
    editor.process.stdin.close()
    assert editor.process.wait(PATIENCE) == 0


def test_an_editor_with_its_own_copy_gives_the_agent_only_real_edits(host, box):
    mine, file = host.root / "laptop", host.workspace / "a.txt"
    file.write_text("new")
    with box.reached_by_ssh():
        editor = host.editor(arguments=["--path-map", f"{mine}={host.workspace}"])
    editor.open_file(mine / "a.txt", "old")
    editor.play(
        editor.create(),
        ["request", "fs/read_text_file", {"path": str(file)}],
        ["request", "fs/write_text_file", {"path": str(file.with_name("made.txt")), "content": "by the agent"}],
    )
    assert host.log(asked="fs/read_text_file")[0]["reply"]["result"]["content"] == "new"
    assert editor.call("threadhost/file/read", {"path": str(mine / "made.txt")})["text"] == "by the agent"


def test_an_editor_behind_a_stalled_link_is_not_counted_holds_up_no_tool_and_loses_nothing(host, box):
    near = host.editor()
    near.offer_tools()
    with box.reached_by_ssh():
        far = host.editor()
    far.offer_tools()
    seen = far.create()
    box.network.flowing.clear()
    terminal = host.editor()
    view = terminal.watch(seen.id)
    turn = terminal.start(view, ["invoke", "c", "peek", {}], ["say", "done"])
    host.clock.wait_for_timer(120)
    assert (status(host)["clients"], near.runs) == (3, [])
    wait_out_the_heartbeat(host)
    assert view.ended(turn)["status"] == "completed"
    assert (status(host)["clients"], len(near.runs)) == (2, 1)
    box.network.flowing.set()
    assert seen.ended(turn)["status"] == "completed"
    until(lambda: status(host)["clients"] == 3, "the editor to count again")


def test_the_terminal_reaches_the_listener_through_a_tunnel(host, box, listen):
    serve = listen()
    flags = serve.flags(f"ws://127.0.0.1:{box.forward(serve.port)}")
    assert host.cli("run", *flags, script(["say", "through"])).stdout.strip() == "through"


@pytest.mark.processes
def test_ssh_returns_from_a_command_that_started_the_host(host, box):
    done = subprocess.run(box.ssh("-n", "box", host.program, "list", "--all"), env={}, timeout=PATIENCE)
    assert done.returncode == 0
    assert status(host)["pid"]
