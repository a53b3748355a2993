"""Threads, turns and entries: frozen values, the same in the store and on every wire."""

import os.path
from typing import Any, Literal

from attrs import field, frozen

from threadhost.errors import ErrorCode, ErrorKind, HostError
from threadhost.jsonvalues import Json
from threadhost.model.content import (
    CallContent,
    ConfigOption,
    ContentBlock,
    ContextUsage,
    Cost,
    Location,
    Mode,
    PermissionOption,
    PlanItem,
    SlashCommand,
    TokenUsage,
)
from threadhost.model.forms import FormField
from threadhost.model.worktree import Worktree

ThreadStatus = Literal["idle", "running", "waiting"]
Attention = Literal["waiting", "failed", "completed"]
Activity = Literal["installing", "starting", "retrying"]
TurnStatus = Literal["queued", "running", "completed", "cancelled", "failed", "interrupted"]
Origin = Literal["editor", "cli", "sync", "transcript", "agent"]
Approve = Literal["all", "reads", "none", "ask"]
TextKind = Literal["message", "thought", "subagentMessage"]
CallStatus = Literal["pending", "running", "completed", "failed", "cancelled"]
AskStatus = Literal["pending", "answered", "cancelled"]
QuestionAction = Literal["accept", "decline", "cancel"]


@frozen(kw_only=True)
class ForkPoint:
    thread_id: str
    turn_id: str | None = None


@frozen(kw_only=True)
class Job:
    """Something that the agent has running in the background."""

    id: str
    description: str


@frozen(kw_only=True)
class Retry:
    """Why the agent is trying its model again."""

    reason: str
    attempt: int | None = None
    max_attempts: int | None = None


@frozen(kw_only=True)
class Hold:
    """A usage limit that ended a turn, and keeps the queue waiting. The thread goes on by itself at `continue_at`."""

    turn_id: str
    retry_at: float | None = None
    continue_at: float | None = None


@frozen(kw_only=True)
class Thread:
    id: str
    agent: str
    cwd: str
    created_at: float
    updated_at: float
    last_activity_at: float
    title: str = ""
    status: ThreadStatus = "idle"
    attention: Attention | None = None
    activity: Activity | None = None
    retry: Retry | None = None
    background: list[Job] | None = None
    hold: Hold | None = None
    steerable: bool | None = None
    changed_files: int | None = None
    mode: str | None = None
    modes: list[Mode] = field(factory=list)
    options: list[ConfigOption] = field(factory=list)
    commands: list[SlashCommand] = field(factory=list)
    usage: ContextUsage | None = None
    forked_from: ForkPoint | None = None
    worktree: Worktree | None = None

    @property
    def home(self) -> str:
        """Its folder, or for a thread in a worktree the same folder in the main one."""
        if self.worktree is None:
            return self.cwd
        return os.path.normpath(os.path.join(self.worktree.repository, os.path.relpath(self.cwd, self.worktree.path)))


@frozen(kw_only=True)
class TurnError:
    code: ErrorCode
    message: str
    login: list[str] | None = None
    kind: ErrorKind | None = None
    retry_at: float | None = None
    detail: str | None = None

    @classmethod
    def of(cls, error: HostError) -> "TurnError":
        more = {name: getattr(error, name) for name in ("login", "kind", "retry_at", "detail")}
        return cls(code=error.code, message=error.message, **more)


@frozen(kw_only=True)
class Omitted:
    """A long string of which only the ends are there. `path` leads to it, and `content/read` gives it by `id`."""

    id: str
    path: list[Any]
    length: int


@frozen(kw_only=True)
class Turn:
    id: str
    index: int
    prompt: list[ContentBlock]
    origin: Origin
    created_at: float
    status: TurnStatus = "queued"
    client_id: str | None = None
    client_name: str | None = None
    attended: bool = True
    approve: Approve | None = None
    started_at: float | None = None
    ended_at: float | None = None
    stop_reason: str | None = None
    usage: TokenUsage | None = None
    cost: Cost | None = None
    error: TurnError | None = None
    changed_files: int | None = None
    omitted: list[Omitted] | None = None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


@frozen(kw_only=True)
class BaseEntry:
    """The fields of every entry. `ThreadState.add` fills them in."""

    id: str = ""
    turn_id: str = ""
    index: int = 0
    parent_id: str | None = None
    """The call whose subagent this comes from."""
    omitted: list[Omitted] | None = None


@frozen(kw_only=True)
class Text(BaseEntry):
    kind: TextKind = "message"
    text: str


@frozen(kw_only=True)
class Media(BaseEntry):
    kind: Literal["media"] = "media"
    content: ContentBlock


@frozen(kw_only=True)
class EditorRun:
    tool: str
    eager: bool = False
    ms: float | None = None


@frozen(kw_only=True)
class ToolCall(BaseEntry):
    kind: Literal["toolCall"] = "toolCall"
    title: str
    name: str | None = None
    tool_kind: str = "other"
    status: CallStatus = "pending"
    input: Any = None
    output: Any = None
    content: list[CallContent] = field(factory=list)
    locations: list[Location] = field(factory=list)
    editor: EditorRun | None = None
    subagent: bool | None = None

    @property
    def open(self) -> bool:
        return self.status in ("pending", "running")


@frozen(kw_only=True)
class BaseAsk(BaseEntry):
    status: AskStatus = "pending"

    @property
    def open(self) -> bool:
        return self.status == "pending"


@frozen(kw_only=True)
class Permission(BaseAsk):
    kind: Literal["permission"] = "permission"
    title: str
    tool_call_id: str
    options: list[PermissionOption]
    content: list[CallContent] = field(factory=list)
    option_id: str | None = None
    reason: str | None = None
    command_rules: list[str] | None = None
    """The globs of the rules that `saveRules` would add to config.toml."""
    rules_saved: bool | None = None

    @property
    def chosen_kind(self) -> str:
        """The kind of the option that was chosen. Empty if there is none, or the agent gave it no kind."""
        return next((str(it.get("kind", "")) for it in self.options if it["optionId"] == self.option_id), "")


@frozen(kw_only=True)
class Question(BaseAsk):
    kind: Literal["question"] = "question"
    message: str
    mode: Literal["form", "url"] = "form"
    requested_schema: Json | None = None
    fields: list[FormField] | None = None
    url: str | None = None
    action: QuestionAction | None = None
    completed: bool | None = None
    """Whether the agent has said that what its `url` asked for is done."""


@frozen(kw_only=True)
class Plan(BaseEntry):
    kind: Literal["plan"] = "plan"
    items: list[PlanItem]


@frozen(kw_only=True)
class Notice(BaseEntry):
    kind: Literal["notice"] = "notice"
    code: str
    text: str


@frozen(kw_only=True)
class Steer(BaseEntry):
    """A message that joined a running turn."""

    kind: Literal["steer"] = "steer"
    prompt: list[ContentBlock]


Entry = Text | Media | ToolCall | Permission | Question | Plan | Notice | Steer
Ask = Permission | Question


def entry_id(index: int) -> str:
    return f"e{index}"


def entry_index(identifier: str) -> int:
    return int(identifier[1:])
