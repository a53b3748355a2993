"""Landing a worktree's work on its base, and taking that back."""

import shlex

import anyio
from attrs import frozen

from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.features.review.git import Git
from threadhost.features.review.versions import shown
from threadhost.features.worktrees import branch, submodules
from threadhost.features.worktrees.branch import Work
from threadhost.features.worktrees.commands import run_command
from threadhost.features.worktrees.git import SUBMODULE, scratch_index
from threadhost.features.worktrees.move import Move, Refusal, in_own_process
from threadhost.features.worktrees.opened import OpenWorktree, Stopped
from threadhost.features.worktrees.records import Landing
from threadhost.features.worktrees.trees import Clash, differences, merged, put_entries
from threadhost.features.worktrees.wording import count, listed
from threadhost.model.worktree import LandMode, WorktreeOutcome

MOST_TRIES = 3
HOOK_SECONDS = 600


@frozen(kw_only=True)
class LandRequest:
    mode: LandMode = "commits"
    into: str | None = None
    skip_check: bool = False


async def land(tree: OpenWorktree, work: Work, request: LandRequest) -> WorktreeOutcome:
    """All but the last step happens in the worktree. If the base moves meanwhile, the steps are taken again."""
    own = tree.own
    await tree.base(request.into)
    await branch.commit(tree, work)
    for _ in range(MOST_TRIES):
        base, tip = await tree.base(request.into)
        await branch.update(tree, base, tip)
        if not await own.paths("diff-tree", "-r", "--name-only", tip, "HEAD"):
            return WorktreeOutcome(outcome="nothing", text=f"There is nothing to land: {base} has all of this work.")
        await branch.shape(tree, base, tip, work, squash=request.mode == "squash")
        commit = await own.commit_of("HEAD")
        if not request.skip_check:
            await _check(tree, base)
        landing = Landing(
            mode=request.mode,
            base=base,
            before=tip,
            commit=commit,
            message=await own.message_of(commit),
            turn_count=work.turn_count,
        )
        await submodules.copy_commits(own, tree.source)
        if (await tree.base(base))[1] == tip:
            tree.progress(f"Landing on {base}", None)
            return await _finish(tree, landing)
    raise HostError("refused", f"Nothing was landed, because {base} moved during each of {MOST_TRIES} tries.")


async def _check(tree: OpenWorktree, base: str) -> None:
    if command := tree.project.check:
        done = await tree.run_project_command("Running the check", command)
        if done.status:
            text = f"The check `{shlex.join(command)}` failed with {done.how}, so {base} was left as it is."
            raise Stopped(WorktreeOutcome(outcome="checkFailed", text=text, output=done.output, fixable=True))


async def _finish(tree: OpenWorktree, landing: Landing) -> WorktreeOutcome:
    base, change, applies = landing.base, [landing.before, landing.commit], landing.mode == "apply"
    folder = await tree.source.folder_on(base)
    if applies and not folder:
        raise HostError("refused", f"{base} is not checked out anywhere, so there are no files to apply the work to.")
    # The user's checkout may have some of this work as edits: those that it began with, or that were applied before.
    last = tree.records.landing()
    included = (last.commit if last.mode == "apply" else None) if last else tree.records.read().carried
    move = Move(
        folder=folder or tree.source.folder,
        env=tree.env,
        branch=base,
        old=landing.before,
        new=landing.before if applies else landing.commit,
        reason=f"threadhost: land {tree.worktree.branch}",
        files=change if folder else None,
        index=change if folder and not applies else None,
        included=included and await tree.own.git("rev-parse", "-q", "--verify", f"{included}^{{tree}}", allow=[1]),
        receipt_file=str(tree.records.landing_file),
        receipt=WIRE.dump(landing),
    )
    changed = await tree.own.do(lambda git: differences(git, *change))
    commits = await tree.own.commits(f"{landing.before}..{landing.commit}")
    await _carry_out(tree, move, "Nothing was landed")
    if applies:
        text = f"Applied the changes to {count(len(changed), 'file')} in {folder}, uncommitted."
    else:
        text = f"Landed {count(len(commits), 'commit')} on {base}, which is now at {landing.commit[:8]}."
    if folder and (moved := [path for path, (_, new) in changed.items() if new and new.mode == SUBMODULE]):
        text += f" Run `git submodule update --init` there for {listed(moved)}."
    output = await _after_merge(tree, folder) if folder and not applies else None
    return WorktreeOutcome(outcome="landed", text=text, commit=None if applies else landing.commit, output=output)


async def _carry_out(tree: OpenWorktree, move: Move, failure: str) -> None:
    refusal: Refusal | None = await tree.source.do(lambda _: in_own_process(move))
    if refusal and refusal.paths:
        text = (
            f"{failure}, because it clashes with your uncommitted changes to {listed(refusal.paths)}"
            f" in {move.folder}. Commit or remove those, and try again."
        )
        raise Stopped(WorktreeOutcome(outcome="blocked", text=text, paths=list(map(shown, refusal.paths))))
    if refusal:
        raise Stopped(WorktreeOutcome(outcome="blocked", text=f"{failure}. {refusal.reason}"))


async def _after_merge(tree: OpenWorktree, folder: str) -> str | None:
    """Run the user's post-merge hook, as `git merge` would. Returns its output if it failed."""
    script = 'hook=$(git rev-parse --path-format=absolute --git-path hooks/post-merge); [ ! -x "$hook" ] || "$hook" 0'
    with anyio.move_on_after(HOOK_SECONDS):
        done = await run_command(["sh", "-c", script], folder, tree.env)
        return f"Your post-merge hook failed with {done.how}.\n{done.output}" if done.status else None
    return f"Your post-merge hook was stopped after {HOOK_SECONDS} seconds."


async def undo(tree: OpenWorktree) -> WorktreeOutcome:
    """Move the base back. If it has moved on or was pushed, add a commit that reverts the landing."""
    if not (landing := tree.records.landing()):
        raise HostError("refused", "This worktree has no landing to undo.")
    source, (base, tip) = tree.source, await tree.base(landing.base)
    folder, applied = await source.folder_on(base), landing.mode == "apply"
    if applied and (not folder or tip != landing.before):
        raise HostError("refused", f"{base} has had commits, or was switched away from, since the work was applied.")
    if not applied and not await source.contains(tip, landing.commit):
        raise HostError("refused", f"{base} no longer has the landed commit {landing.commit[:8]}.")
    pushed = not await source.commits("--max-count=1", landing.commit, "--not", "--remotes")
    reverts = not applied and (tip != landing.commit or pushed)
    new = await _revert_commit(tree, landing, tip) if reverts else landing.before
    # The trees from the landing itself also bring back edits of the user's that it took in.
    files = landing.files[::-1] if landing.files and not reverts else [tip, new]
    index = landing.index[::-1] if landing.index and not reverts else [tip, new]
    move = Move(
        folder=folder or source.folder,
        env=tree.env,
        branch=base,
        old=tip,
        new=new,
        reason=f"threadhost: undo the landing of {tree.worktree.branch}",
        files=files if folder else None,
        index=index if folder and not applied else None,
        receipt_file=str(tree.records.landing_file),
        receipt=None,
    )
    with anyio.CancelScope(shield=True):
        await _carry_out(tree, move, "Nothing was undone")
        if reverts:
            why = "the landing was pushed" if pushed else "it has had other commits since"
            text = f"Reverted the landing with a new commit on {base}, because {why}. "
            text += await _restore_work(tree, landing, tip, new)
        else:
            text = f"Took the changes out of {folder} again." if applied else f"Moved {base} back to {new[:8]}."
            text += f" The work is still on {tree.worktree.branch}."
    return WorktreeOutcome(outcome="undone", text=text, commit=None if applied else new)


async def _revert_commit(tree: OpenWorktree, landing: Landing, tip: str) -> str:
    def reverted(git: Git) -> str:
        with scratch_index(git) as scratch:
            scratch("read-tree", tip)
            return put_entries(scratch, merged(git, tip, landing.commit, landing.before))

    try:
        files = await tree.source.do(reverted)
    except Clash as clash:
        text = f"Nothing was undone, because later commits on {landing.base} build on it in {listed(clash.paths)}."
        raise Stopped(WorktreeOutcome(outcome="blocked", text=text, paths=list(map(shown, clash.paths)))) from None
    subject = landing.message.partition("\n")[0]
    message = f'Revert "{subject}"\n\nThis reverts {landing.before[:12]}..{landing.commit[:12]}.'
    return await tree.source.make_commit(files, message, tip)


async def _restore_work(tree: OpenWorktree, landing: Landing, tip: str, revert: str) -> str:
    """Git takes reverted commits for merged ones, so the work needs a new commit if it is ever to land again."""
    again = await tree.source.make_commit(f"{tip}^{{tree}}", landing.message, revert)
    if tree.exists and not await tree.own.uncommitted() and await tree.own.contains(again, "HEAD"):
        await branch.update(tree, landing.base, again)
        return f"The work is on {tree.worktree.branch} again."
    await tree.source.git("branch", name := f"{tree.worktree.branch}-undone-{again[:8]}", again)
    return f"The worktree has changed since, so the reverted work is on a branch of its own, {name}."
