"""The flags that say what a new worktree starts from."""

from collections.abc import Callable

import click

from threadhost.cli.output import Json

TASK_CHARACTERS = 200  # more than a branch's name takes


def worktree_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--branch", metavar="NAME", help="The worktree's branch. Default: named after the prompt."),
        click.option("--from", "ref", metavar="REF", help="Start the worktree at this branch, tag or commit."),
        click.option("--with-changes", is_flag=True, help="Start the worktree with your uncommitted changes."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def worktree_params(worktree: bool, branch: str | None, ref: str | None, with_changes: bool, prompt: str) -> Json:
    """The params of thread/create for these flags."""
    if not worktree and (branch is not None or ref is not None or with_changes):
        raise click.UsageError("--branch, --from and --with-changes go with --worktree.")
    if ref and with_changes:
        raise click.UsageError("Your changes belong to the current commit, so --with-changes does not go with --from.")
    if "" in (branch, ref):
        raise click.UsageError("The name after --branch or --from is empty.")
    wanted = {"branch": branch, "ref": ref, "withChanges": with_changes, "task": prompt[:TASK_CHARACTERS]}
    return {"worktree": True, **wanted} if worktree else {}
