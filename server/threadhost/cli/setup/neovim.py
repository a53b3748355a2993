"""The Neovim plugin, as a package in Neovim's data folder."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from threadhost.cli.setup.files import read_files, refuse_unless_ours, remove_folder, replace_folder, xdg_folder
from threadhost.cli.setup.installation import Installation
from threadhost.cli.setup.programs import version_of
from threadhost.cli.setup.target import Line, as_json, block, outdated

OLDEST = (0, 11)
HELP = "doc/threadhost.txt"
SOURCES = (HELP, "lua/**/*.lua", "plugin/*.lua")
DEFAULTS = "lua/threadhost/installed.lua"  # config.lua reads it


class Neovim:
    def steps(self, own: Installation) -> list[str]:
        lines = [
            f"vim.opt.runtimepath:append({as_json(str(own.extensions / 'neovim'))})",
            f'require("threadhost").setup({_options(own)})',
        ]
        return [
            "Add to init.lua (Neovim 0.11 or later):" + block("\n".join(lines)),
            "Restart Neovim, and run `:helptags ALL` and `:checkhealth threadhost`.",
            "Open a thread with `:Threadhost`. `:help threadhost` has the rest.",
        ]

    def install(self, own: Installation) -> Iterator[Line]:
        refuse_unless_ours(folder := _folder(), DEFAULTS)
        replace_folder(folder, _files(own))
        yield Line("ok", f"Installed the plugin in {folder}")
        if too_old := _too_old():
            yield too_old
        if (_data() / "lazy").is_dir():
            spec = f"{{ dir = {as_json(str(folder))} }},"
            yield Line("warning", "lazy.nvim turns off Neovim's own packages, so add to your plugins:" + block(spec))
        yield Line("next", "Restart Neovim, and open a thread with `:Threadhost`. `:help threadhost` has the rest.")

    def remove(self, own: Installation) -> Iterator[Line]:
        refuse_unless_ours(folder := _folder(), DEFAULTS)
        if remove_folder(folder):
            with contextlib.suppress(OSError):  # they hold something else
                folder.parent.rmdir()
                folder.parents[1].rmdir()
            yield Line("ok", f"Removed {folder}")

    def check(self, own: Installation) -> Line | None:
        if too_old := _too_old():
            return too_old
        if not ((folder := _folder()) / DEFAULTS).exists():
            absent = outdated("neovim", "The plugin is not installed, unless your config loads it.")
            return absent if shutil.which("nvim") else None
        installed, current = read_files(folder, *SOURCES), read_files(own.extensions / "neovim", *SOURCES)
        if {name: content for name, content in installed.items() if name != DEFAULTS} != current:
            return outdated("neovim", "The plugin is from another version of threadhost.")
        return Line("ok", f"The plugin is up to date ({folder})")


def _data() -> Path:
    return xdg_folder("XDG_DATA_HOME", ".local/share") / (os.environ.get("NVIM_APPNAME") or "nvim")


def _folder() -> Path:
    return _data() / "site/pack/threadhost/start/threadhost"


def _options(own: Installation) -> str:
    return f"{{ cmd = {{ {', '.join(map(as_json, [*own.command, 'lsp']))} }} }}"


def _files(own: Installation) -> dict[str, bytes]:
    files = read_files(own.extensions / "neovim", *SOURCES)
    # As `:helptags` would, which needs a Neovim on PATH.
    tags = sorted(re.findall(rb"(?<!\S)\*([^\s*|]+)\*(?!\S)", files[HELP]))
    return files | {
        "doc/tags": b"".join(b"%s\tthreadhost.txt\t/*%s*\n" % (tag, tag.replace(b"/", rb"\/")) for tag in tags),
        DEFAULTS: os.fsencode(f"-- Written by `threadhost setup neovim --install`.\nreturn {_options(own)}\n"),
    }


def _too_old() -> Line | None:
    program = shutil.which("nvim")
    if program and (version := version_of(program)) and version < OLDEST:
        return Line("warning", f"The plugin needs Neovim 0.11 or later, and {program} is {version}.")
    return None
