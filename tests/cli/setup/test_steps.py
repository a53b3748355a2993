"""`threadhost setup`: what it prints must work as it stands."""

import json
import re
from pathlib import Path

import pytest

from support.acp_editor import AcpEditor
from support.zed_settings import zed_settings


def test_zeds_settings_reach_this_host_with_no_path_and_no_home(host, editor):
    agent = zed_settings(host)["agent_servers"]["threadhost"]
    host.peers.append(zed := AcpEditor([agent["command"], *agent["args"]], agent["env"], host.workspace))
    session = zed.new()
    assert editor.watch(session).thread["id"] == session


@pytest.mark.parametrize(
    ("name", "manifest"), [("zed", "extension.toml"), ("neovim", "lua"), ("vscode", "package.json")]
)
@pytest.mark.processes
def test_the_steps_name_this_program_and_the_extensions_folder(host, name, manifest):
    folder = Path(__file__).resolve().parents[3] / "extensions" / name
    steps = host.cli("setup", name).stdout
    assert (folder / manifest).exists()
    assert str(folder) in steps
    assert json.dumps(host.program) in steps
    assert sorted(path.name for path in host.home.iterdir()) == ["config.toml"]


def test_an_unknown_editor_is_told_the_known_ones(host):
    result = host.cli("setup", "ed")
    assert result.returncode == 2
    assert re.search("zed.*neovim.*vscode", result.stderr)
