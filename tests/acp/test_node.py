"""Finding a newer Node than the one on PATH."""

import shlex
import shutil

import pytest

from support.scripts import AGENT
from threadhost.acp.catalog import BUILT_IN
from threadhost.acp.node import managed_node


def write(path, body="", interpreter="/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{interpreter}\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("place", "variable"),
    [
        (".nvm/versions/node/v{}/bin", None),
        (".local/share/fnm/node-versions/v{}/installation/bin", None),
        (".volta/tools/image/node/{}/bin", None),
        (".local/share/mise/installs/node/{}/bin", None),
        ("moved/versions/node/v{}/bin", "NVM_DIR"),
        ("moved/mise/installs/node/{}/bin", "XDG_DATA_HOME"),
    ],
)
def test_the_newest_of_a_version_manager_is_found(tmp_path, place, variable):
    nodes = [write(tmp_path / place.format(it) / "node") for it in ("8.0.0", "22.9.0", "22.10.0", "latest")]
    (tmp_path / place.format("24.0.0")).mkdir(parents=True)  # an install that was cut short
    env = {"HOME": str(tmp_path)} | ({variable: str(tmp_path / "moved")} if variable else {})
    assert managed_node(22, env) == str(nodes[2])
    assert managed_node(23, env) is None


@pytest.mark.parametrize(
    ("on_path", "used"), [(None, "newer"), ("echo v18.0.0", "newer"), ("exit 1", "newer"), ("echo v20.0.0", "own")]
)
def test_an_agent_runs_on_a_newer_node_only_if_it_must_and_keeps_its_path(host, on_path, used):
    own, newer, log = host.root / "bin", host.root / ".nvm/versions/node/v22.0.0/bin", host.root / "ran"
    script = write(host.root / "cached", interpreter=f"{shutil.which('env')} node")
    agent = shlex.join([*AGENT, str(host.state)])
    for name, folder, version in [("newer", newer, "echo v22.0.0"), *[("own", own, on_path)] * bool(on_path)]:
        run = f'echo "{name} $PATH" >>{log}; exec {agent}'
        write(folder / "node", f'if [ "$1" = --version ]; then {version}; else {run}; fi')
        write(folder / "npx", f"echo {name} >>{log}; echo {script}")
    host.env["PATH"] = str(own)
    editor = host.editor()
    assert editor.play(editor.create("gemini"), ["say", "a"])["status"] == "completed"
    assert log.read_text().splitlines() == [used, f"{used} {own}"]


def test_a_login_gets_the_newer_node(tmp_path):
    node = write(tmp_path / ".volta/tools/image/node/22.0.0/bin/node")
    command = BUILT_IN["claude"].login_command({"HOME": str(tmp_path), "PATH": "/none"})
    assert command[:3] == ["env", f"PATH={node.parent}:/none", "npx"]
