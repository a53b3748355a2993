"""A worktree's submodules. Each is a clone of the one in the user's checkout, so it needs no network."""

import os

from threadhost.errors import HostError
from threadhost.features.review.git import is_work_tree
from threadhost.features.review.versions import shown
from threadhost.features.worktrees.commands import run_command
from threadhost.features.worktrees.git import SUBMODULE, Checkout, without_hooks

_LOCAL = ("-c", "protocol.file.allow=always")


async def recorded(checkout: Checkout) -> dict[str, str]:
    """The commit that the index names for each submodule."""
    rows = (row.partition("\t") for row in await checkout.paths("ls-files", "--stage"))
    return {path: about.split()[1] for about, _, path in rows if about.startswith(SUBMODULE) and about.endswith(" 0")}


async def present(checkout: Checkout) -> list[str]:
    return [path for path in await recorded(checkout) if is_work_tree(checkout.at(path).folder)]


async def check_out(own: Checkout, source: Checkout) -> list[str]:
    """Put each submodule at its recorded commit. Returns a sentence for each that is left out."""
    notes = []
    for path, commit in (await recorded(own)).items():
        try:
            if is_work_tree(source.at(path).folder):
                await _copy(own.at(path), source.at(path), commit)
                notes += await check_out(own.at(path), source.at(path))
            else:
                await _download(own, source, path)
        except HostError as problem:
            notes.append(f"The submodule {shown(path)} could not be checked out: {problem.message}")
    return notes


async def _copy(own: Checkout, source: Checkout, commit: str) -> None:
    if not is_work_tree(own.folder):
        await source.git(*_LOCAL, "clone", "--quiet", "--no-checkout", "--origin=origin", source.folder, own.folder)
        if url := await source.git("config", "remote.origin.url", allow=[1]):
            await own.git("config", "remote.origin.url", url)
    elif await own.commit_of("HEAD") == commit:
        return
    if not await own.commit_of(commit):
        origin = source.folder if await source.commit_of(commit) else "origin"
        await own.git(*(_LOCAL if origin != "origin" else ()), "fetch", "--quiet", origin, commit)
    await own.git("checkout", "--quiet", "--detach", commit)


async def _download(own: Checkout, source: Checkout, path: str) -> None:
    # With no remote, git would take a relative URL from the worktree's folder, and put that in the user's config.
    origin = await own.git("config", "remote.origin.url", allow=[1]) or source.folder
    await own.git("-c", f"remote.origin.url={origin}", "--literal-pathspecs", "submodule", "init", "--", path)
    command = ["git", "--literal-pathspecs", "submodule", "--quiet", "update", "--init", "--recursive", "--", path]
    done = await run_command(command, own.folder, without_hooks(own.folder, own.env).environment)
    if done.status:
        raise HostError("refused", " ".join(done.output[-300:].split()))


async def with_uncommitted(own: Checkout) -> list[str]:
    return [path for path in await present(own) if await own.at(path).uncommitted()]


async def with_own_commits(own: Checkout, source: Checkout) -> list[str]:
    """Those with a commit that neither a remote nor the user's checkout has."""
    found = []
    for path in await present(own):
        inner, theirs = own.at(path), source.at(path)
        for commit in await inner.commits("HEAD", "--branches", "--not", "--remotes"):
            if not (is_work_tree(theirs.folder) and await theirs.commit_of(commit)):
                found.append(path)
                break
        found += [os.path.join(path, below) for below in await with_own_commits(inner, theirs)]
    return found


async def copy_commits(own: Checkout, source: Checkout) -> None:
    """Give the user's submodules the commits that a landing will point to. Their files stay as they are."""
    for path in await with_own_commits(own, source):
        if is_work_tree((theirs := source.at(path)).folder):
            commit = await own.at(path).commit_of("HEAD")
            await theirs.git(
                *_LOCAL, "fetch", "--quiet", "--no-tags", own.at(path).folder, f"HEAD:refs/landed/{commit}"
            )
