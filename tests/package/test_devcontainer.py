"""The Feature's install script, run directly into a scratch root. No container engine is involved."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from threadhost import __version__

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def feature(tmp_path):
    return shutil.copytree(CHECKOUT / "extensions/devcontainer/threadhost", tmp_path / "my feature")


def install(feature, **options):
    env = os.environ | {"DESTDIR": str(feature.parent / "root"), "SOURCE": ""} | options
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    return subprocess.run([feature / "install.sh"], env=env, capture_output=True, text=True)


@pytest.mark.timeout(600)
def test_it_installs_the_wheel_beside_it_and_keeps_the_store_on_the_volume(feature, tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", feature, CHECKOUT], check=True)
    result = install(feature)
    assert result.returncode == 0, result.stderr
    assert __version__ in result.stdout

    manifest = json.loads((feature / "devcontainer-feature.json").read_text())
    volume = Path(f"{tmp_path}/root{manifest['mounts'][0]['target']}")
    home = Path(f"{tmp_path}/root{manifest['containerEnv']['THREADHOST_HOME']}")
    env = {"HOME": str(tmp_path), "THREADHOST_HOME": str(home), "PATH": f"{tmp_path}/root/usr/local/bin"}
    try:
        subprocess.run(["threadhost", "list"], env=env, cwd=tmp_path, check=True)
    finally:
        subprocess.run(["threadhost", "stop"], env=env, cwd=tmp_path, check=True)
    assert list(volume.rglob("threads.db"))
    assert (volume.stat().st_mode & 0o7777, home.stat().st_mode & 0o777) == (0o1777, 0o700)


@pytest.mark.parametrize(
    ("wheels", "source", "complaint"),
    [(0, "", "put a threadhost wheel"), (2, "", "has 2 wheels"), (0, "threadhost", "someone else's package")],
)
def test_it_installs_only_what_the_user_supplied(feature, tmp_path, wheels, source, complaint):
    for number in range(wheels):
        (feature / f"threadhost-{number}-py3-none-any.whl").touch()
    result = install(feature, SOURCE=source)
    assert result.returncode == 1
    assert complaint in result.stderr
    assert not (tmp_path / "root").exists()
