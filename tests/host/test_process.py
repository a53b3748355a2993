"""One host per user: starting, stopping, replacing, and its folder."""

import json
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support.waiting import PATIENCE, alive, until
from threadhost import __version__, build


def greet(host, line):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE)
        connection.connect(str(host.home / "host.sock"))
        connection.sendall(line + b"\n")
        return json.loads(connection.makefile("rb").readline() or "null")


def greet_as_newer(host, face="lsp"):
    return greet(host, json.dumps({"face": face, "version": "999.0.0", "cwd": "/"}).encode())


@pytest.mark.processes
def test_editors_that_start_together_share_one_host(host):
    with ThreadPoolExecutor(4) as pool:
        editors = list(pool.map(host.editor, "abcd"))
    view = editors[0].create()
    assert [editor.ask("thread/get", view)["thread"]["id"] for editor in editors] == [view.id] * 4
    assert json.loads(host.cli("status", "--json").stdout)["clients"] == 4
    assert host.pid() not in [child.pid for child in psutil.Process().children(recursive=True)]


@pytest.mark.processes
def test_the_folder_and_socket_are_private_also_under_a_long_path(host):
    home = host.root / ("long" * 40) / ("é" * 60)
    host.env["THREADHOST_HOME"] = str(home)
    assert host.editor().call("threadhost/thread/list", {})["threads"] == []
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, home / "host.sock")] == [0o700, 0o600]


@pytest.mark.processes
def test_without_a_home_setting_the_platforms_folders_are_used(host):
    del host.env["THREADHOST_HOME"]
    host.editor()
    assert json.loads(host.cli("status", "--json").stdout)["home"].startswith(str(host.root))


@pytest.mark.processes
def test_a_folder_that_cannot_be_used_is_named(host):
    host.env["THREADHOST_HOME"] = str(host.home / "config.toml" / "below")
    done = host.cli("lsp")
    assert (done.returncode, "config.toml/below" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


@pytest.mark.processes
def test_stopping_ends_the_turn_the_agents_and_the_relays(host, editor):
    view = editor.create()
    turn = editor.start(view, ["child"], ["gate", "never"])
    host.at_gate("never")
    pid, (agent,) = host.pid(), host.log("child")
    assert host.cli("stop").returncode == 0
    assert view.ended(turn)["status"] == "interrupted"
    assert editor.process.wait(timeout=PATIENCE) == 0
    until(lambda: not any(map(alive, [pid, agent["pid"], agent["child"]])), "every process to end")


@pytest.mark.processes
def test_a_relay_ends_when_its_editor_is_gone(editor):
    editor.process.stdin.close()
    assert editor.process.wait(timeout=PATIENCE) == 0


def test_a_relay_imports_only_the_standard_library(host, editor):
    host.env["PYTHONPROFILEIMPORTTIME"] = "1"
    report = host.cli("lsp").stderr.partition("| site\n")[2]
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
    assert packages - sys.stdlib_module_names == {"threadhost"}


@pytest.mark.processes
def test_an_idle_older_host_makes_way_at_once(host, editor):
    pid = host.pid()
    assert "999.0.0" in greet_as_newer(host, "status")["notice"]
    assert alive(pid)
    assert greet_as_newer(host) is None
    host.editor()
    assert host.pid() != pid


@pytest.mark.processes
def test_a_busy_older_host_says_so_and_finishes_first(host, editor):
    view = editor.create()
    turn = editor.start(view, ["gate", "a"])
    pid = host.pid()
    assert "once no turn is running" in greet_as_newer(host)["notice"]
    host.open_gate("a")
    assert view.ended(turn)["status"] == "completed"
    until(lambda: not alive(pid), "the old host to leave")


def test_a_bad_greeting_gets_an_error(host, editor):
    assert "greeting" in greet(host, b"GET / HTTP/1.1")["error"]
    assert "nope" in greet(host, b'{"face": "nope", "version": "0", "cwd": "/"}')["error"]


def test_a_broken_config_refuses_new_work_and_spares_what_runs(host, editor):
    view = editor.create()
    turn = editor.start(view, ["gate", "a"], ["say", "done"])
    host.at_gate("a")
    host.configure("[permissions]\ndefault = 'sometimes'")
    message = editor.error("threadhost/thread/create", {})["message"]
    assert str(host.home / "config.toml") in message
    assert "permissions.default" in message
    host.open_gate("a")
    assert view.ended(turn)["status"] == "completed"
    host.configure("[agents.new]\ncommand = ['sh']")
    assert editor.create("new").thread["agent"] == "new"


def test_an_unknown_default_agent_is_blamed_on_the_config(host, editor):
    host.write_config('default_agent = "Claude"')
    assert (
        "config.toml: default_agent: expected one of claude" in editor.error("threadhost/thread/create", {})["message"]
    )


@pytest.mark.parametrize(
    ("version", "same_folder", "newer", "retires"),
    [
        (__version__, True, False, False),
        (__version__, True, True, True),
        (__version__, False, True, True),
        ("0.0.1", True, True, True),
        ("0.0.1", False, True, False),
    ],
)
def test_builds_are_compared_and_not_only_versions(host, editor, version, same_folder, newer, retires):
    built = {"folder": build.FOLDER if same_folder else "/other", "writtenAt": build.written_at() + newer}
    reply = greet(host, json.dumps({"face": "status", "version": version, "cwd": "/", "build": built}).encode())
    assert ("notice" in reply) == retires


def test_the_host_loads_all_of_its_own_modules_at_its_start():
    code = """import pkgutil, sys, threadhost.host.process
for name in "acp api features frontends model remote runtime store".split():
    found = pkgutil.walk_packages(sys.modules[f"threadhost.{name}"].__path__, f"threadhost.{name}.")
    print(*(module.name for module in found if module.name not in sys.modules))"""
    unloaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    for_commands = ["frontends.lsp.schema", "frontends.helix.volume", "remote.connect"]
    web = [f"frontends.web.{name}" for name in ("allowed", "connection", "files", "pairing", "push", "server", "site")]
    assert set(unloaded) == {f"threadhost.{name}" for name in for_commands + web}
