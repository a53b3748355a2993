"""Building the two clients that need a compiler. Standard library only, because the package's build hook runs this."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

VSIX = "vscode/threadhost.vsix"
WASM = "zed/extension.wasm"
NOT_SOURCE = shutil.ignore_patterns("node_modules", "dist", "target", "*.vsix", "*.wasm")
SECONDS = 900


class NotBuilt(Exception):
    """Its text is a sentence that says why."""


def build_vsix(project: Path, result: Path) -> None:
    """Works on a copy, which leaves the project's node_modules alone."""
    if not (shutil.which("node") and shutil.which("npm")):
        raise NotBuilt("Node.js and npm were not on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        extensions = Path(scratch, "extensions")
        shutil.copytree(project / "extensions", extensions, ignore=NOT_SOURCE)
        shutil.copytree(project / "docs", Path(scratch, "docs"), ignore=shutil.ignore_patterns("images", "*.md"))
        frugal = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"]
        _run(["npm", "ci", "--workspace=vscode", "--workspace=shared", "--include=dev", *frugal], extensions)
        _run(["npm", "run", "--silent", "package", "--workspace=vscode"], extensions)
        shutil.copyfile(extensions / VSIX, result)


def build_wasm(project: Path, result: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(project / "extensions/zed", Path(scratch, "zed"), ignore=NOT_SOURCE)
        _run(["sh", "build.sh"], folder)
        shutil.copyfile(Path(scratch, WASM), result)


def _run(command: list[str], folder: Path) -> None:
    name = " ".join(command[:2])
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NotBuilt(f"`{name}` did not finish: {error}") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-1500:]
        raise NotBuilt(said if done.returncode == os.EX_UNAVAILABLE else f"`{name}` failed:\n{said}")
