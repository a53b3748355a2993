"""A turn's tool calls, and how the two halves of one find each other.

The agent announces a call over ACP and invokes it over MCP, in either order.
"""

from collections.abc import Callable
from typing import Literal

from attrs import define, field

from threadhost.jsonvalues import Json

Stage = Literal[
    "new",  # invoked; the agent's own permission request may still be open
    "asking",  # the host's permission request is open
    "ready",  # may run, once earlier writes have ended
    "seeking",  # no editor has the tool
    "running",
    "orphaned",  # its editor left in the middle of a side effect
    "done",
]
Approval = Literal["asked", "allowed", "denied"]


@define(eq=False)
class Job:
    """One piece of work for an editor. It is eager if it began before its invocation."""

    id: str
    tool: str
    arguments: Json
    read_only: bool
    call: "Call"
    stage: Stage = "new"
    eager: bool = False
    invocation: int | None = None
    editor: str | None = None
    client_ids: set[str] = field(factory=set)
    result: Json | None = None

    def serves(self, tool: str | None, arguments: Json | None) -> bool:
        return self.tool == tool and same_json(self.arguments, arguments)


@define(eq=False)
class Call:
    """One entry of the thread. `tool` is None for the agent's own tools; `arguments` until they are complete."""

    agent_id: str | None = None
    tool: str | None = None
    arguments: Json | None = None
    may_write: bool = True
    announced: bool = False
    finished: bool = False
    approval: Approval | None = None
    job: Job | None = None

    @property
    def invoked(self) -> bool:
        return self.job is not None and self.job.invocation is not None

    def describes(self, job: Job) -> bool:
        """Nothing that the agent announced is at odds with the job."""
        return self.tool in (None, job.tool) and (self.arguments is None or same_json(self.arguments, job.arguments))


def same_json(one: object, other: object) -> bool:
    """Python's == takes true for 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


class Calls:
    """Pairs by the agent's call id, and where an invocation has none, by name and arguments, oldest first.

    A call whose arguments are not known yet is paired on its name alone, and `regroup` mends a wrong guess.
    """

    def __init__(self) -> None:
        self.open: list[Call] = []
        self._by_agent_id: dict[str, Call] = {}
        self._guessed: set[Job] = set()

    def get(self, agent_id: str) -> Call | None:
        return self._by_agent_id.get(agent_id)

    def close(self, call: Call) -> None:
        call.finished = True
        if call in self.open:
            self.open.remove(call)

    def for_announcement(self, agent_id: str, tool: str | None, arguments: Json | None) -> Call:
        def fits(call: Call) -> bool:
            if call.job is None or call.agent_id:
                return False
            return call.job.tool == tool if arguments is None else call.job.serves(tool, arguments)

        call = self.get(agent_id) or self._oldest(fits) or self._add(Call())
        call.agent_id, call.announced = agent_id, True
        self._by_agent_id[agent_id] = call
        return call

    def for_invocation(self, agent_id: str | None, tool: str, arguments: Json) -> Call:
        if agent_id is not None:
            if agent_id not in self._by_agent_id:
                self._by_agent_id[agent_id] = self._add(Call(agent_id, tool))
            call = self._by_agent_id[agent_id]
            return self._add(Call(tool=tool)) if call.invoked else call
        waiting = [call for call in self.open if call.tool == tool and not call.invoked]
        waiting.sort(key=lambda call: {"allowed": 0, None: 1, "asked": 2, "denied": 3}[call.approval])
        exact = (call for call in waiting if same_json(call.arguments, arguments))
        unknown = (call for call in waiting if call.arguments is None and call.approval != "denied")
        return next(exact, None) or next(unknown, None) or self._add(Call(tool=tool))

    def attach(self, call: Call, job: Job, by_id: bool = False) -> None:
        call.job, job.call = job, call
        if by_id or call.arguments is not None:
            self._guessed.discard(job)
        else:
            self._guessed.add(job)

    def regroup(self, call: Call) -> list[Job]:
        """The call's arguments have just become known. Returns the jobs that moved."""
        held = call.job
        if held and (held not in self._guessed or call.describes(held)):
            self._guessed.discard(held)
            return []
        other = self._oldest(lambda c: c.job in self._guessed and c.job.serves(call.tool, call.arguments))
        moved = []
        call.job = None
        if other and (job := other.job):
            other.job = None
            self.attach(call, job)
            moved.append(job)
        if held:
            self.attach(other or self.for_invocation(None, held.tool, held.arguments), held)
            moved.append(held)
        return moved

    def _oldest(self, fits: Callable[[Call], bool]) -> Call | None:
        return next(filter(fits, self.open), None)

    def _add(self, call: Call) -> Call:
        self.open.append(call)
        return call
