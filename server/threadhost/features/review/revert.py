"""Taking changes out of the files on the disk: first a plan, which can be stored, and then the writing."""

import contextlib
import errno
import functools
import os
import secrets
import stat
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from attrs import astuple, define, field

from threadhost.features.review.checkpoints import Difference
from threadhost.features.review.ignores import folders_above
from threadhost.features.review.scan import MAX_FILE_BYTES, has_real_parents
from threadhost.features.review.shadow_repository import ShadowRepository, blob_id
from threadhost.features.review.versions import LINK, Change, Conflict, Version, by_path, without


@define
class RevertPlan:
    """The writes of a revert. Each step goes from the file as it is now to the file as it is wanted."""

    steps: list[Change] = field(factory=list)
    conflicts: dict[str, str] = field(factory=dict)  # path to sentence
    kept: set[str] = field(factory=set)  # the conflicts that may be the only copy of something

    def keep(self, path: str, reason: str) -> None:
        if path not in self.conflicts:
            self.kept.add(path)
            self.refuse(path, reason)

    def refuse(self, path: str, reason: str) -> None:
        self.conflicts[path] = reason

    @contextlib.contextmanager
    def attempt(self, path: str) -> Iterator[None]:
        try:
            yield
        except Conflict as conflict:
            self.refuse(path, str(conflict))
        except OSError as error:
            self.refuse(path, f"{error.strerror}.")

    def pending(self) -> list[Change]:
        return [step for step in self.steps if step.path not in self.conflicts]


def plan_revert(shadow: ShadowRepository, oldest_first: Iterable[Change]) -> RevertPlan:
    """A file that is already as wanted is in neither the steps nor the conflicts."""
    plan, root = RevertPlan(), shadow.root
    changes = by_path(oldest_first)
    now: dict[str, Version | None] = {}

    def contents() -> Iterator[bytes]:
        for path in changes:
            with plan.attempt(path):
                now[path], content = version_on_disk(root, path)
                yield content

    shadow.write(contents())
    for path, current in now.items():
        with plan.attempt(path):
            wanted = _without_all(shadow, current, changes[path])
            if wanted != current:
                plan.steps.append(Change(path, current, wanted))
    return plan


def _without_all(shadow: ShadowRepository, current: Version | None, changes: list[Change]) -> Version | None:
    merge = functools.partial(without, shadow)
    try:
        return functools.reduce(merge, reversed(changes), current)
    except Conflict:
        # Some lines may have been taken back across all of the changes, which then have to go as one.
        with contextlib.suppress(Conflict):
            last = changes[-1].after
            return merge(current, Change(changes[0].path, functools.reduce(merge, reversed(changes), last), last))
        # The newest changes may have been taken back already, in which case they can be made again.
        for count in reversed(range(len(changes))) if len(changes) > 1 else ():
            with contextlib.suppress(Conflict):
                opposites = (Change(change.path, change.after, change.before) for change in changes[count:])
                if functools.reduce(merge, opposites, current) != current:
                    return functools.reduce(merge, reversed(changes[:count]), current)
        raise


def save_steps(shadow: ShadowRepository, thread_id: str, steps: list[Change]) -> str:
    """Keep the steps and both sides of each, for as long as the thread lives."""
    blobs = {side.id for step in steps for side in (step.before, step.after) if side}
    above = {folder for step in steps if not step.before for folder in folders_above(step.path)}
    folders = [folder for folder in above if os.path.isdir(os.path.join(shadow.root, folder))]
    id = shadow.commit(shadow.tree(enumerate(blobs)), {"steps": list(map(astuple, steps)), "folders": folders})
    shadow.hold(thread_id, [id])
    return id


def load_steps(shadow: ShadowRepository, ids: Iterable[str]) -> list[Difference]:
    def step(path: str, old: Any, new: Any) -> Change:
        return Change(path, old and Version(*old), new and Version(*new))

    return [Difference([step(*row) for row in note["steps"]], [], note["folders"]) for note in shadow.notes(ids)]


def carry_out(shadow: ShadowRepository, plan: RevertPlan, keep: Collection[str] = ()) -> None:
    """A file that cannot be written joins the conflicts. Folders left empty are removed, but for those in `keep`."""
    steps, root = plan.pending(), shadow.root
    # Removals come first, since one may make way for a folder or a file of the same name.
    for step in (step for step in steps if not step.after):
        with plan.attempt(step.path):
            _check_unchanged(root, step)
            os.unlink(os.path.join(root, step.path))
    writes = [(step, step.after) for step in steps if step.after]
    needed = {*keep, *(folder for step, _ in writes for folder in folders_above(step.path))}
    emptied = {folder for step in steps if not step.after for folder in folders_above(step.path)}
    for folder in sorted(emptied - needed, reverse=True):
        with contextlib.suppress(OSError):
            if has_real_parents(root, folder[:-1]):
                os.rmdir(os.path.join(root, folder[:-1]))
    for (step, version), content in zip(writes, shadow.read(version.id for _, version in writes), strict=True):
        with plan.attempt(step.path):
            _write(root, step, version.mode, content)


def version_on_disk(root: str, path: str) -> tuple[Version | None, bytes]:
    """The file and its content. A folder counts as no file, and so does whatever lies beyond a link."""
    whole = os.path.join(root, path)
    try:
        status = os.lstat(whole)
    except (FileNotFoundError, NotADirectoryError):
        return None, b""
    if stat.S_ISDIR(status.st_mode) or not has_real_parents(root, path):
        return None, b""
    if stat.S_ISLNK(status.st_mode):
        target = os.fsencode(os.readlink(whole))
        return Version(LINK, blob_id(target)), target
    if not stat.S_ISREG(status.st_mode):
        raise Conflict("It is no longer a regular file.")
    if status.st_size > MAX_FILE_BYTES:
        raise Conflict(f"It has grown past {MAX_FILE_BYTES // 2**20} MiB since.")
    with open(whole, "rb") as file:
        content = file.read()
    return Version(status.st_mode, blob_id(content)), content


def _check_unchanged(root: str, step: Change) -> None:
    if version_on_disk(root, step.path)[0] != step.before:
        raise Conflict("It changed during the revert.")


def _write(root: str, step: Change, mode: int, content: bytes) -> None:
    """Whole or not at all, and never through a link."""
    whole = os.path.join(root, step.path)
    if not has_real_parents(root, step.path):
        raise Conflict("A folder above it is now a symbolic link.")
    draft = os.path.join(os.path.dirname(whole), f".threadhost-{secrets.token_hex(6)}")
    try:
        os.makedirs(os.path.dirname(whole), exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise Conflict("A folder above it is now a file.") from None
    try:
        if mode == LINK:
            os.symlink(content, os.fsencode(draft))
        else:
            _write_draft(draft, whole, mode, content)
        _check_unchanged(root, step)
        _remove_empty_folder(whole)
        os.replace(draft, whole)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def _write_draft(draft: str, whole: str, mode: int, content: bytes) -> None:
    with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        owner = os.lstat(whole if os.path.lexists(whole) else os.path.dirname(whole))
        with contextlib.suppress(PermissionError):
            os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        os.fchmod(file.fileno(), stat.S_IMODE(mode))
        os.fsync(file.fileno())


def _remove_empty_folder(whole: str) -> None:
    try:
        os.rmdir(whole)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            raise Conflict("It is now a folder, with files in it.") from None
