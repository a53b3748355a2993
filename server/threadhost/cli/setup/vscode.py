"""The VS Code extension, in VS Code and in the editors that are built from it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from threadhost import __version__
from threadhost.cli.output import Failure, passing_note, uncoloured
from threadhost.cli.setup.building import VSIX, NotBuilt, build_vsix
from threadhost.cli.setup.files import Settings, read_files, xdg_folder
from threadhost.cli.setup.installation import Installation, is_threadhost
from threadhost.cli.setup.target import Line, block, outdated

ID = "threadhost.threadhost"
COMMAND = "threadhost.command"
PATIENCE = 300
START = "Open a folder, press Ctrl+Alt+A, and type."


@frozen
class Code:
    """One editor of the family."""

    name: str  # on threadhost's command line
    program: str
    product: str  # its folder among the user's settings
    dot_folder: str  # holds its extensions
    server_folder: str  # holds everything instead when the window is on another machine: SSH, WSL or a container
    mac_app: str

    def steps(self, own: Installation) -> list[str]:
        if own.checkout:
            folder = shlex.quote(str(own.extensions / "vscode"))
            first = "Build the extension, which needs Node 22, and install it:" + block(
                f"cd {folder}\nnpm install && npm run package\n{self.program} --install-extension threadhost.vsix"
            )
        elif (vsix := own.extensions / VSIX).exists():
            first = "Install the extension:" + block(shlex.join([self.program, "--install-extension", str(vsix)]))
        else:
            first = _not_bundled(own)
        return [
            first,
            "Run `Preferences: Open User Settings (JSON)` from the command palette, and add:"
            + block(f'"{COMMAND}": {json.dumps(own.command, ensure_ascii=False)}'),
            START,
        ]

    def install(self, own: Installation) -> Iterator[Line]:
        editor, program = self._locate()
        settings = Settings(editor.settings_file(program))
        if is_ours := _is_ours(settings.get(COMMAND)):
            settings.put([COMMAND], own.command)
        with tempfile.TemporaryDirectory() as scratch:
            vsix = _vsix(own, Path(scratch))
            with passing_note(f"Running {program}"):
                _run(program, "--install-extension", str(vsix), "--force")
        yield Line("ok", f"Installed the extension with {program}")
        if not is_ours:
            yield Line("warning", f"Left your {COMMAND} as it is in {settings.path}")
        elif settings.save():
            yield Line("ok", f"Set {COMMAND} in {settings.path}")
        yield Line("next", f"Reload any window that is open. {START}")

    def remove(self, own: Installation) -> Iterator[Line]:
        editor, program = self._locate()
        settings = Settings(editor.settings_file(program))
        if _is_ours(settings.get(COMMAND)):
            settings.remove(COMMAND)
        if ID in _run(program, "--list-extensions").split():
            _run(program, "--uninstall-extension", ID)
            yield Line("ok", f"Removed the extension with {program}")
        if settings.save():
            yield Line("ok", f"Took {COMMAND} out of {settings.path}")

    def check(self, own: Installation) -> Line | None:
        program = self.find_program()
        folder = self._extensions_folder(program)
        # An editor deletes the folder of a removed extension only later, so its index decides.
        index = Settings(folder / "extensions.json").get() or []
        entry = next((it for it in index if it["identifier"]["id"] == ID), None)
        if entry is None:
            return outdated(self.name, f"The extension is not in {folder}.") if program else None
        if entry["version"] != __version__:
            return outdated(self.name, f"The extension is version {entry['version']}, not {__version__}.")
        if not own.checkout and (vsix := own.extensions / VSIX).exists():
            installed = read_files(folder / entry.get("relativeLocation", f"{ID}-{__version__}"), "dist/*.js")
            with zipfile.ZipFile(vsix) as archive:
                names = [name for name in archive.namelist() if Path(name).match("extension/dist/*.js")]
                if installed != {name.removeprefix("extension/"): archive.read(name) for name in names}:
                    return outdated(self.name, "The extension is from another build of threadhost.")
        command = Settings(self.settings_file(program)).get(COMMAND)
        if command and _is_ours(command) and not shutil.which(command[-1]):
            return outdated(self.name, f"{COMMAND} names {command[-1]}, which is gone.")
        return Line("ok", f"The extension is version {__version__} ({folder})")

    def find_program(self) -> str | None:
        folders = [os.environ.get("PATH", os.defpath)]
        if sys.platform == "darwin":
            folders.append(f"/Applications/{self.mac_app}.app/Contents/Resources/app/bin")
        return shutil.which(self.program, path=os.pathsep.join(folders))

    def settings_file(self, program: str | None) -> Path:
        """A window that is served from this machine reads a machine's setting only from the second kind."""
        if server := self._server(program):
            return server / ("Machine" if self is CODE_SERVER else "data/Machine") / "settings.json"
        on_mac = Path.home() / "Library/Application Support"
        config = on_mac if sys.platform == "darwin" else xdg_folder("XDG_CONFIG_HOME", ".config")
        return config / self.product / "User/settings.json"

    def _extensions_folder(self, program: str | None) -> Path:
        return (self._server(program) or Path.home() / self.dot_folder) / "extensions"

    def _server(self, program: str | None) -> Path | None:
        if self is CODE_SERVER:
            return xdg_folder("XDG_DATA_HOME", ".local/share") / "code-server"
        is_windows_program = "WSL_DISTRO_NAME" in os.environ and (program or "").startswith("/mnt/")
        is_remote = is_windows_program or "remote-cli" in Path(program or "").parts
        return Path.home() / self.server_folder if is_remote else None

    def _locate(self) -> tuple["Code", str]:
        """With no VS Code here, `vscode` means the first of the family that is."""
        candidates = FAMILY if self is FAMILY[0] else [self]
        for editor in candidates:
            if program := editor.find_program():
                return editor, program
        raise Failure(
            f"Found no {', '.join(it.program for it in candidates)} on PATH. Run this in the editor's own terminal, "
            f"or follow the steps of `threadhost setup {self.name}`."
        )


CODE_SERVER = Code("code-server", "code-server", "", "", "", "code-server")
FAMILY = [
    Code("vscode", "code", "Code", ".vscode", ".vscode-server", "Visual Studio Code"),
    Code("cursor", "cursor", "Cursor", ".cursor", ".cursor-server", "Cursor"),
    Code("vscodium", "codium", "VSCodium", ".vscode-oss", ".vscodium-server", "VSCodium"),
    Code(
        "vscode-insiders",
        "code-insiders",
        "Code - Insiders",
        ".vscode-insiders",
        ".vscode-server-insiders",
        "Visual Studio Code - Insiders",
    ),
    CODE_SERVER,
]


def _is_ours(command: object) -> bool:
    """Whether the setting is absent, or as `setup` writes it."""
    match command:
        case None:
            return True
        case [program]:
            return is_threadhost(program)
        case ["env", str(home), program]:
            return home.startswith("THREADHOST_HOME=") and is_threadhost(program)
    return False


def _not_bundled(own: Installation) -> str:
    return (
        f"This build of threadhost lacks the VS Code extension: {own.why_missing(VSIX)}\n"
        "With Node.js 22 and npm on PATH, install threadhost again (`pipx reinstall threadhost`), or install a "
        "release's wheel."
    )


def _vsix(own: Installation, scratch: Path) -> Path:
    if not own.checkout:
        if not (own.extensions / VSIX).exists():
            raise Failure(_not_bundled(own))
        return own.extensions / VSIX
    try:
        with passing_note("Building the extension"):
            build_vsix(own.checkout, built := scratch / "threadhost.vsix")
    except NotBuilt as reason:
        raise Failure(f"The extension could not be built. {reason}") from None
    return built


def _run(*command: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE, check=False)
    except subprocess.TimeoutExpired:
        raise Failure(f"`{shlex.join(command)}` took over {PATIENCE} s.") from None
    if done.returncode:
        said = uncoloured((done.stdout + done.stderr).decode(errors="replace")).strip()
        raise Failure(f"`{shlex.join(command)}` failed:\n{said}")
    return done.stdout.decode(errors="replace")
