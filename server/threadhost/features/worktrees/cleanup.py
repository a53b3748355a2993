"""Whether a worktree holds work that exists nowhere else, and removing it."""

import os
import shlex

import anyio

from threadhost.features.review.git import GitFailed
from threadhost.features.worktrees import submodules
from threadhost.features.worktrees.git import snapshot
from threadhost.features.worktrees.opened import OpenWorktree
from threadhost.features.worktrees.wording import count, listed

TEARDOWN_SECONDS = 120


async def unlanded_work(tree: OpenWorktree) -> str | None:
    """What would be lost with the worktree and its branch, as a phrase. Ignored files are not work."""
    if not tree.exists:
        return await unlanded_commits(tree)
    own, found = tree.own, []
    if changed := await own.uncommitted():
        found.append(f"uncommitted changes to {listed(changed)}")
    marked = (row[2:] for row in await own.paths("ls-files", "-v") if row[0] == "S" or row[0].islower())
    if hidden := [path for path in marked if os.path.lexists(os.path.join(own.folder, path))]:
        found.append(f"files whose changes git was told not to see ({listed(hidden)})")
    if inner := await submodules.with_own_commits(own, tree.source):
        found.append(f"commits inside the submodule {listed(inner)}")
    if commits := await unlanded_commits(tree, await own.commit_of("HEAD")) or await unlanded_commits(tree):
        found.append(commits)
    return ", and ".join(found) or None


async def unlanded_commits(tree: OpenWorktree, tip: str | None = None) -> str | None:
    """The commits up to `tip`, by default the branch's, unless they have landed in some form."""
    source, worktree = tree.source, tree.worktree
    tip = tip or await source.commit_of(f"refs/heads/{worktree.branch}")
    if not tip or not (commits := await source.own_commits(tip, worktree.branch)):
        return None
    if (landing := tree.records.landing()) and landing.mode == "apply" and landing.commit == tip:
        return None
    base = worktree.base or await source.branch()
    upstream = base and await source.git("for-each-ref", "--format=%(upstream)", f"refs/heads/{base}")
    for name in filter(None, [base and f"refs/heads/{base}", upstream]):
        if (target := await source.commit_of(name)) and await _has_same_changes(tree, target, tip):
            return None
    return f"{count(len(commits), 'commit')} that {base or 'every other branch'} lacks"


async def _has_same_changes(tree: OpenWorktree, target: str, tip: str) -> bool:
    """Whether the work reached `target` as other commits: squashed into one, or picked one by one."""
    source = tree.source
    if not (start := await source.git("merge-base", target, tip, allow=[1])):
        return False
    if not (changed := set(await source.paths("diff-tree", "-r", "--name-only", start, tip))):
        return False
    if changed.isdisjoint(await source.paths("diff-tree", "-r", "--name-only", target, tip)):
        return True
    squashed = await source.make_scratch_commit(f"{tip}^{{tree}}", "All of the work", start)
    for candidate in (squashed, tip):
        if not await source.commits("--cherry-pick", "--right-only", f"{target}...{candidate}"):
            return True
    return False


async def last_state(tree: OpenWorktree) -> str:
    """A commit with all of the work, committed or not. It is on no branch, so git drops it in time."""
    if not tree.exists:
        return await tree.source.commit_of(f"refs/heads/{tree.worktree.branch}")
    if not await tree.own.uncommitted():
        return await tree.own.commit_of("HEAD")
    return await tree.own.make_scratch_commit(await tree.own.do(snapshot), "Discarded work", "HEAD")


async def tear_down(tree: OpenWorktree) -> str | None:
    """Run the project's teardown command. Returns a sentence if it failed."""
    if not (command := tree.project.teardown) or not tree.exists or not tree.records.read().used:
        return None
    name = f"The teardown `{shlex.join(command)}`"
    with anyio.move_on_after(TEARDOWN_SECONDS):
        done = await tree.run_project_command("Running the teardown", command)
        return f"{name} failed with {done.how}: {done.output[-500:]}" if done.status else None
    return f"{name} was stopped after {TEARDOWN_SECONDS} seconds."


async def remove(tree: OpenWorktree, with_branch: bool) -> None:
    """Remove the folder with all that is in it. Raises HostError if it stays, as when the user has locked it."""
    source, worktree = tree.source, tree.worktree
    try:
        await source.git("worktree", "remove", "--force", worktree.path)
    except GitFailed:
        if os.path.exists(worktree.path):  # otherwise the user has removed it, and git has forgotten it
            raise
    if with_branch:  # unless it was renamed or deleted, or is checked out somewhere else
        await source.git("branch", "--quiet", "-D", worktree.branch, allow=[1])
    tree.records.delete()
