"""The one step that writes to the user's checkout: its files, its index and its branch change together, or not at all.

It runs as a process of its own, which finishes even if the host is killed. It reads a `Move` as JSON on stdin, and
prints a `Refusal` if it changed nothing.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import asdict, field, frozen

from threadhost.features.review.git import Git, GitFailed, joined
from threadhost.features.worktrees.git import SUBMODULE, git_path, scratch_index, unfinished_operation, without_hooks
from threadhost.features.worktrees.trees import Clash, Entries, differences, merged, put_entries

LOCK_SECONDS = 5
OLDEST_GIT = (2, 34)  # an older `update-ref --stdin` holds its answers back, so waiting for one would never end


@frozen(kw_only=True)
class Move:
    """Moves `branch` from the commit `old` to `new`, which may be the same.

    `files` and `index` are each a pair of trees, whose difference is merged into that part of the checkout. Both are
    None where the branch is not checked out. `receipt` is written to `receipt_file` afterwards; None deletes that.
    """

    folder: str
    env: dict[str, str] = field(repr=False)
    branch: str
    old: str
    new: str
    reason: str
    files: list[str] | None
    index: list[str] | None
    included: str | None = None
    receipt_file: str
    receipt: dict[str, Any] | None


@frozen(kw_only=True)
class Refusal:
    """The `paths` where the user's edits clash, or else a `reason`."""

    paths: list[str] = field(factory=list)
    reason: str = ""


def in_own_process(move: Move) -> Refusal | None:
    """Blocks until the move is over."""
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as errors:
        status = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(asdict(move)).encode(),
            stdout=answer,
            stderr=errors,
            start_new_session=True,
            check=False,
        ).returncode
        answer.seek(0)
        errors.seek(0)
        if status:
            last = errors.read().decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {status}"
            raise GitFailed(f"Writing to {move.folder} broke off ({last}). Look at `git status` there.")
        return Refusal(**json.loads(said)) if (said := answer.read()) else None


def attempt(move: Move) -> Refusal | None:
    git = without_hooks(move.folder, move.env)
    try:
        if tuple(map(int, re.findall(r"\d+", version := git.line("version"))[:2])) < OLDEST_GIT:
            raise GitFailed(f"That needs git {'.'.join(map(str, OLDEST_GIT))} or later, and this is {version}.")
        with contextlib.ExitStack() as stack:
            if move.files:
                stack.enter_context(_locked_index(git))
            stack.enter_context(_moving_branch(git, move))
            trees = _change_checkout(git, move, move.files) if move.files else {}
    except Clash as clash:
        return Refusal(paths=clash.paths)
    except GitFailed as failure:
        return Refusal(reason=failure.message)
    except OSError as error:
        return Refusal(reason=str(error))
    if move.receipt is None:
        Path(move.receipt_file).unlink(missing_ok=True)
    else:
        (draft := Path(f"{move.receipt_file}.new")).write_text(json.dumps(move.receipt | trees))
        draft.replace(move.receipt_file)
    return None


@contextlib.contextmanager
def _locked_index(git: Git) -> Iterator[None]:
    """Take git's own lock, so that no other git changes the checkout meanwhile."""
    lock, deadline = Path(git_path(git, "index") + ".lock"), time.monotonic() + LOCK_SECONDS
    while True:
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise GitFailed(f"Another git process holds {lock}. If none is running, delete that file.") from None
            time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink()


@contextlib.contextmanager
def _moving_branch(git: Git, move: Move) -> Iterator[None]:
    """Lock the branch where it is expected to be, and move it if the body succeeds."""
    ref = f"refs/heads/{move.branch}"
    change = f"verify {ref} {move.old}" if move.new == move.old else f"update {ref} {move.new} {move.old}"
    with subprocess.Popen(
        ["git", "update-ref", "-m", move.reason, "--stdin"],
        cwd=git.folder,
        env=git.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
    ) as process:
        assert process.stdin
        assert process.stdout
        process.stdin.write(os.fsencode(f"start\n{change}\nprepare\n"))
        said = b""
        while (line := process.stdout.readline()) != b"prepare: ok\n":
            if not line:
                raise GitFailed(" ".join(said.replace(b"start: ok", b"").decode(errors="replace").split()))
            said += line
        yield  # git drops the transaction if its input ends here
        said = process.communicate(b"commit\n")[0]
        if process.returncode:
            raise RuntimeError(f"the files were written, but not the branch: {said.decode(errors='replace').strip()}")


def _change_checkout(git: Git, move: Move, files: list[str]) -> dict[str, list[str]]:
    """Returns the trees of the files and of the index, each before and after."""
    if operation := unfinished_operation(git):
        raise GitFailed(f"A {operation} is under way in {move.folder}. Finish it or abort it first.")
    if git.line("branch", "--show-current") != move.branch:
        raise GitFailed(f"{move.folder} is no longer on {move.branch}.")
    real_index = git_path(git, "index")
    with scratch_index(git) as staged, scratch_index(git) as on_disk:
        trees = {}
        if move.index:
            before = staged.line("write-tree")
            entries = merged(git, before, move.index[0], move.index[1], move.included)
            trees["index"] = [before, put_entries(staged, entries)]
        before = _read_files(on_disk, *files)
        entries = merged(git, before, files[0], files[1], move.included)
        _require_room(move.folder, entries)
        with scratch_index(on_disk) as wanted:
            trees["files"] = [before, put_entries(wanted, entries)]
        with _restoring(move.folder, entries):
            on_disk("read-tree", "-m", "-u", *trees["files"])
            if move.index:
                staged("update-index", "-q", "--refresh", allow=[1])
                shutil.copy2(git_path(staged, "index"), draft := f"{real_index}.threadhost")
                os.replace(draft, real_index)
    return trees


def _read_files(git: Git, old: str, new: str) -> str:
    """Bring the index up to date with the disk wherever the trees differ, ignored files too, and give its tree."""
    paths = [
        path
        for path, sides in differences(git, old, new).items()
        if all(side is None or side.mode != SUBMODULE for side in sides)
        and not _is_folder(os.path.join(git.folder, path))
        and not any(os.path.islink(os.path.join(git.folder, parent)) for parent in Path(path).parents[:-1])
    ]
    options = ["--add", "--remove", "--replace", "--ignore-skip-worktree-entries"]
    git("update-index", *options, "-z", "--stdin", feed=joined(paths))
    return git.line("write-tree")


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _require_room(top: str, entries: Entries) -> None:
    """Git would delete an ignored file that is where a folder must go, and the reverse."""
    in_the_way = []
    for path, entry in entries.items():
        if entry is None:
            continue
        for parent in map(str, Path(path).parents[:-1]):
            if os.path.lexists(whole := os.path.join(top, parent)) and not _is_folder(whole):
                in_the_way.append(parent)
        if entry.mode != SUBMODULE and _is_folder(whole := os.path.join(top, path)):
            inside = (str(file) for file in Path(whole).rglob("*"))
            in_the_way += [os.path.relpath(file, top) for file in inside if not _is_folder(file)]
    if clashes := [path for path in in_the_way if path not in entries]:
        raise Clash(clashes)


@contextlib.contextmanager
def _restoring(top: str, entries: Mapping[str, object]) -> Iterator[None]:
    """Put these paths back if the body fails halfway, as when a filter does."""
    paths = [os.path.join(top, path) for path in entries]
    new_folders = {str(parent) for path in paths for parent in Path(path).parents if not _is_folder(str(parent))}
    with tempfile.TemporaryDirectory() as folder:
        copies = {path: os.path.join(folder, str(number)) for number, path in enumerate(_files(paths))}
        for path, copy in copies.items():
            shutil.copy2(path, copy, follow_symlinks=False)
        try:
            yield
        except (GitFailed, OSError):
            for path in _files(paths):
                with contextlib.suppress(PermissionError):  # then git could not replace it either
                    os.unlink(path)
            for path in sorted(new_folders, reverse=True):
                with contextlib.suppress(OSError):
                    os.rmdir(path)
            for path, copy in copies.items():
                if not os.path.lexists(path):
                    os.makedirs(os.path.dirname(path), exist_ok=True)
                    shutil.copy2(copy, path, follow_symlinks=False)
            raise


def _files(paths: Iterable[str]) -> list[str]:
    """Those that are files or links, and are not reached through a link."""
    direct = (path for path in paths if os.path.realpath(os.path.dirname(path)) == os.path.dirname(path))
    return [path for path in direct if os.path.lexists(path) and not _is_folder(path)]


if __name__ == "__main__" and (refusal := attempt(Move(**json.load(sys.stdin)))):
    print(json.dumps(asdict(refusal)))
