"""The Feature's scripts, run directly in a scratch root. No container engine is involved."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from threadhost import __version__

FEATURE = Path(__file__).parents[2] / "extensions/devcontainer/threadhost"
MANIFEST = json.loads((FEATURE / "devcontainer-feature.json").read_text())
OTHER_USER = 54321
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a folder for another user")


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def install(feature, root, **options):
    """In an image whose Node is too old."""
    program(feature.parent / "old/node", 'if [ "$1" = --version ]; then echo v18.0.0; else exit 1; fi')
    env = os.environ | {"DESTDIR": str(root), "SOURCE": ""} | options
    env["PATH"] = f"{feature.parent / 'old'}:{Path(sys.executable).parent}:{env['PATH']}"
    return subprocess.run([feature / "install.sh"], env=env, capture_output=True, text=True)


def node_mirror(folder):
    program(folder / "node/bin/node", "echo v22.1.0")
    (latest := folder / "latest-v22.x").mkdir()
    sums = ""
    for machine in ("x64", "arm64"):
        with tarfile.open(path := latest / f"node-v22.1.0-linux-{machine}.tar.gz", "w:gz") as archive:
            archive.add(folder / "node", path.name.removesuffix(".tar.gz"))
        sums += f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
    (latest / "SHASUMS256.txt").write_text(sums)
    return folder.as_uri()


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """A root with the Feature in it, as the threadhost that was installed from a wheel puts it into a project."""
    scratch = tmp_path_factory.mktemp("image")
    setup = [os.environ["THREADHOST_FROM_WHEEL"], "setup", "devcontainer", "--install"]
    (project := scratch / "my project").mkdir()
    subprocess.run(setup, cwd=project, env={"HOME": str(scratch)}, check=True)
    options = {"NODEMIRROR": node_mirror(scratch / "mirror"), "_REMOTE_USER": str(os.geteuid())}
    result = install(project / ".devcontainer/threadhost", scratch / "root", **options)
    assert (result.returncode, result.stderr) == (0, "")
    assert __version__ in result.stdout
    return scratch / "root"


class Container:
    def __init__(self, image, home):
        self.image, self.home = image, home
        self.volume = self.path(MANIFEST["mounts"][0]["target"])
        self.env = {name: str(self.path(it)) for name, it in MANIFEST["containerEnv"].items()}
        self.env |= {
            "HOME": str(home),
            "PATH": f"{image}/usr/local/bin:/usr/bin:/bin",
        }
        home.mkdir()

    def path(self, inside):
        return Path(f"{self.image}{inside}")

    def run(self, *command):
        return subprocess.run(
            command, env=self.env, cwd=self.home, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def create(self):
        self.run(self.path(MANIFEST["onCreateCommand"]))

    def state_folder(self):
        self.run("threadhost", "list")
        self.run("threadhost", "stop")
        (store,) = self.volume.rglob("threads.db")
        return store.parent


@pytest.fixture
def container(image, tmp_path):
    yield (container := Container(image, tmp_path / "home"))
    container.run("threadhost", "stop")
    for folder in container.volume.iterdir():
        shutil.rmtree(folder)


def test_the_main_users_store_is_on_the_volume_where_the_environment_says(container):
    folder = container.state_folder()
    assert str(folder) == container.env["THREADHOST_HOME"]
    assert (container.volume.stat().st_mode & 0o7777, folder.stat().st_mode & 0o777) == (0o1777, 0o700)


@needs_root
def test_a_folder_that_another_user_took_locks_nobody_out(container):
    (taken := container.volume / "home").mkdir(0o700)
    os.chown(taken, OTHER_USER, OTHER_USER)
    assert container.state_folder().name == "home-0"


def test_a_first_command_by_someone_else_leaves_the_main_users_folder_free(container, tmp_path):
    program(tmp_path / "bin/id", f'if [ $# = 1 ]; then echo {OTHER_USER}; else echo "$2"; fi')
    container.env["PATH"] = f"{tmp_path}/bin:{container.env['PATH']}"
    assert container.state_folder().name == f"home-{OTHER_USER}"
    assert not (container.volume / "home").exists()


def test_agents_get_a_node_and_vs_code_gets_the_extension(container):
    find = "from threadhost.acp.node import managed_node; import os; print(managed_node(22, os.environ))"
    node = container.run(container.path("/opt/threadhost/bin/python"), "-c", find).strip()
    assert container.run(node) == "v22.1.0\n"
    (extension,) = MANIFEST["customizations"]["vscode"]["extensions"]
    assert "extension/package.json" in zipfile.ZipFile(container.path(extension)).namelist()


def test_logins_outlive_a_rebuild_and_the_images_own_files_are_added(container, tmp_path):
    logins = [".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".local/share/opencode/auth.json"]
    container.create()
    for name in logins:
        (container.home / name).write_text("logged in")

    rebuilt = Container(container.image, tmp_path / "new home")
    (rebuilt.home / ".codex").mkdir()
    for name in (".codex/auth.json", ".codex/config.toml", ".claude.json"):
        (rebuilt.home / name).write_text("the image's")
    (rebuilt.home / ".gemini").symlink_to(tmp_path)
    for _ in range(2):
        rebuilt.create()
    assert {(rebuilt.home / name).read_text() for name in logins} == {"logged in"}
    assert (rebuilt.home / ".codex/config.toml").read_text() == "the image's"
    assert (rebuilt.home / ".gemini").readlink() == tmp_path


def test_a_node_that_does_not_match_its_checksum_is_not_unpacked(tmp_path):
    mirror = node_mirror(tmp_path)
    for archive in tmp_path.glob("latest-v22.x/*.gz"):
        archive.write_text("cut short")
    command = [sys.executable, FEATURE / "fetch_node.py", mirror, tmp_path / "out"]
    assert "checksum" in subprocess.run(command, capture_output=True, text=True).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("wheels", "source", "complaint"),
    [(0, "", "put a threadhost wheel"), (2, "", "has 2 wheels"), (0, "threadhost", "someone else's package")],
)
def test_it_installs_only_what_the_user_supplied(tmp_path, wheels, source, complaint):
    feature = shutil.copytree(FEATURE, tmp_path / "my feature")
    for number in range(wheels):
        (feature / f"threadhost-{number}-py3-none-any.whl").touch()
    result = install(feature, tmp_path / "root", SOURCE=source)
    assert result.returncode == 1
    assert complaint in result.stderr
    assert not (tmp_path / "root").exists()
