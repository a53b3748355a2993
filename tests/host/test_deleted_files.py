"""A host whose folder, store, socket or lock is deleted under it."""

import shutil
import subprocess
import sys

import pytest

from support.waiting import alive, until

pytestmark = pytest.mark.processes


@pytest.mark.parametrize("lost", ["", "threads.db"])
def test_without_its_store_the_host_says_why_and_ends_with_its_agents(host, editor, lost):
    editor.start(editor.create(), ["gate", "never"])
    host.at_gate("never")
    pids = [host.pid(), host.prompts()[0]["pid"]]
    if lost:
        (host.home / lost).unlink()
    else:
        shutil.rmtree(host.home)
        host.home.mkdir()
        host.configure()
    assert "threads.db was deleted" in until(lambda: editor.got("window/showMessage"), "the warning")[0]["message"]
    until(lambda: not any(map(alive, pids)), "the host and its agent to end")
    again = host.editor()
    assert again.play(again.create(), ["say", "a"])["status"] == "completed"


def test_without_its_socket_and_lock_the_host_makes_them_again_and_its_turn_goes_on(host, editor):
    view = editor.create()
    turn = editor.start(view, ["gate", "a"])
    host.at_gate("a")
    pid = host.pid()
    for name in ("host.lock", "host.sock"):
        (host.home / name).unlink()
    subprocess.run([sys.executable, "-m", "threadhost.host"], env=host.env, capture_output=True, check=True)
    assert host.cli("list").returncode == 0
    host.open_gate("a")
    assert (host.pid(), view.ended(turn)["status"], (host.home / "host.lock").exists()) == (pid, "completed", True)
