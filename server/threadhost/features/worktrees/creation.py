"""Making a worktree that is ready to run, and saying what it lacks."""

import os
import shutil
from pathlib import Path

from attrs import evolve, frozen

from threadhost.errors import HostError
from threadhost.features.review.git import joined, work_tree_of
from threadhost.features.worktrees import submodules
from threadhost.features.worktrees.commands import run_command
from threadhost.features.worktrees.git import Checkout, snapshot, without_hooks
from threadhost.features.worktrees.records import Records
from threadhost.features.worktrees.wording import count, listed, slug
from threadhost.model.worktree import Worktree, WorktreeOptions

INCLUDE_FILE = ".worktreeinclude"
MOST_REFS = 200


@frozen(kw_only=True)
class WorktreeRequest:
    """What the user asks of a new worktree. With no `branch`, that is named after the `task`."""

    branch: str | None = None
    ref: str | None = None
    with_changes: bool = False
    task: str | None = None


def checkout_around(cwd: str, env: dict[str, str]) -> Checkout:
    if not (top := work_tree_of(cwd)):
        raise HostError("refused", f"A worktree needs a git repository, and {cwd} is not in one")
    return Checkout(top, env)


async def options(source: Checkout) -> WorktreeOptions:
    names = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)"
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    refs = await source.git("for-each-ref", "--sort=-creatordate", f"--count={MOST_REFS}", names, *kinds)
    return WorktreeOptions(branch=await source.branch(), refs=refs.split(), uncommitted=len(await source.uncommitted()))


async def branch_for(checkout: Checkout, task: str | None, unique: str) -> str:
    """A name that no branch has, here or on a remote."""
    words = slug(task or "")
    name = f"threadhost/{words or unique}"
    taken = await checkout.git("for-each-ref", f"refs/heads/{name}", f"refs/remotes/*/{name}")
    return f"{name}-{unique}" if taken else name


async def add(source: Checkout, home: Path, unique: str, request: WorktreeRequest, beside: Worktree | None) -> Worktree:
    """A worktree on a new branch, with no files yet. `beside` is the worktree that `source` is, if it is one."""
    if request.ref and request.with_changes:
        raise HostError("invalidParams", "Uncommitted changes belong to the current commit, so not to another ref")
    if not (commit := await source.commit_of(request.ref or "HEAD")):
        if request.ref:
            raise HostError("notFound", f"{source.folder} has no branch, tag or commit named {request.ref!r}")
        raise HostError("refused", f"A worktree needs a commit to start from, and {source.folder} has none yet")
    if request.branch:
        await _require_free(source, request.branch)
    repository = beside.repository if beside else source.folder
    worktree = Worktree(
        path=os.path.realpath(home / f"{os.path.basename(repository)}-{unique}"),
        branch=request.branch or await branch_for(source, request.task, unique),
        repository=repository,
        base=beside.base if beside else await _base_for(source, request.ref),
    )
    await source.git(
        "worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", worktree.branch, worktree.path, commit
    )
    return worktree


async def _require_free(source: Checkout, branch: str) -> None:
    ref = f"refs/heads/{branch}"
    odd = branch.startswith("-") or branch in ("HEAD", "@") or "\0" in branch
    if odd or await source.git("check-ref-format", "--normalize", ref, allow=[1]) != ref:
        raise HostError("invalidParams", f"Git does not allow {branch!r} as the name of a branch")
    if await source.commit_of(ref):
        raise HostError("refused", f"The branch {branch} exists already. Choose another name, or start from it.")


async def _base_for(source: Checkout, ref: str | None) -> str | None:
    """The local branch that the ref is, or that it is the remote's copy of. Otherwise the current one."""
    full = ref and await source.git("rev-parse", "--symbolic-full-name", "--verify", "--quiet", "--end-of-options", ref)
    if full and full.startswith(("refs/heads/", "refs/remotes/")):
        name = full.split("/", 2 if full.startswith("refs/heads/") else 3)[-1]
        if await source.commit_of(f"refs/heads/{name}"):
            return name
    return await source.branch()


async def populate(worktree: Worktree, source: Checkout, request: WorktreeRequest, is_fork: bool) -> Worktree:
    """Give a new worktree its files and its ports. A fork's uncommitted files come from its checkpoints, later."""
    own, records = source.at(worktree.path), Records(worktree.path)
    carried = await source.do(snapshot) if request.with_changes else None
    # Apart from `worktree add`, since the new branch can bring in configuration of its own.
    command = ["git", "read-tree", "--reset", "-u", carried or "HEAD"]
    done = await run_command(command, own.folder, without_hooks(own.folder, own.env).environment)
    if done.status:
        raise HostError("refused", f"The worktree's files could not be checked out: {done.output[-1000:]}")
    notes = await submodules.check_out(own, source)
    if carried:
        await own.git("reset", "--quiet")
    if carried or is_fork:
        if edited := await submodules.with_uncommitted(source):
            notes.append(f"Uncommitted changes inside submodules were left out: {listed(edited)}.")
    elif changed := await source.uncommitted():
        notes.append(f"Your uncommitted changes to {count(len(changed), 'file')} were left out: {listed(changed)}.")
    notes += await _copy_included(own, source)
    records.update(needs_setup=True, used=False, carried=carried)
    return evolve(worktree, port=records.take_port(), notes=notes or None)


async def _copy_included(own: Checkout, source: Checkout) -> list[str]:
    """Copy the ignored files that .worktreeinclude names, and say which others there are."""
    patterns, notes = os.path.join(source.folder, INCLUDE_FILE), []
    named = []
    if os.path.isfile(patterns):
        named = await source.paths("ls-files", "--others", "--ignored", f"--exclude-from={patterns}")
    wanted = await source.paths("check-ignore", "--stdin", feed=joined(named)) if named else []
    reachable = [path for path in wanted if _is_direct(own.folder, path)]
    # One that the worktree does not ignore would be committed with the work.
    safe = await own.paths("check-ignore", "--stdin", feed=joined(reachable)) if reachable else []
    if unsafe := sorted(set(wanted) - set(safe)):
        notes.append(f"These were not copied, because the worktree's commit does not ignore them: {listed(unsafe)}.")
    if failed := await own.do(lambda _: [path for path in safe if not _copy(source.folder, own.folder, path)]):
        notes.append(f"These could not be copied: {listed(failed)}.")
    ignored = await source.paths("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    said = {*unsafe, *failed}
    if left := [path for path in ignored if path not in said and not os.path.lexists(os.path.join(own.folder, path))]:
        notes.append(f"Ignored files were left out: {listed(left)}. Those that {INCLUDE_FILE} names are copied.")
    return notes


def _is_direct(top: str, path: str) -> bool:
    """Whether no link on the way leads somewhere else."""
    parent = os.path.dirname(os.path.join(top, path.rstrip("/")))
    return os.path.realpath(parent) == parent


def _copy(source: str, target: str, path: str) -> bool:
    old, new = os.path.join(source, path), os.path.join(target, path)
    try:
        if path.endswith("/"):  # git lists a repository inside this one as a whole
            shutil.copytree(old, new, symlinks=True)
        else:
            os.makedirs(os.path.dirname(new), exist_ok=True)
            shutil.copy2(old, new, follow_symlinks=False)
    except OSError:
        return False
    return True
