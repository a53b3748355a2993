"""The `threadhost` command. Each subcommand is imported when it is needed, because start-up time is felt."""

import contextlib
import importlib
import io
import os
import sys
from typing import Any, NoReturn

import click

from threadhost import __version__
from threadhost.cli import far_host
from threadhost.cli.output import INTERRUPTED, PIPE_CLOSED, Failure, is_terminal
from threadhost.platform.connect import ConnectError

# Section, then command, then the module that has a command of that name.
SECTIONS = {
    "Threads": {
        "chat": "commands.chat",
        "run": "commands.run",
        "watch": "commands.watch",
        "show": "commands.watch",
        "list": "commands.threads",
        "search": "commands.threads",
        "cancel": "commands.threads",
        "rename": "commands.threads",
        "seen": "commands.threads",
        "usage": "commands.usage",
        "fork": "commands.fork",
        "import": "commands.sessions",
        "export": "commands.threads",
        "delete": "commands.threads",
    },
    "A thread's agent": dict.fromkeys(["steer", "jobs", "continue", "release", "resume"], "commands.control"),
    "Changes": {
        "diff": "commands.review",
        "revert": "commands.review",
        "comment": "commands.comment",
        "blame": "commands.blame",
        "land": "commands.worktrees",
        "worktree": "commands.worktrees",
    },
    "Set-up": {
        "demo": "commands.demo",
        "doctor": "commands.doctor",
        "setup": "setup.command",
        "web": "commands.web",
        "status": "commands.host",
        "storage": "commands.storage",
        "stop": "commands.host",
        "serve": "serve",
    },
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}
# These act on the machine that they run on.
LOCAL = ("resume", "demo", "doctor", "setup", "web", "stop", "serve")
# These never get here: __main__ runs them without importing click.
RELAYS = [
    ("lsp", "Speak LSP on stdio, for an editor."),
    ("acp", "Speak ACP on stdio, for an editor's agent panel."),
    ("mcp", "Give an agent the editor's tools. The host sets this up."),
]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"threadhost.cli.{MODULES[cmd_name]}")
        command = next(it for it in vars(module).values() if isinstance(it, click.Command) and it.name == cmd_name)
        if cmd_name not in LOCAL:
            far_host.add_options(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(name.ljust(6), it.get_short_help_str(70)) for name, it in commands if it])
        with formatter.section("Started by other programs"):
            formatter.write_dl([(name.ljust(6), text) for name, text in RELAYS])

    def invoke(self, ctx: click.Context) -> Any:
        """Click would give Ctrl-C and a closed pipe the exit status 1."""
        try:
            return super().invoke(ctx)
        except ConnectError as error:
            raise Failure(str(error)) from None
        except (KeyboardInterrupt, click.Abort):
            click.echo(err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            ctx.exit(PIPE_CLOSED)
        except OSError as error:
            raise Failure(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="threadhost %(version)s")
def threadhost() -> None:
    """Coding-agent threads that live outside the editor.

    Start with `threadhost demo`, or with `threadhost` alone, which opens a chat.
    """
    if (name := click.get_current_context().invoked_subcommand) in LOCAL and far_host.url():
        raise click.UsageError(
            f"`{name}` acts only on the machine that it runs on. Run it on the host, "
            "or here without --connect and THREADHOST_CONNECT."
        )


far_host.add_options(threadhost, is_top=True)


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        is_bare_on_terminal = len(sys.argv) == 1 and os.isatty(0) and is_terminal(sys.stdout)
        threadhost.main(["chat"] if is_bare_on_terminal else None, prog_name="threadhost")
    except SystemExit as ending:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):
                stream.flush()
        # Python's own way out is slow, and replaces the exit status if text for a closed pipe is left.
        os._exit(int(ending.code or 0))
