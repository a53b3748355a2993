"""Git as the user runs it: with their environment, identity and filters."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

import anyio
import anyio.lowlevel
from attrs import evolve, frozen

from threadhost.features.review.git import Git, run_in_worker, split

T = TypeVar("T")

SUBMODULE = "160000"
# A client that was started by a git hook has these, and they would point git at that repository.
_LOCATION_VARIABLES = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
}
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": ":", "GIT_OPTIONAL_LOCKS": "0"}
_NO_HOOKS = {"core.hooksPath": os.devnull, "core.fsmonitor": "", "submodule.recurse": "false"}
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def user_environment(client_env: Mapping[str, str] | None) -> dict[str, str]:
    """For commands that run on the user's behalf. A remote client has no environment, and gets the host's."""
    given = client_env or os.environ
    return {name: value for name, value in given.items() if name not in _LOCATION_VARIABLES} | _UNATTENDED


def without_hooks(folder: str, env: Mapping[str, str]) -> Git:
    """Blocking git for reading and for plumbing. The user's filters apply, and their hooks do not."""
    given = env.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    variables = {"GIT_CONFIG_COUNT": str(first + len(_NO_HOOKS))}
    for number, (key, value) in enumerate(_NO_HOOKS.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return Git(folder, {**env, **variables})


def git_path(git: Git, name: str) -> str:
    return git.line("rev-parse", "--path-format=absolute", "--git-path", name)


@contextlib.contextmanager
def scratch_index(git: Git) -> Iterator[Git]:
    """Git with a copy of the index, which is thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, "index")
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(git_path(git, "index"), copy)  # with its time, by which git knows which entries to distrust
        yield git.with_variables(GIT_INDEX_FILE=copy)


def snapshot(git: Git) -> str:
    """A tree of the files as they are, without the ignored ones."""
    with scratch_index(git) as scratch:
        scratch("add", "--all")
        return scratch.line("write-tree")


def unfinished_operation(git: Git) -> str | None:
    """The name of the git command that has stopped halfway here, if any."""
    folder = git.line("rev-parse", "--absolute-git-dir")
    return next((name for marker, name in _UNFINISHED.items() if os.path.exists(os.path.join(folder, marker))), None)


@frozen
class Checkout:
    """A folder with git's files in it, for code on the event loop."""

    folder: str
    env: Mapping[str, str]

    def at(self, folder: str) -> "Checkout":
        return evolve(self, folder=os.path.join(self.folder, folder))

    async def do(self, work: Callable[[Git], T]) -> T:
        """A cancel waits for `work` to end, since a git that is killed leaves its locks behind."""
        await anyio.lowlevel.checkpoint_if_cancelled()
        with anyio.CancelScope(shield=True):
            result = await run_in_worker(lambda: work(without_hooks(self.folder, self.env)))
        return result  # noqa: RET504 (mypy takes the scope for one that may swallow an error)

    async def git(self, *arguments: str, feed: Iterable[bytes] = (), allow: Iterable[int] = ()) -> str:
        return await self.do(lambda git: git.line(*arguments, feed=feed, allow=allow))

    async def paths(self, command: str, *arguments: str, feed: Iterable[bytes] = ()) -> list[str]:
        return await self.do(lambda git: split(git(command, "-z", *arguments, feed=feed, allow=[1])))

    async def commit_of(self, name: str) -> str:
        """Empty if the name is not a commit's."""
        return await self.git("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}", allow=[1])

    async def branch(self) -> str | None:
        return (await self.git("branch", "--show-current")) or None

    async def commits(self, *selection: str) -> list[str]:
        """Newest first."""
        return (await self.git("rev-list", *selection, "--")).split()

    async def contains(self, tip: str, commit: str) -> bool:
        return not await self.commits("--max-count=1", commit, "--not", tip)

    async def own_commits(self, tip: str, *branches: str) -> list[str]:
        """Those that nothing but these branches holds: no other branch, tag or remote."""
        others = [*(f"--exclude={branch}" for branch in branches), "--branches", "--tags", "--remotes"]
        return await self.commits(tip, "--not", *others)

    async def uncommitted(self) -> list[str]:
        """Changed and untracked paths."""
        options = ["--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"]
        return list(dict.fromkeys(row[3:] for row in await self.paths("status", *options)))

    async def message_of(self, commit: str) -> str:
        return (await self.git("log", "-1", "--no-show-signature", "--format=%B", commit, "--")).strip()

    async def make_commit(self, tree: str, message: str, *parents: str) -> str:
        """A commit that no branch has yet, signed if the user signs theirs."""
        signs = await self.git("config", "--type=bool", "commit.gpgSign", allow=[1]) == "true"
        options = [*(word for parent in parents for word in ("-p", parent)), *["-S"] * signs]
        return await self.git("commit-tree", *options, tree, feed=[f"{message}\n".encode(errors="replace")])

    async def make_scratch_commit(self, tree: str, message: str, parent: str) -> str:
        """A commit of the host's own, which needs no identity and is not signed."""
        identity = ["-c", "user.name=threadhost", "-c", "user.email=threadhost@localhost"]
        return await self.git(*identity, "commit-tree", "-p", parent, "-m", message, tree)

    async def folder_on(self, branch: str) -> str | None:
        """Where the branch is checked out, if anywhere."""
        for block in (await self.git("worktree", "list", "--porcelain")).split("\n\n"):
            first, *facts = block.split("\n")
            if f"branch refs/heads/{branch}" in facts and os.path.isdir(folder := first.removeprefix("worktree ")):
                return folder
        return None
