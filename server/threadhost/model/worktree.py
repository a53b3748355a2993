"""A thread's git worktree, and the results of working with its branch."""

from typing import Literal

from attrs import frozen

LandMode = Literal["commits", "squash", "apply"]
OutcomeKind = Literal[
    "landed", "updated", "undone", "pushed", "nothing", "conflict", "checkFailed", "commitFailed", "blocked"
]


@frozen(kw_only=True)
class Worktree:
    """`base` is the branch that it lands on, `port` the first of its ten, and `notes` what it was made without."""

    path: str
    branch: str
    repository: str
    base: str | None = None
    port: int | None = None
    notes: list[str] | None = None
    landed: bool | None = None
    removed: bool | None = None


@frozen(kw_only=True)
class WorktreeOutcome:
    """How a landing, an update, an undo or a push ended. A `fixable` problem can be handed to the agent."""

    outcome: OutcomeKind
    text: str
    paths: list[str] | None = None
    output: str | None = None
    commit: str | None = None
    url: str | None = None
    fixable: bool = False


@frozen(kw_only=True)
class WorktreeStatus:
    """A worktree against its base. `message` is the commit message that is proposed for its work."""

    branch: str
    base: str | None = None
    ahead: int
    behind: int
    uncommitted: int
    changed_files: int
    summary: str
    message: str
    can_undo: bool
    can_push: bool
    can_open_pull_request: bool
    problem: WorktreeOutcome | None = None
    keep_reason: str | None = None


@frozen(kw_only=True)
class WorktreeOptions:
    """What a new worktree can start from."""

    branch: str | None = None
    refs: list[str]
    uncommitted: int
