"""Building the package on a machine with neither Node nor Rust."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def build(folder, **env):
    (folder / "bin").mkdir()
    for name in ("sh", "dirname"):
        (folder / "bin" / name).symlink_to(shutil.which(name))
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    return subprocess.run(
        command, cwd=CHECKOUT, env={"PATH": str(folder / "bin")} | env, capture_output=True, text=True
    )


def test_the_package_is_built_and_setup_says_what_it_lacks(tmp_path):
    assert build(tmp_path).returncode == 0
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "bin/code").symlink_to(shutil.which("true"))

    def setup(editor):
        env = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path), "PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, "-m", "threadhost", "setup", editor, "--install"]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    for editor, status, words in [
        ("vscode", 1, "lacks the VS Code extension: Node.js and npm were not on PATH."),
        ("zed", 0, "no Rust with the target wasm32-wasip2"),
        ("neovim", 0, "Installed the plugin"),
    ]:
        ended, said = setup(editor)
        assert (ended, words in said) == (status, True), said


def test_a_release_is_refused(tmp_path):
    done = build(tmp_path, THREADHOST_RELEASE="1")
    assert (done.returncode, "A release needs" in done.stderr) == (1, True)
    assert not list(tmp_path.glob("*.whl"))
