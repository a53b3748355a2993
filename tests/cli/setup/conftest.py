import os
import shutil
import zipfile
from pathlib import Path

import pytest
from attrs import evolve
from click.testing import CliRunner

from threadhost.cli.setup.command import setup
from threadhost.cli.setup.installation import Installation

EXTENSIONS = Path(__file__).resolve().parents[3] / "extensions"


class User:
    """A scratch home with threadhost installed from a wheel, and a PATH that holds only what a test puts there."""

    def __init__(self, root):
        self.home, self.bin, self.bundled = root / "my home", root / "bin", root / "bundled"
        self.home.mkdir()
        for name in ("neovim", "devcontainer", "zed"):
            shutil.copytree(EXTENSIONS / name, self.bundled / name, ignore=shutil.ignore_patterns("target"))
        (self.bundled / "zed/extension.wasm").write_bytes(b"\0asm")
        (self.bundled / "vscode").mkdir()
        with zipfile.ZipFile(self.bundled / "vscode/threadhost.vsix", "w") as vsix:
            vsix.writestr("extension/dist/extension.js", "current")
        self.own = Installation(str(self.program("threadhost", "")), self.bundled)

    def change(self, **fields):
        self.own = evolve(self.own, **fields)

    def program(self, name, body):
        (path := self.bin / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def write(self, name, text):
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def setup(self, *arguments, status=0):
        result = CliRunner().invoke(setup, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def files(self):
        return {str(it.relative_to(self.home)): it.read_bytes() for it in self.home.rglob("*") if it.is_file()}


@pytest.fixture
def user(tmp_path, monkeypatch):
    user = User(tmp_path)
    for name in [it for it in os.environ if it.startswith(("XDG_", "NVIM_", "WSL_", "NVM_", "THREADHOST_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("PATH", str(user.bin))
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(Installation, "current", lambda: user.own)
    monkeypatch.chdir(user.home)
    return user
