"""What a turn did to the files that no checkpoint holds: the ignored, the large and the unreadable."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from attrs import frozen

from threadhost.features.review.ignores import folders_above
from threadhost.features.review.scan import MAX_FILE_BYTES
from threadhost.features.review.stamps import entries_in, size_in
from threadhost.features.review.versions import shown

if TYPE_CHECKING:
    from threadhost.features.review.checkpoints import Checkpoint

_IGNORED = "Git ignores it"
_SKIPPED = f"It is over {MAX_FILE_BYTES // 2**20} MiB or unreadable"


@frozen
class Unrestorable:
    """A file or folder that a revert cannot put back. It is `lost` if content is gone, and was not merely moved."""

    path: str
    reason: str
    lost: bool = False
    size: int | None = None


def unrestorable(before: "Checkpoint", after: "Checkpoint", added: Collection[str]) -> list[Unrestorable]:
    """`added` is the files that the later checkpoint holds and the earlier one does not."""
    then, now = _uncovered(before), _uncovered(after)
    if then == now and before.heads.keys() <= after.heads.keys():
        return []
    visible = {name for path in (*added, *now, *after.empty) for name in (path, *folders_above(path))}
    arrived = {_identity(path, stamp): path for path, stamp in now.items() if stamp and then.get(path) != stamp}
    found = []
    for path, stamp in then.items():
        why, size = _SKIPPED if path in before.skipped else _IGNORED, size_in(stamp)
        if now.get(path) == stamp or not now.keys().isdisjoint(folders_above(path)):
            continue
        if target := arrived.pop(_identity(path, stamp), None):
            found.append(Unrestorable(path, f"It was moved to {shown(target)}, and stays there. {why}."))
        elif path not in visible:
            found.append(Unrestorable(path, f"It was removed. {why}, so no checkpoint holds it.", True, size))
        elif path.endswith("/"):
            children = (name for name in visible if next(folders_above(name), "") == path)
            if (entries_in(now[path]) if path in now else len(list(children))) < entries_in(stamp):
                found.append(Unrestorable(path, f"It has lost files. {why}, so no checkpoint holds them.", True))
        elif path in before.skipped or (stamp and path in now):
            shrank = size is not None and (size_in(now.get(path, "")) or 0) < size
            found.append(Unrestorable(path, f"It was changed. {why}, so no checkpoint holds it.", shrank, size))
    new = sorted(after.skipped.keys() & set(arrived.values()) - then.keys())
    found += [Unrestorable(path, f"{_SKIPPED}, so a revert leaves it as it is.") for path in new]
    return [*found, *_repositories_gone(before, after)]


def _repositories_gone(before: "Checkpoint", after: "Checkpoint") -> list[Unrestorable]:
    arrived = {position: path for path, position in after.heads.items() if path not in before.heads}
    return [
        Unrestorable(f"{path}.git", f"This repository was moved to {shown(arrived[position])}, and stays there.")
        if position in arrived
        else Unrestorable(f"{path}.git", "This repository was removed, and no checkpoint holds its history.", True)
        for path, position in before.heads.items()
        if path not in after.heads and after.covers(f"{path}.git")
    ]


def _uncovered(checkpoint: "Checkpoint") -> dict[str, str]:
    """Each path's stamp, which is empty if the checkpoint has none."""
    return dict.fromkeys(checkpoint.ignored, "") | checkpoint.stamps | checkpoint.skipped


def _identity(path: str, stamp: str) -> str:
    """What a move keeps. A folder's inode may be used again, so its name counts too."""
    return f"{stamp} {os.path.basename(path[:-1])}" if path.endswith("/") else stamp
