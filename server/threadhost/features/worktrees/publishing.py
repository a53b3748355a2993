"""Pushing a worktree's branch, and opening a pull request for it with `gh`."""

import re
import shutil

from threadhost.errors import HostError
from threadhost.features.worktrees import branch
from threadhost.features.worktrees.branch import Work
from threadhost.features.worktrees.opened import OpenWorktree
from threadhost.model.worktree import WorktreeOutcome


def gh_program(tree: OpenWorktree) -> str | None:
    return shutil.which("gh", path=tree.env.get("PATH"))


async def remote_for(tree: OpenWorktree, base: str | None) -> str | None:
    """The remote that the base is pushed to, or else origin, or the only one."""
    remotes = (await tree.source.git("remote")).split()
    for key in (f"branch.{base}.pushRemote", "remote.pushDefault", f"branch.{base}.remote") if remotes else ():
        if (name := await tree.source.git("config", key, allow=[1])) in remotes:
            return name
    return "origin" if "origin" in remotes else remotes[0] if len(remotes) == 1 else None


async def push(tree: OpenWorktree, work: Work, pull_request: bool) -> WorktreeOutcome:
    """Never forced: commits that were pushed are not rewritten afterwards."""
    (base, tip), name = await tree.base(), await tree.own.branch()
    remote, gh = await remote_for(tree, base), gh_program(tree)
    if not remote:
        raise HostError("refused", f"{tree.worktree.repository} has no remote to push to. Add one named origin.")
    if pull_request and not gh:
        raise HostError("refused", "A pull request needs GitHub's `gh` command, which is not on PATH.")
    if not name or name == base:
        raise HostError("refused", f"The worktree is no longer on a branch of its own. Switch {tree.own.folder} back.")
    await branch.commit(tree, work)
    if not (commits := await tree.own.commits("--no-merges", f"{tip}..HEAD")):
        return WorktreeOutcome(outcome="nothing", text=f"There is nothing to push: {base} has all of this work.")
    ref = f"refs/heads/{name}"
    done = await tree.run(f"Pushing to {remote}", ["git", "push", "--set-upstream", "--", remote, f"{ref}:{ref}"])
    if done.status:
        raise HostError("refused", f"The push to {remote} failed with {done.how}:\n{done.output[-2000:]}")
    text, url = f"Pushed {name} to {remote}.", None
    if pull_request and gh:
        message = work.message or (work.proposed if commits[1:] else await tree.own.message_of(commits[0]))
        url = await _open_pull_request(tree, gh, name, base, message)
        text += f" Its pull request is {url}"
    return WorktreeOutcome(outcome="pushed", text=text, commit=await tree.own.commit_of("HEAD"), url=url)


async def _open_pull_request(tree: OpenWorktree, gh: str, head: str, base: str, message: str) -> str:
    title, _, body = message.partition("\n")
    options = [f"--head={head}", f"--base={base}", f"--title={title}", f"--body={body.strip()}"]
    done = await tree.run("Opening a pull request", [gh, "pr", "create", *options])
    # Where the branch has one already, gh fails and names it.
    if urls := re.findall(r"https?://\S+/pull/\d+", done.output):
        return str(urls[-1])
    raise HostError("refused", f"{head} was pushed, but gh opened no pull request:\n{done.output[-2000:]}")
