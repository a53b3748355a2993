"""Handing what stopped a landing to the thread's agent."""

import shlex

from threadhost.errors import HostError
from threadhost.features.review.versions import shown
from threadhost.features.worktrees import branch
from threadhost.features.worktrees.git import unfinished_operation
from threadhost.features.worktrees.opened import OpenWorktree
from threadhost.model.export import fenced

_LEAVE_GIT = "Change only files in this worktree. Do not commit, abort or push: that is done when the work lands."


async def prepare(tree: OpenWorktree, work: branch.Work) -> str:
    """Make the worktree ready for the agent, and give the prompt."""
    record = tree.records.read()
    if not (problem := record.problem):
        raise HostError("refused", "There is no conflict or failed check to hand over. Land or update first.")
    if problem.outcome == "conflict":
        return await _conflict_prompt(tree, work, record.problem_base)
    output = f"\n\nThe end of its output:\n\n{fenced(problem.output)}" if problem.output else ""
    if problem.outcome == "checkFailed":
        command = shlex.join(tree.project.check or ["check"])
        return (
            f"Fix what fails the project's check.\n\nYour work was brought up to date, and then `{command}` failed"
            f" in {tree.worktree.path}.{output}\n\nFix the cause, and do not weaken the check. {_LEAVE_GIT}"
        )
    inside = "Commit inside those submodules, and nowhere else." if problem.paths else _LEAVE_GIT
    return f"Fix what keeps your work from being committed.\n\n{problem.text}{output}\n\n{inside}"


async def _conflict_prompt(tree: OpenWorktree, work: branch.Work, into: str | None) -> str:
    base, tip = await tree.base(into)
    record = tree.records.read()
    if await tree.own.do(unfinished_operation) == "merge" or record.handed_over:
        paths = sorted({*await branch.unmerged(tree), *record.handed_over})
    else:
        await branch.commit(tree, work)
        paths = await branch.open_conflict(tree, base, tip)
    if not paths:
        tree.records.update(problem=None)
        raise HostError("refused", f"The work no longer conflicts with {base}, so it can land now.")
    tree.records.update(handed_over=paths)
    log = await tree.own.git("log", "--no-show-signature", "--max-count=20", "--format=%s", f"HEAD..{tip}", "--")
    commits = f"\n\nWhat is new on {base}, from `git log HEAD..{tip[:12]}`:\n\n{fenced(log)}" if log else ""
    files = "\n".join(f"- {shown(path)}" for path in paths)
    return (
        f"Resolve the conflicts with {base}.\n\n{base} has moved on, and is being merged into your work in"
        f" {tree.worktree.path}. These files conflict:\n\n{files}{commits}\n\nEdit each so that it does what both sides"
        " meant, and remove the conflict markers. A file without markers is binary or was deleted on one side: leave"
        f" it as it should be. {_LEAVE_GIT}"
    )
