"""Building the clients that need a compiler. Standard library only, because the package's build hook runs this."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

VSIX = "vscode/threadhost.vsix"
WEB = "web/dist"
WASM = "zed/extension.wasm"
NOT_SOURCE = shutil.ignore_patterns("node_modules", "dist", "target", "*.vsix", "*.wasm")
SECONDS = 900


class NotBuilt(Exception):
    """Its text is a sentence that says why."""


def build_vsix(project: Path, result: Path) -> None:
    with _npm_run(project, "vscode", "package") as extensions:
        shutil.copyfile(extensions / VSIX, result)


def build_web(project: Path, result: Path) -> None:
    with _npm_run(project, "web", "build") as extensions:
        shutil.rmtree(result, ignore_errors=True)
        shutil.copytree(extensions / WEB, result)


@contextlib.contextmanager
def _npm_run(project: Path, workspace: str, script: str) -> Iterator[Path]:
    """Works on a copy of extensions/, which it yields. That leaves the project's node_modules alone."""
    if not (shutil.which("node") and shutil.which("npm")):
        raise NotBuilt("Node.js and npm were not on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        extensions = Path(scratch, "extensions")
        shutil.copytree(project / "extensions", extensions, ignore=NOT_SOURCE)
        shutil.copytree(project / "docs", Path(scratch, "docs"), ignore=shutil.ignore_patterns("images", "*.md"))
        frugal = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"]
        _run(["npm", "ci", f"--workspace={workspace}", "--workspace=shared", "--include=dev", *frugal], extensions)
        _run(["npm", "run", "--silent", script, f"--workspace={workspace}"], extensions)
        yield extensions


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
