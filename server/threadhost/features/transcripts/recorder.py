"""Adding a transcript's items to a thread, each once, whether it was read before or came over ACP."""

import uuid
from collections.abc import Callable, Iterable

from attrs import evolve

from threadhost.features.transcripts.cursor import TranscriptCursor
from threadhost.features.transcripts.items import End, Item, Output, Prompt, QueueChange, Result, Rewind, Wake
from threadhost.features.transcripts.rewinds import place_marks, rewound_mark, taken_back
from threadhost.features.transcripts.values import text_of
from threadhost.model.content import ContentBlock
from threadhost.model.prompts import prompt_text
from threadhost.model.rewinds import rewound_notice
from threadhost.model.state import ThreadState, now
from threadhost.model.thread import Notice, Text, ToolCall, Turn, TurnError, TurnStatus, entry_index
from threadhost.store.reading import Reader

# How far an agent's stamp on a record can lie outside the turn that caused it.
CLOCK_SLACK = 0.01
# A prompt can still be recorded after it was cancelled.
CANCEL_SLACK = 2.0
WOKEN = "agentWoken"


class Recorder:
    """Adds items to a thread. It is good for one pass of the loop, since what it adds is not yet in `store`.

    `is_ours` tells an item that the thread's own agent wrote, which has come over ACP whatever turn it seems to begin.
    """

    def __init__(
        self,
        state: ThreadState,
        store: Reader,
        cursor: TranscriptCursor,
        is_ours: Callable[[Item], bool] = lambda _: False,
    ) -> None:
        self._is_ours = is_ours
        self._state = state
        self._store = store
        self._cursor = cursor
        self._thread_id = state.thread.id
        self._seen: set[str] = set()
        self._begun: dict[int, Turn] = {}
        self._turn = self._find_turn(cursor.turn_id)
        self.found_outside_work = False

    def record(self, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, QueueChange):
                self._cursor.queue.change(item)  # its records have no ids, and may be all alike
                continue
            if is_message(item):
                self._cursor.last_item = item.id
            if isinstance(item, Prompt):
                self._cursor.queue.met(item)
            if self._is_new(item):
                self._add(item)
        self._finish_pass()

    def _finish_pass(self) -> None:
        if self._seen:
            self._state.mark(list(self._seen))
        if self.found_outside_work:
            self._state.forget_settled_entries()

    def close(self) -> None:
        """Nobody is going to finish what the transcript left open."""
        self._add_typed_prompts(self._cursor.last_output_at)
        self._close_turn()
        self._finish_pass()

    def _is_marked(self, name: str) -> bool:
        return name in self._seen or self._store.is_marked(self._thread_id, name)

    def _is_new(self, item: Item) -> bool:
        cursor = self._cursor
        if self._is_marked(item.id):
            cursor.rereading = True
            if is_message(item):
                cursor.queue.taken, cursor.woken = [], None
            return False
        self._seen.add(item.id)
        # An earlier release passed over some kinds of record. Among items that the thread has, their place is gone.
        if cursor.rereading and not isinstance(item, Prompt) and item.at and item.at < (cursor.last_output_at or 0):
            return False
        cursor.rereading = False
        return True

    def _add(self, item: Prompt | Output | Result | End | Wake | Rewind) -> None:
        if self._cursor.queue.taken and self._follows_typed_prompts(item):
            self._add_typed_prompts(item.at, item.via_adapter)
        if isinstance(item, End):
            self._cursor.after_answer = item.place
        if isinstance(item, Prompt):
            self._prompt(item)
        elif isinstance(item, Wake):
            self._cursor.woken = None if self._cursor.calls else item.reason
        elif isinstance(item, Rewind):
            if self._turn and not self._is_ours(item):
                self._rewind(item, self._turn.index + 1)
        elif not self._came_over_acp(item):
            self._other(item)
        elif is_message(item):
            self._cursor.woken = None

    def _follows_typed_prompts(self, item: Item) -> bool:
        """The model sees a prompt that was typed during its work only once its calls have their results."""
        if isinstance(item, Prompt):
            return not item.mid_turn
        if isinstance(item, Output) and is_message(item):
            return isinstance(item.entry, Text) or not self._cursor.calls  # a text begins the model's next message
        return isinstance(item, End)

    def _add_typed_prompts(self, at: float | None, via_adapter: bool = False) -> None:
        for prompt in self._cursor.queue.release(at, via_adapter):
            if self._is_new(prompt):
                self._prompt(prompt)

    def _rewind(self, rewind: Rewind, count: int) -> None:
        def turn_at(index: int) -> Turn | None:
            return self._begun.get(index) or self._store.turn_at(self._thread_id, index)

        if turns := taken_back(rewind, count, turn_at, self._is_marked):
            self._close_turn()
            for turn in turns:
                self._seen.add(rewound_mark(turn))
                self._state.add(turn.id, rewound_notice(turns[0]))
            self.found_outside_work = True

    def _close_turn(self) -> None:
        if self._turn and self._is_open(self._turn):
            status: TurnStatus = "completed" if self._cursor.answered and not self._cursor.calls else "cancelled"
            self._end(self._turn, status, self._cursor.last_output_at)
        elif self._turn and self._cursor.calls:
            self._state.close_entries(self._turn.id)
            self._cursor.calls = {}

    def _find_turn(self, turn_id: str | None) -> Turn | None:
        return (self._state.turns.get(turn_id) or self._store.turn(self._thread_id, turn_id)) if turn_id else None

    def _is_open(self, turn: Turn) -> bool:
        return turn.origin == "transcript" and turn.id in self._state.turns

    def _prompt(self, prompt: Prompt) -> None:
        self._cursor.woken = None
        if prompt.command_id:
            if self._is_marked(prompt.command_id):
                return
            self._seen.add(prompt.command_id)
        if turn := self._own_turn(prompt):
            self._close_turn()
            self._enter(turn)
        elif self._is_ours(prompt):
            self._close_turn()
        elif self._cursor.imported or prompt.at is None or prompt.at >= self._cursor.since - CLOCK_SLACK:
            self._cursor.answered |= prompt.mid_turn  # the agent is at work on the prompt before it
            self._close_turn()
            self._rewind(Rewind(prompt.id, prompt.at, prompt.place), self._state.turn_count)
            turn = self._begin(prompt.blocks, prompt.at)
        if turn and prompt.place:
            self._seen.update(place_marks(prompt.place, turn))
            # Claude may resume from before a command, which takes nothing back.
            if self._cursor.after_answer and not text_of(prompt.blocks).startswith("/"):
                self._seen.update(place_marks(self._cursor.after_answer, turn))
        self._cursor.after_answer = ""

    def _own_turn(self, prompt: Prompt) -> Turn | None:
        """ACP gives a prompt no id, so ours is known by its time and its text."""
        for number, turn_id in enumerate(self._cursor.sent):
            if (turn := self._find_turn(turn_id)) and _is_prompt_of(prompt, turn):
                del self._cursor.sent[: number + 1]
                return turn
        # Recovery sends a prompt again, and a command can stand for several.
        turn = self._turn
        if turn and turn.origin != "transcript" and turn.status != "interrupted" and _is_prompt_of(prompt, turn):
            return turn
        return None

    def _begin(self, prompt: list[ContentBlock], at: float | None) -> Turn:
        at = at or now()
        turn = Turn(
            id=uuid.uuid4().hex,
            index=0,
            prompt=prompt,
            origin="transcript",
            status="running",
            created_at=at,
            started_at=at,
        )
        self.found_outside_work = True
        turn = self._state.add_turn(turn)
        self._begun[turn.index] = turn
        return self._enter(turn)

    def _enter(self, turn: Turn) -> Turn:
        self._turn, self._cursor.turn_id = turn, turn.id
        self._cursor.calls, self._cursor.answered, self._cursor.last_output_at = {}, False, turn.started_at
        return turn

    def _came_over_acp(self, item: Item) -> bool:
        turn = self._turn
        if turn and turn.origin != "transcript":
            if turn.status in ("completed", "cancelled"):
                if _during(item, turn):
                    return True
            elif isinstance(item, Output) and isinstance(item.entry, Text) and _during(item, turn):
                return self._complete_text(turn, item, item.entry)
        if self._is_ours(item) and not (turn and turn.status in ("failed", "interrupted") and _during(item, turn)):
            return True
        return bool(item.acp_id) and self._store.is_marked(self._thread_id, item.acp_id)

    def _complete_text(self, turn: Turn, item: Output, whole: Text) -> bool:
        """In a turn that was cut short, a message that began to arrive may not have finished."""
        if item.acp_id and not self._store.is_marked(self._thread_id, item.acp_id):
            return False
        entries = self._store.entries(self._thread_id, turn.id)
        texts = [entry for entry in entries if isinstance(entry, Text) and entry.kind == whole.kind]
        if any(whole.text in text.text for text in texts):
            return True
        if texts and whole.text.startswith(texts[-1].text):
            self._state.put(evolve(texts[-1], text=whole.text))
            return True
        return False

    def _other(self, item: Output | Result | End) -> None:
        turn = self._turn
        if isinstance(item, Result):
            self._result(item)
        elif isinstance(item, End):
            if turn and self._is_open(turn):
                self._end(turn, item.status, item.at, item.error)
        elif (reason := self._cursor.woken) is not None and is_message(item) and (turn or self._cursor.imported):
            self._close_turn()
            turn, self._cursor.woken = self._begin([], item.at), None
            self._state.notice(turn.id, WOKEN, f"The agent went on by itself. {reason}".strip())
            self._output(turn, item)
        elif turn or (self._cursor.imported and not isinstance(item.entry, Notice)):
            self._output(turn or self._begin([], item.at), item)

    def _output(self, turn: Turn, item: Output) -> None:
        entry = self._state.add(turn.id, item.entry)  # type: ignore[type-var]
        if isinstance(entry, ToolCall) and entry.open:
            self._cursor.calls[item.id] = entry.id
        self._cursor.answered, self._cursor.last_output_at = True, item.at
        self._state.note_activity()
        self.found_outside_work |= turn.origin == "transcript"

    def _result(self, result: Result) -> None:
        if not (entry_id := self._cursor.calls.pop(result.call_id, None)):
            return
        call = self._state.entries.get(entry_id) or self._store.entry(self._thread_id, entry_index(entry_id))
        if isinstance(call, ToolCall):
            # "The file has been updated" adds nothing to a diff.
            content = call.content if call.content and result.status == "completed" else call.content + result.content
            output = {"exit_code": result.exit_code} if result.exit_code is not None else call.output
            self._state.put(evolve(call, status=result.status, content=content, output=output))

    def _end(self, turn: Turn, status: TurnStatus, at: float | None, error: TurnError | None = None) -> None:
        self._state.end_turn(turn.id, status, ended_at=at or now(), error=error)
        self._cursor.calls = {}


def is_message(item: Item) -> bool:
    """Whether every copy of the conversation holds this item."""
    return isinstance(item, Prompt) or (isinstance(item, Output) and not isinstance(item.entry, Notice))


def _during(item: Item, turn: Turn, slack: float = CLOCK_SLACK) -> bool:
    if item.at is None or turn.started_at is None:
        return False
    return turn.started_at - CLOCK_SLACK <= item.at <= (turn.ended_at or now()) + slack


def _is_prompt_of(prompt: Prompt, turn: Turn) -> bool:
    typed = next((block["text"].strip() for block in turn.prompt if block["type"] == "text"), "")
    # A command is recorded as whatever it expands to.
    if not typed or typed.startswith(("/", "<")):
        return _during(prompt, turn)
    slack = CANCEL_SLACK if turn.status == "cancelled" else CLOCK_SLACK
    return _during(prompt, turn, slack) and typed in prompt_text(prompt.blocks)
