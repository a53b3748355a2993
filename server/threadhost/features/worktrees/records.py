"""What the host knows of each worktree. Several threads can share one, so this is kept in files beside its folder."""

import json
import os
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve, field, frozen

from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.model.worktree import LandMode, WorktreeOutcome

T = TypeVar("T")

PORTS_EACH = 10
PORTS = range(20_000, 30_000, PORTS_EACH)  # below those that the system hands out by itself


@frozen(kw_only=True)
class Record:
    """The defaults describe a worktree that has no record."""

    port: int | None = None
    needs_name: bool = False
    needs_setup: bool = False
    used: bool = True  # a turn has begun here, so there may be something to tear down
    carried: str | None = None  # the tree of the user's uncommitted files that it began with
    own_commit: str | None = None  # made by the host, which may therefore amend it
    problem: WorktreeOutcome | None = None
    problem_base: str | None = None
    handed_over: list[str] = field(factory=list)  # the conflicts that the agent was asked to resolve


@frozen(kw_only=True)
class Landing:
    """The last landing. `files` and `index` are the trees of the user's checkout before it and after it."""

    mode: LandMode
    base: str
    before: str
    commit: str
    message: str
    turn_count: int
    files: list[str] | None = None
    index: list[str] | None = None


class Records:
    """The files of one worktree."""

    def __init__(self, worktree_path: str) -> None:
        self._file = Path(f"{worktree_path}.json")
        self.landing_file = Path(f"{worktree_path}.landing")

    def read(self) -> Record:
        return _load(self._file, Record) or Record()

    def landing(self) -> Landing | None:
        return _load(self.landing_file, Landing)

    def update(self, **changes: Any) -> None:
        old = self.read()
        if (new := evolve(old, **changes)) == old:
            return
        try:
            (draft := Path(f"{self._file}.new")).write_text(json.dumps(WIRE.dump(new)))
            draft.replace(self._file)
        except OSError as error:
            raise HostError("storeFailed", f"Cannot write {self._file}: {error.strerror}") from None

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)
        self.landing_file.unlink(missing_ok=True)

    def take_port(self) -> int:
        """The first of this worktree's ports, which no other worktree has."""
        if port := self.read().port:
            return port
        folders = (str(file.with_suffix("")) for file in self._file.parent.glob("*.json"))
        taken = {Records(folder).read().port for folder in folders if os.path.isdir(folder)}
        if not (port := next((port for port in PORTS if port not in taken), None)):
            raise HostError("refused", f"There are {len(PORTS)} worktrees, which is the limit. Discard some.")
        self.update(port=port)
        return port


def _load(file: Path, kind: type[T]) -> T | None:
    """A file that is damaged counts as none, and then no work counts as landed that git cannot vouch for."""
    try:
        return WIRE.load(json.loads(file.read_bytes()), kind)
    except (OSError, ValueError, HostError):
        return None
