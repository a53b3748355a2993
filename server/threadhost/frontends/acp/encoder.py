"""Turns a thread's events into `session/update`s. No I/O.

ACP can only add to what a client shows, while a catch-up brings whole entries. So this remembers what it has told.
"""

import uuid
from collections.abc import Iterable, Iterator

from threadhost.frontends.acp import shapes
from threadhost.frontends.acp.calls import CallEncoder
from threadhost.frontends.relayed import HOST_ENDED
from threadhost.jsonvalues import Json
from threadhost.model.content import PlanItem
from threadhost.model.events import Append, EntryEvent, Event, ThreadEvent, TurnEvent
from threadhost.model.prompts import OWN_TURN
from threadhost.model.thread import Entry, Media, Notice, Permission, Plan, Steer, Text, Thread, ToolCall, Turn

WORKING: PlanItem = {"content": "Working. /stop stops it", "status": "in_progress"}


class UpdateEncoder:
    """What one client has been sent of one thread.

    With `marks_work`, a running turn that the client did not start is a step of the plan. That is the one thing which
    Zed draws as in progress outside its own prompts.
    """

    def __init__(
        self, own_commands: list[Json], booleans: bool, terminals: bool = False, marks_work: bool = False
    ) -> None:
        # The client shows its own prompts, and learns of their ends from the response.
        self.own_turns: set[str] = set()
        self.last_turn = -1
        """The index of the newest turn that the client has seen begin."""
        self._own_commands = own_commands
        self._booleans = booleans
        self._thread: dict[str, Json] = {}
        self._begun: set[str] = set()
        self._ended: set[str] = set()
        self._texts: dict[str, tuple[str, int]] = {}  # the kind of chunk, and how many characters went out
        self._calls = CallEncoder(terminals)
        self._told: set[str] = set()
        self._remarks: dict[str, str | None] = {}
        self._marks_work = marks_work
        self._working: str | None = None  # the running turn, if it came from elsewhere
        self._plan: list[PlanItem] = []

    def tell(self, events: list[Event]) -> Iterator[Json]:
        """The updates, one event at a time, so that an event which fails loses none of those before it."""
        turns = {event.turn.id: event.turn for event in events if isinstance(event, TurnEvent)}
        for event in events:
            if isinstance(event, EntryEvent) and (turn := turns.get(event.entry.turn_id)):
                yield from self.begin(turn)
            yield from self._updates(event)

    def _updates(self, event: Event) -> Iterable[Json]:
        if isinstance(event, Append):
            return self._append(event.entry_id, event.text) or self._calls.append_to_subagent(
                event.entry_id, event.text
            )
        if isinstance(event, EntryEvent):
            return self._entry(event.entry)
        if isinstance(event, ThreadEvent):
            return self.thread(event.thread)
        return [*self.begin(event.turn), *self._end(event.turn), *self._mark(event.turn)]

    def thread(self, thread: Thread) -> list[Json]:
        before, self._thread = self._thread, shapes.thread_updates(thread, self._own_commands, self._booleans)
        said, self._remarks = self._remarks, shapes.remarks(thread)
        return [
            *({"sessionUpdate": kind} | fields for kind, fields in self._thread.items() if fields != before.get(kind)),
            *(
                shapes.host_message(str(uuid.uuid4()), it)
                for key, it in self._remarks.items()
                if it and it != said.get(key)
            ),
        ]

    def commands(self) -> Json:
        """The list that `thread` last told, once more."""
        return {"sessionUpdate": "available_commands_update"} | self._thread["available_commands_update"]

    def farewell(self) -> list[Json]:
        """The updates that leave nothing in progress, should the host end now."""
        updates = self._calls.failures()
        if self._working:
            updates.append(shapes.host_message(f"{self._working}-end", HOST_ENDED))
            updates += [shapes.plan(self._plan)] if self._marks_work else []
        return updates

    def begin(self, turn: Turn) -> Iterable[Json]:
        """A queued prompt would cut into the answer before it, so it is shown when its turn starts."""
        withdrawn = turn.status == "cancelled" and turn.started_at is None
        if turn.id in self._begun or turn.status == "queued" or withdrawn:
            return ()
        self.last_turn = max(self.last_turn, turn.index)
        if turn.id in self.own_turns:
            return ()
        self._begun.add(turn.id)
        if turn.origin == "agent":
            return [shapes.host_message(turn.id, OWN_TURN)]
        return [shapes.chunk("user_message_chunk", turn.id, block) for block in turn.prompt]

    def _end(self, turn: Turn) -> Iterable[Json]:
        if not turn.ended or turn.id not in self._begun or turn.id in self._ended:
            return ()
        self._ended.add(turn.id)
        return [shapes.host_message(f"{turn.id}-end", text)] if (text := shapes.ending(turn)) else ()

    def _mark(self, turn: Turn) -> Iterable[Json]:
        if turn.status == "running" and turn.id in self._begun and turn.id != self._working:
            self._working = turn.id
        elif turn.ended and turn.id == self._working:
            self._working = None
        else:
            return ()
        return (self._whole_plan(),) if self._marks_work else ()

    def _whole_plan(self) -> Json:
        return shapes.plan([*self._plan, WORKING] if self._marks_work and self._working else self._plan)

    def _append(self, entry_id: str, text: str) -> Iterable[Json]:
        if not text or entry_id not in self._texts:
            return ()
        kind, sent = self._texts[entry_id]
        self._texts[entry_id] = kind, sent + len(text)
        return (shapes.text_chunk(kind, entry_id, text),)

    def _entry(self, entry: Entry) -> Iterable[Json]:
        if isinstance(entry, Text) and entry.parent_id:
            return () if entry.kind == "thought" else self._calls.subagent_text(entry.parent_id, entry.id, entry.text)
        if isinstance(entry, Text):
            _, sent = self._texts.setdefault(entry.id, (shapes.CHUNK_KINDS[entry.kind], 0))
            return self._append(entry.id, entry.text[sent:])
        if isinstance(entry, ToolCall):
            return self._calls.call(entry)
        if isinstance(entry, Permission):
            return self._calls.permission(entry)
        if isinstance(entry, Plan):
            self._plan = entry.items
            return (self._whole_plan(),)
        if not isinstance(entry, Media | Notice | Steer) or entry.id in self._told:
            return ()
        self._told.add(entry.id)
        if isinstance(entry, Steer):
            return [shapes.chunk("user_message_chunk", entry.id, block) for block in entry.prompt]
        if isinstance(entry, Notice):
            return (shapes.host_message(entry.id, entry.text),)
        return (shapes.chunk("agent_message_chunk", entry.id, entry.content),)
