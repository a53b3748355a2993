"""`threadhost setup`: installs an editor's client, removes it, or prints the steps."""

import textwrap

import click

from threadhost.cli.output import bold, dim, inert, say
from threadhost.cli.setup.devcontainer import DevContainer
from threadhost.cli.setup.installation import Installation
from threadhost.cli.setup.neovim import Neovim
from threadhost.cli.setup.target import Target
from threadhost.cli.setup.vscode import FAMILY
from threadhost.cli.setup.zed import Zed

TARGETS: dict[str, Target] = {
    "zed": Zed(),
    "neovim": Neovim(),
    **{editor.name: editor for editor in FAMILY},
    "devcontainer": DevContainer(),
}
MARKS = {"ok": click.style("✓", fg="green"), "warning": click.style("!", fg="yellow"), "next": "→"}


@click.command()
@click.argument("editor", type=click.Choice(list(TARGETS)))
@click.option("--install", is_flag=True, help="Do the steps. Repeat this after an upgrade.")
@click.option("--remove", "--uninstall", is_flag=True, help="Undo --install. Threads stay.")
def setup(editor: str, install: bool, remove: bool) -> None:
    """Set up an editor, or this project's dev container.

    With no option, it prints the steps for this machine and changes nothing.
    """
    if install and remove:
        raise click.UsageError("Give --install or --remove, not both.")
    target, own = TARGETS[editor], Installation.current()
    if not (install or remove):
        for number, step in enumerate(target.steps(own), 1):
            say(bold(f"{number}.") + textwrap.indent(inert(step), "   ")[2:] + "\n")
        say(dim(f"`threadhost setup {editor} --install` does this for you."))
        return
    line = None
    for line in target.install(own) if install else target.remove(own):
        say(MARKS[line.level] + textwrap.indent(inert(line.text), "  ")[1:] + "\n" * ("\n" in line.text))
    if line is None:
        say("Nothing was installed.")
