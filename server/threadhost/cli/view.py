"""A client's picture of one thread: the fold of docs/protocol.md, which also notes what changed."""

from collections.abc import Iterable

from threadhost.cli.output import Json


def ended(turn: Json) -> bool:
    return turn["status"] not in ("queued", "running")


def in_order(items: Iterable[Json]) -> list[Json]:
    return sorted(items, key=lambda item: item["index"])


class View:
    def __init__(self, subscribed: Json) -> None:
        self.turns: dict[str, Json] = {}
        self.entries: dict[str, Json] = {}
        self._changed: dict[str, set[str]] = {}  # turn id to entry ids
        self._open: set[str] = set()
        self.catch_up(subscribed)
        self.add_page(subscribed)

    def catch_up(self, reply: Json) -> None:
        self.seq: int = reply["seq"]
        self.thread: Json = reply["thread"]
        self._put_all(reply)

    def add_page(self, page: Json) -> None:
        self.older: Json | None = page.get("older")  # where the next page of history starts
        self._put_all(page)

    def apply(self, batch: Json) -> None:
        for event in batch["events"]:
            match event["type"]:
                case "thread":
                    self.thread = event["thread"]
                case "turn":
                    self._put_turn(event["turn"])
                case "entry":
                    self._put_entry(event["entry"])
                case "append" if entry := self.entries.get(event["entryId"]):
                    # Out of the dict the string has one owner, so Python extends it without a copy.
                    text = entry.pop("text", "")
                    text += event["text"]
                    entry["text"] = text
                    self._put_entry(entry)
        self.seq = batch["seq"]

    def take_changes(self) -> list[tuple[Json, list[Json]]]:
        """Each turn that changed since the last call, with those of its entries that did."""
        turns = in_order(self.turns[turn_id] for turn_id in self._changed if turn_id in self.turns)
        changes = [(turn, in_order(self.entries[it] for it in self._changed[turn["id"]])) for turn in turns]
        self._changed.clear()
        return changes

    def unfinished(self, *kinds: str) -> list[Json]:
        return in_order(self.entries[it] for it in self._open if self.entries[it]["kind"] in kinds)

    def has_ended(self, turn_id: str) -> bool:
        return turn_id in self.turns and ended(self.turns[turn_id])

    def running(self) -> Json | None:
        return next((turn for turn in self.turns.values() if turn["status"] == "running"), None)

    def snapshot(self) -> Json:
        """In the shape of a `thread/subscribe` reply."""
        turns, entries = in_order(self.turns.values()), in_order(self.entries.values())
        more = {"hasMore": True, "older": self.older} if self.older else {"hasMore": False}
        return {"seq": self.seq, "thread": self.thread, "turns": turns, "entries": entries, **more}

    def is_whole(self, turn: Json) -> bool:
        """False for a turn whose earlier entries are not loaded."""
        return not self.older or "beforeEntry" not in self.older or turn["index"] > self.older["beforeIndex"]

    def _put_all(self, reply: Json) -> None:
        for turn in reply["turns"]:
            self._put_turn(turn)
        for entry in reply["entries"]:
            self._put_entry(entry)

    def _put_turn(self, turn: Json) -> None:
        self.turns[turn["id"]] = turn
        self._changed.setdefault(turn["id"], set())

    def _put_entry(self, entry: Json) -> None:
        self.entries[entry["id"]] = entry
        self._changed.setdefault(entry["turnId"], set()).add(entry["id"])
        if entry.get("status") in ("pending", "running"):
            self._open.add(entry["id"])
        else:
            self._open.discard(entry["id"])
