"""The dev container Feature, copied into the current project with a wheel of this installation."""

import base64
import hashlib
import io
import os
import shlex
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from threadhost import __version__
from threadhost.cli.output import Failure, passing_note
from threadhost.cli.setup.building import VSIX
from threadhost.cli.setup.files import Settings, read_files, refuse_unless_ours, remove_folder, replace_folder
from threadhost.cli.setup.installation import Installation
from threadhost.cli.setup.target import Line, as_json, block

FOLDER = Path(".devcontainer/threadhost")  # the specification allows a local Feature only under .devcontainer
MANIFEST = "devcontainer-feature.json"
CONFIGS = (".devcontainer/devcontainer.json", ".devcontainer.json", ".devcontainer/*/devcontainer.json")
IMAGE = "mcr.microsoft.com/devcontainers/base:bookworm"
WHEEL = f"threadhost-{__version__}-py3-none-any.whl"
REBUILD = "Rebuild the container. In VS Code, that is `Dev Containers: Rebuild Container`."


class DevContainer:
    def steps(self, own: Installation) -> list[str]:
        copy = shlex.join(["cp", "-r", str(own.extensions / "devcontainer/threadhost"), ".devcontainer/"])
        return [
            "In the project's folder, copy the Feature:" + block(f"mkdir -p .devcontainer\n{copy}"),
            f"Put a wheel of threadhost in {FOLDER}, or set the Feature's option `source` to a `git+` URL.",
            "Add to .devcontainer/devcontainer.json:" + block('"features": { "./threadhost": {} }'),
            REBUILD,
        ]

    def install(self, own: Installation) -> Iterator[Line]:
        refuse_unless_ours(FOLDER, MANIFEST)
        configs = _configs()
        if is_new := not configs:
            configs = [Settings(Path(CONFIGS[0]))]
            configs[0].put(["image"], IMAGE)
        for config in configs:
            if config.get("features", _reference(config)) is None:
                config.put(["features", _reference(config)], {})
        wheel = _build_wheel(own.checkout) if own.checkout else _repack()
        replace_folder(FOLDER, read_files(own.extensions / "devcontainer/threadhost", "*") | {WHEEL: wheel})
        for script in FOLDER.glob("*.sh"):
            script.chmod(0o755)
        yield Line("ok", f"Put the Feature in {FOLDER}, with {WHEEL}")
        if is_new:
            configs[0].path.touch()  # with the usual mode: the project's files are not private
        for config in configs:
            if config.save():
                made = f"Made {config.path}, with the image {IMAGE}"
                yield Line("ok", made if is_new else f"Added {as_json(_reference(config))} to {config.path}")
        if f"threadhost/bundled/{VSIX}" not in zipfile.ZipFile(io.BytesIO(wheel)).namelist():
            yield Line("warning", f"This build lacks the VS Code extension: {own.why_missing(VSIX)}")
        yield Line("next", REBUILD)

    def remove(self, own: Installation) -> Iterator[Line]:
        refuse_unless_ours(FOLDER, MANIFEST)
        for config in _configs():
            config.remove("features", _reference(config))
            if config.save():
                yield Line("ok", f"Took the Feature out of {config.path}")
        if remove_folder(FOLDER):
            yield Line("ok", f"Removed {FOLDER}. The volume with the threads stays.")

    def check(self, own: Installation) -> None:
        """A project's Feature is that project's choice of version."""


def _configs() -> list[Settings]:
    return [Settings(path) for pattern in CONFIGS for path in sorted(Path().glob(pattern))]


def _reference(config: Settings) -> str:
    path = os.path.relpath(FOLDER, config.path.parent)
    return path if path.startswith("../") else f"./{path}"


def _build_wheel(checkout: Path) -> bytes:
    with tempfile.TemporaryDirectory() as scratch, passing_note("Building a wheel"):
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, str(checkout)]
        done = subprocess.run(pip, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            raise Failure(f"`pip wheel` failed:\n{done.stderr.decode(errors='replace').strip()}")
        return Path(scratch, WHEEL).read_bytes()


def _repack() -> bytes:
    """The wheel that this was installed from, made again from its files. The same files give the same bytes."""
    info = f"threadhost-{__version__}.dist-info"
    wanted = ("threadhost/", *(f"{info}/{name}" for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/")))
    recorded = metadata.distribution("threadhost").files or []
    files = {str(it): it.read_binary() for it in recorded if str(it).startswith(wanted) and it.suffix != ".pyc"}
    record = "".join(f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in sorted(files.items()))
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(result := io.BytesIO(), "w") as wheel:
        for name, content in sorted(files.items()):
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return result.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
