"""The terminal's commands and the chat on a host that they reach with --connect."""

import contextlib
import json
import os
import signal
import subprocess

import pytest

from support.proxy import Proxy
from support.scripts import script
from support.serving import Serve
from support.waiting import PATIENCE, until


class Laptop:
    """Another machine: it has its own folder for the project, and a state folder in which no host may start."""

    def __init__(self, host, network, token_file):
        self.host, self.network = host, network
        self.folder, self.home = host.root / "laptop" / "app", host.root / "laptop" / "state"
        self.folder.mkdir(parents=True)
        self.env = host.env | {"THREADHOST_HOME": str(self.home)}
        self.url = f"ws://127.0.0.1:{network.port}"
        self.link = ["--connect", self.url, "--token-file", str(token_file)]
        self.flags = [*self.link, "--path-map", f"{self.folder}={host.workspace}"]

    def start(self, *arguments, **env):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [self.host.program, *arguments]
        return subprocess.Popen(command, env=self.env | env, cwd=self.folder, start_new_session=True, **pipes)

    def run(self, *arguments, status=0, **env):
        process = self.start(*arguments, **env)
        output, errors = process.communicate(timeout=PATIENCE)
        assert process.returncode == status, errors
        return errors if status else output


@pytest.fixture
def laptop(host):
    port = int(Serve(host, "--listen", "0").says("Listening on").rpartition(":")[2])
    with contextlib.closing(Proxy(port)) as network:
        yield (laptop := Laptop(host, network, host.home / "listen.token"))
    assert not laptop.home.exists()


def test_commands_take_the_flags_before_or_after_their_name_or_from_variables(host, laptop):
    assert laptop.run("run", "-a", "plain", *laptop.flags, script(["say", "far away"])).strip() == "far away"
    assert host.log(method="session/new")[0]["params"]["cwd"] == str(host.workspace)
    assert str(laptop.folder) in laptop.run(*laptop.flags, "list", "--json")
    variables = {
        "THREADHOST_CONNECT": laptop.url,
        "THREADHOST_TOKEN_FILE": laptop.link[3],
        "THREADHOST_PATH_MAP": f"/other=/else:.={host.workspace}",
    }
    assert "far away" in laptop.run("show", **variables)
    facts = json.loads(laptop.run("status", "--json", **variables))
    assert (facts["home"], facts["threads"]) == (str(host.home), 1)
    laptop.run("worktree", "list", *laptop.flags)
    assert "Run it on the host" in laptop.run("stop", status=2, **variables)


def test_what_goes_wrong_is_named(host, laptop):
    wrong = {"THREADHOST_TOKEN": "not-the-token-of-this-host"}
    assert "the token was refused" in laptop.run("list", "--connect", laptop.url, status=1, **wrong)
    assert "needs --connect" in laptop.run("list", *laptop.link[2:], status=2)
    assert ".=/srv/app" in laptop.run("list", *laptop.link, "--path-map", "app", status=2)
    elsewhere = ["--path-map", f".={host.root}/missing"]
    assert f"{host.root}/missing" in laptop.run("run", *laptop.link, *elsewhere, "hi", status=1)


def test_run_outlives_a_dropped_link_and_ctrl_c_cancels_its_turn(host, laptop):
    steps = script(["say", "one "], ["gate", "a"], ["say", "two"], ["gate", "b"])
    process = laptop.start("run", "-a", "plain", *laptop.flags, steps)
    assert process.stdout.read(3) == "one"
    host.at_gate("a")
    laptop.network.cut()
    host.open_gate("a")
    assert process.stdout.read(4) == " two"
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == 130
    until(lambda: host.log(method="session/cancel"), "the cancel")


def test_the_chat_and_its_commands_use_the_far_host_and_it_reconnects(host, laptop, chat):
    window = chat("-a", "plain", *laptop.flags, env=laptop.env, shell=f'cd {laptop.folder} && "$@"')
    window.enter(script(["stream", 3, 0]))
    window.shows("w0 w1 w2")
    laptop.network.cut()
    window.enter(script(["stream", 5, 0]))
    window.shows("w3 w4")
    window.enter("/worktree list")
    window.shows("no threads in worktrees")
    window.leave()
