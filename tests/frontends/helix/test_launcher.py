"""The launcher for Helix's image, in a scratch copy of a sandbox's layout."""

import json
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from support.orchestrator import sandbox
from support.scripts import AGENT
from support.waiting import PATIENCE, until

LAUNCHER = Path(__file__).parents[3] / "extensions/helix/zed"
pytestmark = pytest.mark.processes


class Container:
    """A new home, with the workspace volume in it and Zed's settings linked into that."""

    def __init__(self, host, name, port):
        self.home = host.root / name
        (self.home / ".config").mkdir(parents=True)
        (self.home / "work").symlink_to(host.workspace)
        (self.home / ".config/zed").symlink_to(self.home / "work/.zed-state/config")
        self.zed = shutil.copy(LAUNCHER, self.home / "zed")
        prefix = str(Path(host.program).parents[1])
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "THREADHOST_PREFIX": prefix}
        self.env |= sandbox(port, ZED_WORK_DIR=str(self.home / "work"))

    def start(self, **options):
        return subprocess.Popen([self.zed, str(self.home / "work/repository")], env=self.env, **options)


@pytest.fixture
def launch(host, orchestrator):
    (settings := host.workspace / ".zed-state/config/settings.json").parent.mkdir(parents=True)
    qwen = {"type": "custom", "command": AGENT[0], "args": [*AGENT[1:], str(host.state), "plain"]}
    settings.write_text(json.dumps({"agent_servers": {"qwen": qwen}}))
    started = []

    def launch(name):
        ready = len(orchestrator.all("agent_ready"))
        started.append(Container(host, name, orchestrator.port).start())
        until(lambda: orchestrator.all("agent_ready")[ready:], "agent_ready")
        return started[-1]

    yield launch
    for process in started:
        process.terminate()
        process.wait(PATIENCE)


def test_a_task_outlives_its_container(host, orchestrator, launch):
    zed = launch("first")
    orchestrator.chat("r1", None, ["say", "begun"], ["gate", "never"], agent_name="qwen", interaction_id="i1")
    orchestrator.one("message_added")
    assert psutil.Process(zed.pid).name() == "zed"
    [serve] = psutil.Process(zed.pid).children()
    zed.terminate()
    assert (zed.wait(PATIENCE), serve.is_running()) == (0, False)
    shutil.rmtree(host.root / "first")

    launch("second")
    orchestrator.one("message_completed", request_id="r1")
    assert orchestrator.all("chat_response_error") == []
    assert len({prompt["params"]["sessionId"] for prompt in host.prompts()}) == 1


def test_a_store_that_would_be_lost_with_the_container_is_refused_and_kept(host, orchestrator):
    container = Container(host, "first", orchestrator.port)
    (state := container.home / ".local/state/threadhost").mkdir(parents=True)
    (state / "kept").touch()
    zed = container.start(stderr=subprocess.PIPE, text=True)
    assert "must be on the workspace volume" in zed.communicate(timeout=PATIENCE)[1]
    assert (zed.returncode, (state / "kept").exists()) == (1, True)
