"""A client's picture of one thread."""

from support.peer import Json
from support.waiting import until

ENDED = {"completed", "cancelled", "failed", "interrupted"}


class View:
    """What an editor shows of one thread: the whole client-side fold of docs/protocol.md."""

    def __init__(self, thread_id: str) -> None:
        self.id = thread_id
        self.seq = 0
        self.thread: Json = {}
        self.turns: dict[str, Json] = {}
        self.entries: dict[str, Json] = {}
        self.endings: list[str] = []

    def load(self, state: Json) -> None:
        self.thread = state["thread"]
        self.turns |= {turn["id"]: turn for turn in state["turns"]}
        self.entries |= {entry["id"]: entry for entry in state["entries"]}
        self.seq = state["seq"]

    def apply(self, batch: Json) -> None:
        for event in batch["events"]:
            if event["type"] == "thread":
                self.thread = event["thread"]
            elif event["type"] == "turn":
                turn = event["turn"]
                if turn["status"] in ENDED and turn["status"] != self.turns.get(turn["id"], {}).get("status"):
                    self.endings.append(turn["id"])
                self.turns[turn["id"]] = turn
            elif event["type"] == "entry":
                self.entries[event["entry"]["id"]] = event["entry"]
            elif event["type"] == "append" and event["entryId"] in self.entries:
                self.entries[event["entryId"]]["text"] += event["text"]
        self.seq = batch["seq"]

    def of(self, kind: str, turn: str | None = None) -> list[Json]:
        entries = [e for e in list(self.entries.values()) if e["kind"] == kind and turn in (None, e["turnId"])]
        return sorted(entries, key=lambda entry: entry["index"])

    def text(self, turn: str | None = None) -> str:
        return "".join(entry["text"] for entry in self.of("message", turn))

    def describe(self) -> str:
        """The thread and its last turns and entries, a line each, with long values cut."""
        items = [self.thread, *list(self.turns.values())[-2:], *list(self.entries.values())[-5:]]
        return "\n".join(" ".join(f"{key}={value!r:.80}" for key, value in item.items()) for item in items)

    def ended(self, turn: str) -> Json:
        until(lambda: self.turns.get(turn, {}).get("status") in ENDED, f"the end of turn {turn}")
        return self.turns[turn]

    def asking(self, count: int = 1) -> list[Json]:
        def pending() -> list[Json]:
            return [entry for entry in self.of("permission") if entry["status"] == "pending"]

        until(lambda: len(pending()) == count, f"{count} open permission request(s)")
        return pending()
