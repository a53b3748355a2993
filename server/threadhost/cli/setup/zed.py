"""Zed: the agent panel's entry in its settings, and the extension in its data folder."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from threadhost.cli.output import Json
from threadhost.cli.setup.building import WASM
from threadhost.cli.setup.files import Settings, read_files, remove_folder, replace_folder, xdg_folder
from threadhost.cli.setup.installation import Installation, is_threadhost
from threadhost.cli.setup.target import Line, as_json, block, outdated

AGENT = ("agent_servers", "threadhost")
SERVER = ("lsp", "threadhost", "binary")
PROGRAM_KEYS = {AGENT: "command", SERVER: "path"}
EXTENSION = ("extension.toml", "extension.wasm")
OPEN_THE_PANEL = "Open the agent panel, press +, and choose threadhost. Threads from other editors are in its history."


class Zed:
    def steps(self, own: Installation) -> list[str]:
        entries = _entries(own)
        settings: Json = {"agent_servers": {"threadhost": entries[AGENT]}}
        if _extension_needs_settings(own):
            settings["lsp"] = {"threadhost": {"binary": entries[SERVER]}}
        return [
            "Run `zed: open settings file` from the command palette, and add:" + block(as_json(settings)),
            f"{OPEN_THE_PANEL}\n"
            'For an agent other than the default, add a second entry with "args": ["acp", "--agent", "codex"].',
            _by_hand(own),
        ]

    def install(self, own: Installation) -> Iterator[Line]:
        settings = Settings(_settings_file())
        for keys, entry in _entries(own).items():
            name = PROGRAM_KEYS[keys]
            if (program := settings.get(*keys, name)) is None:
                if keys == AGENT or _extension_needs_settings(own):
                    for key, value in entry.items():
                        if settings.get(*keys, key) is None:
                            settings.put([*keys, key], value)
            elif is_threadhost(program):  # its arguments and the rest are the user's by now
                settings.put([*keys, name], own.program)
            else:
                yield Line("warning", f"Left your {'.'.join(keys)} as it is, which runs {program}.")
            if own.home and is_threadhost(settings.get(*keys, name)):
                settings.put([*keys, "env", "THREADHOST_HOME"], own.home)
        changed = settings.save()
        yield Line("ok", f"{'Set up the agent panel in' if changed else 'Nothing to change in'} {settings.path}")

        if (folder := _extension_folder()).is_symlink():
            yield Line("ok", f"Left the dev extension that Zed has from {folder.readlink()}")
        elif (own.extensions / WASM).exists():
            replace_folder(folder, read_files(own.extensions / "zed", *EXTENSION))
            yield Line("ok", f"Installed the extension in {folder}")
        else:
            left_out = "The extension is left out, so there are no code actions. The agent panel works without it."
            yield Line("warning", f"{left_out}\nThis build lacks it: {own.why_missing(WASM)}\n{_by_hand(own)}")
        yield Line("next", OPEN_THE_PANEL)

    def remove(self, own: Installation) -> Iterator[Line]:
        settings = Settings(_settings_file())
        for keys, name in PROGRAM_KEYS.items():
            if is_threadhost(program := settings.get(*keys, name)):
                settings.remove(*keys)
            elif program:
                yield Line("warning", f"Left your {'.'.join(keys)} as it is, which runs {program}.")
        if settings.save():
            yield Line("ok", f"Took threadhost out of {settings.path}")
        if not (folder := _extension_folder()).is_symlink() and remove_folder(folder):
            yield Line("ok", f"Removed {folder}")

    def check(self, own: Installation) -> Line | None:
        settings, folder = Settings(_settings_file()), _extension_folder()
        if not (program := settings.get(*AGENT, "command")):
            return outdated("zed", "The agent panel is not set up.") if settings.path.exists() else None
        if is_threadhost(program) and not shutil.which(os.path.expanduser(program)):
            return outdated("zed", f"The settings name {program}, which is gone.")
        can_install = (own.extensions / WASM).exists() and not folder.is_symlink()
        if can_install and read_files(folder, *EXTENSION) != read_files(own.extensions / "zed", *EXTENSION):
            return outdated("zed", "The extension is missing, or from another version of threadhost.")
        return Line("ok", f"The agent panel is set up, {'with' if folder.exists() else 'without'} the extension")


def _entries(own: Installation) -> dict[tuple[str, ...], Json]:
    env = {"env": {"THREADHOST_HOME": own.home}} if own.home else {}
    return {
        AGENT: {"type": "custom", "command": own.program, "args": ["acp"]} | env,
        SERVER: {"path": own.program, "arguments": ["lsp"]} | env,
    }


def _extension_needs_settings(own: Installation) -> bool:
    return bool(own.home) or shutil.which("threadhost") != own.program


def _by_hand(own: Installation) -> str:
    how = "For code actions, run `zed: install dev extension` and choose the folder below. Zed builds it with rustup."
    return how + block(str(own.extensions / "zed"))


def _settings_file() -> Path:
    config = Path.home() / ".config" if sys.platform == "darwin" else xdg_folder("XDG_CONFIG_HOME", ".config")
    return config / "zed/settings.json"


def _extension_folder() -> Path:
    on_mac = Path.home() / "Library/Application Support/Zed"
    data = on_mac if sys.platform == "darwin" else xdg_folder("XDG_DATA_HOME", ".local/share") / "zed"
    return data / "extensions/installed/threadhost"
