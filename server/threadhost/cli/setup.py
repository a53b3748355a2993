"""`threadhost setup`: the steps for one editor, with this machine's paths filled in. It changes nothing."""

import json
import os
import shlex
import shutil
import sys
import textwrap
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click

from threadhost import paths
from threadhost.cli.output import Json, bold, inert, say

UNKNOWN_CHECKOUT = Path("/path/to/checkout")


def _zed(program: str, extensions: Path) -> list[str]:
    env = {"env": {"THREADHOST_HOME": paths.state_dir()}} if os.environ.get("THREADHOST_HOME") else {}
    settings: Json = {"agent_servers": {"threadhost": {"type": "custom", "command": program, "args": ["acp"]} | env}}
    if env or shutil.which("threadhost") != program:
        settings["lsp"] = {"threadhost": {"binary": {"path": program, "arguments": ["lsp"]} | env}}
    return [
        "Run `zed: open settings file` from the command palette, and add:" + _block(_json(settings)),
        "Open the agent panel, press +, and choose threadhost. Threads from other editors are in its history.\n"
        'For an agent other than the default, add a second entry with "args": ["acp", "--agent", "codex"].',
        "For code actions, run `zed: install dev extension` and choose the folder below. Zed builds it with rustup."
        + _block(str(extensions / "zed")),
    ]


def _neovim(program: str, extensions: Path) -> list[str]:
    lines = [
        f"vim.opt.runtimepath:append({_json(str(extensions / 'neovim'))})",
        f'require("threadhost").setup({{ cmd = {{ {", ".join(map(_json, [*_command(program), "lsp"]))} }} }})',
    ]
    return [
        "Add to init.lua (Neovim 0.11 or later):" + _block("\n".join(lines)),
        "Restart Neovim, and run `:helptags ALL` and `:checkhealth threadhost`.",
        "Open a thread with `:Threadhost`. `:help threadhost` has the rest.",
    ]


def _vscode(program: str, extensions: Path) -> list[str]:
    commands = [
        f"cd {shlex.quote(str(extensions / 'vscode'))}",
        "npm install && npm run package",
        "code --install-extension threadhost.vsix",
    ]
    return [
        "Build the extension, which needs Node 22, and install it:" + _block("\n".join(commands)),
        "Run `Preferences: Open User Settings (JSON)` from the command palette, and add:"
        + _block(f'"threadhost.command": {json.dumps(_command(program), ensure_ascii=False)}'),
        "Open a folder, press Ctrl+Alt+A, and type.",
    ]


EDITORS = {"zed": _zed, "neovim": _neovim, "vscode": _vscode}


@click.command()
@click.argument("editor", type=click.Choice(list(EDITORS)))
def setup(editor: str) -> None:
    """Print the steps and settings for an editor."""
    # An editor that was started from the desktop often lacks the shell's PATH, so name the program in full.
    program = shutil.which(sys.argv[0]) or shutil.which("threadhost")
    checkout = _checkout()
    steps = EDITORS[editor](os.path.abspath(program) if program else "threadhost", checkout / "extensions")
    for number, step in enumerate(steps, 1):
        say(bold(f"{number}.") + textwrap.indent(inert(step), "   ")[2:] + "\n")
    if checkout == UNKNOWN_CHECKOUT:
        say(f"Replace {UNKNOWN_CHECKOUT} with a checkout of threadhost: the extensions are not part of the package.")


def _checkout() -> Path:
    """The folder that this was installed from, which installers record (PEP 610)."""
    origin = json.loads(metadata.distribution("threadhost").read_text("direct_url.json") or "{}")
    folder = Path(unquote(urlsplit(origin["url"]).path)) if "dir_info" in origin else UNKNOWN_CHECKOUT
    return folder if (folder / "extensions").is_dir() else UNKNOWN_CHECKOUT


def _command(program: str) -> list[str]:
    """The editor has to find the same host as this terminal does."""
    return ["env", f"THREADHOST_HOME={paths.state_dir()}", program] if os.environ.get("THREADHOST_HOME") else [program]


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _block(text: str) -> str:
    return "\n\n" + textwrap.indent(text, "  ")
