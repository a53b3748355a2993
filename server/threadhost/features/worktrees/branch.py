"""Committing a worktree's work, and bringing its branch up to date. None of this touches the user's checkout."""

import os
import re
from collections.abc import Sequence

import anyio
from attrs import frozen

from threadhost.errors import HostError
from threadhost.features.review.versions import shown
from threadhost.features.worktrees import submodules
from threadhost.features.worktrees.commands import Finished
from threadhost.features.worktrees.git import unfinished_operation
from threadhost.features.worktrees.opened import OpenWorktree, Stopped
from threadhost.features.worktrees.wording import listed
from threadhost.model.worktree import WorktreeOutcome

_MARKERS = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
# One process, so that a host that is killed leaves no rebase half done.
_REBASE = (
    "git -c rebase.updateRefs=false rebase --quiet --no-autosquash --no-autostash --no-fork-point"
    ' "$1" >/dev/null 2>&1 || { git rebase --abort 2>/dev/null; exit 1; }'
)


@frozen(kw_only=True)
class Work:
    """What the thread says about its work. `agent_finished` is false if its last turn failed or was stopped."""

    proposed: str
    message: str | None = None
    turn_count: int = 0
    agent_finished: bool = True


def conflict(text: str, paths: Sequence[str]) -> Stopped:
    return Stopped(WorktreeOutcome(outcome="conflict", text=text, paths=list(map(shown, paths)), fixable=True))


def _refused(what: str, done: Finished) -> Stopped:
    text = f"Git could not {what} ({done.how})."
    return Stopped(WorktreeOutcome(outcome="commitFailed", text=text, output=done.output, fixable=True))


async def unmerged(tree: OpenWorktree) -> list[str]:
    return list(dict.fromkeys(row.partition("\t")[2] for row in await tree.own.paths("ls-files", "--unmerged")))


async def private_commits(tree: OpenWorktree) -> list[str]:
    """The commits that may be rewritten, since nobody else has them."""
    return await tree.own.own_commits("HEAD", await tree.own.branch() or tree.worktree.branch)


async def commit(tree: OpenWorktree, work: Work) -> None:
    """Commit all that is not ignored. A commit of an earlier try is amended, and a resolved merge is concluded."""
    own, record = tree.own, tree.records.read()
    operation = await own.do(unfinished_operation)
    if operation not in (None, "merge"):
        raise HostError("refused", f"A {operation} is under way in {own.folder}. Finish it or abort it first.")
    await _require_resolved(tree, record.handed_over, work.agent_finished)
    if edited := await submodules.with_uncommitted(own):
        text = f"There are uncommitted changes inside a submodule: {listed(edited)}. Commit them there first."
        raise Stopped(WorktreeOutcome(outcome="commitFailed", text=text, paths=list(map(shown, edited)), fixable=True))
    await own.git("add", "--all")
    staged, head = await own.paths("diff-index", "--cached", "--name-only", "HEAD"), await own.commit_of("HEAD")
    amends = head == record.own_commit and head in await private_commits(tree)
    if operation:
        await _commit(tree, "--no-edit", "--cleanup=strip")
    elif amends and (staged or work.message not in (None, await own.message_of(head))):
        await _commit(tree, "--amend", "--allow-empty", f"--message={work.message}" if work.message else "--no-edit")
    elif staged:
        await _commit(tree, f"--message={work.message or work.proposed}")
    ours = not operation and (amends or staged)
    tree.records.update(handed_over=[], own_commit=await own.commit_of("HEAD") if ours else record.own_commit)


async def _commit(tree: OpenWorktree, *options: str) -> None:
    done = await tree.run("Committing", ["git", "commit", "--quiet", *options])
    if done.status:
        raise _refused("commit the work", done)


async def _require_resolved(tree: OpenWorktree, handed_over: list[str], agent_finished: bool) -> None:
    """An agent need not be allowed to run `git add`, so a file that it has cleared of markers counts as resolved."""
    left = [path for path in await unmerged(tree) if not (agent_finished and path in handed_over)]
    left += await tree.own.do(lambda git: [it for it in handed_over if _has_markers(os.path.join(git.folder, it))])
    if left := sorted(set(left)):
        raise conflict(f"The worktree still has conflicts in {listed(left)}.", left)


def _has_markers(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return any(map(_MARKERS.match, file))


async def update(tree: OpenWorktree, base: str, tip: str) -> bool:
    """Bring in the base's commit `tip`. False if the branch has it already. A conflict leaves the branch as it was.

    Commits that are the branch's alone are rebased. Others have been seen elsewhere, so there the base is merged.
    """
    own, step = tree.own, f"Updating from {base}"
    if await own.contains("HEAD", tip):
        return False
    ahead = await own.commits(f"{tip}..HEAD")
    rebases = set(ahead) <= set(await private_commits(tree)) and not await own.commits("--merges", f"{tip}..HEAD")
    with anyio.CancelScope(shield=True):
        if rebases and not (await tree.run(step, ["sh", "-c", _REBASE, "sh", tip])).status:
            if ahead[:1] == [tree.records.read().own_commit]:
                tree.records.update(own_commit=await own.commit_of("HEAD"))
        elif paths := await merge(tree, base, tip):
            await own.git("merge", "--abort")
            raise conflict(f"The work conflicts with {base} in {listed(paths)}.", paths)
        await _follow_submodules(tree)
    return True


async def merge(tree: OpenWorktree, base: str, tip: str) -> list[str]:
    """Merge the base into the branch. With conflicts the merge stays open, and their paths are returned."""
    options = ["--quiet", "--no-edit", "--ff", "--commit", "--no-squash", "--no-autostash", "--no-rerere-autoupdate"]
    title = f"--message=Merge {base} into {tree.worktree.branch}"
    # Git's own advice on a conflict would be wrong here, so it is not shown.
    done = await tree.quietly().run("", ["git", "merge", *options, title, tip])
    if not done.status or (paths := await unmerged(tree)):
        return paths if done.status else []
    await tree.own.git("merge", "--abort", allow=[128])
    raise _refused(f"merge {base}", done)


async def open_conflict(tree: OpenWorktree, base: str, tip: str) -> list[str]:
    """Leave the conflicts with the base in the worktree's files, for the agent to resolve."""
    with anyio.CancelScope(shield=True):
        paths = await merge(tree, base, tip)
        await _follow_submodules(tree)
    return paths


async def _follow_submodules(tree: OpenWorktree) -> None:
    """One that stayed at its old commit would be committed as a step back."""
    moved = set(await submodules.recorded(tree.own)) & set(await tree.own.uncommitted())
    notes = await submodules.check_out(tree.own, tree.source)
    if notes and moved:
        raise HostError("refused", " ".join(notes))


async def shape(tree: OpenWorktree, base: str, tip: str, work: Work, squash: bool) -> None:
    """Make the branch, which is up to date, what the base will be: one whose first parents lead to `tip`."""
    own = tree.own
    head, plain = await own.commit_of("HEAD"), await own.commits("--no-merges", f"{tip}..HEAD")
    merges = await own.commits("--merges", f"{tip}..HEAD")
    lone = len(plain) == 1 and plain[0] in await private_commits(tree)
    if merges and lone and not work.message:  # a resolved conflict is no reason for two more commits
        await _squash(tree, tip, head, f"--reuse-message={plain[0]}")
    elif (merges and lone) or (squash and (merges or plain[1:] or work.message)):
        await _squash(tree, tip, head, f"--message={work.message or await _squash_message(tree, plain, work)}")
    elif merges and await own.commit_of(f"{(await own.commits('--first-parent', f'{tip}..HEAD'))[-1]}^") != tip:
        title = f"Merge {tree.worktree.branch} into {base}\n\n{work.message or work.proposed}"
        await own.git("update-ref", "HEAD", await own.make_commit(f"{head}^{{tree}}", title, tip, head), head)


async def _squash_message(tree: OpenWorktree, commits: list[str], work: Work) -> str:
    messages = [await tree.own.message_of(commit) for commit in reversed(commits)]
    if len(messages) == 1:
        return messages[0]
    subject, *subjects = dict.fromkeys(message.partition("\n")[0] for message in [work.proposed, *messages])
    return "\n".join([subject, "", *(f"- {line}" for line in subjects)])


async def _squash(tree: OpenWorktree, tip: str, head: str, message: str) -> None:
    await tree.own.git("reset", "--quiet", "--soft", tip)
    try:
        await _commit(tree, message)
    except BaseException:
        with anyio.CancelScope(shield=True):
            await tree.own.git("reset", "--quiet", "--soft", head)
        raise
    tree.records.update(own_commit=await tree.own.commit_of("HEAD"))
