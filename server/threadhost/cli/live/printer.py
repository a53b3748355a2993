"""Prints a thread's turns in order, each part once, while the view's objects go on changing."""

import math
import time
from collections.abc import Callable

from threadhost.cli import wording
from threadhost.cli.live.screen import Screen
from threadhost.cli.output import Json, dim, duration, one_line
from threadhost.cli.view import View, ended

SILENCE_WORTH_SHOWING = 10
DEEPEST = 8


class ThreadPrinter:
    """`after_turn` gives the lines that follow a turn's ending."""

    def __init__(self, view: View, screen: Screen, wanted: Callable[[Json], bool], prompts: bool) -> None:
        self.view, self.screen = view, screen
        self.after_turn: Callable[[Json], list[str]] = lambda turn: []
        self._wanted, self._prompts = wanted, prompts
        self._begun: set[str] = set()
        self._seen: set[str] = set()
        self._done: set[str] = set()
        self._ended: set[str] = set()
        self._lengths: dict[str, int] = {}
        self._plans: dict[str, list[Json]] = {}
        self._shown_in_approval: set[str] = set()
        self._activity: str | None = None
        self._retry: Json | None = None
        self._subagent: str | None = None  # the one under whose heading the last line stands
        self._unprinted: dict[str, Json] = {}  # each subagent's newest text, which may still grow

    def tell(self, answering: bool = False) -> None:
        """Write what is new. Whoever is `answering` shows open approvals and questions in their own way."""
        self._tell_activity()
        for turn, entries in self.view.take_changes():
            if self._wanted(turn) and (turn["status"] != "queued" or entries):  # a woken agent may speak first
                self._begin(turn)
                self._tell_entries(entries, answering)
                if ended(turn):
                    self._finish_subagent_texts()
                if ended(turn) and turn["id"] not in self._ended:
                    self._ended.add(turn["id"])
                    self.screen.end_text()
                    self.screen.lines([*wording.ending(turn), *self.after_turn(turn)])

    def tell_unfinished(self) -> None:
        """For a printout that stops here: the calls that are still open, and the turns that wait."""
        self._finish_subagent_texts()
        self.screen.end_text()
        for call in self.view.unfinished("toolCall"):
            if self._wanted(self.view.turns[call["turnId"]]):
                self._lines(call, wording.tool_call(call, self.view.thread["cwd"]))
        for turn in self.view.snapshot()["turns"]:
            if self._wanted(turn) and not ended(turn):
                self._begin(turn)
                self.screen.lines([dim(f"The turn is {turn['status']}.")])

    def put_to_person(self, entry: Json) -> None:
        """Show an approval or a question in full. Neither it nor its diff or plan is printed a second time."""
        self._done.add(entry["id"])
        self._finish_subagent_texts()
        self._subagent = None
        self.screen.gap()
        if entry["kind"] == "permission":
            call = self.view.entries.get(entry["toolCallId"], {})
            if plan := wording.proposed_plan(call, entry):
                self.screen.document(plan)
                self.screen.lines(wording.question({"message": entry["title"]}))
            else:
                self.screen.lines(wording.approval(entry, call, self.view.thread["cwd"]))
            if plan or any(item.get("type") == "diff" for item in entry.get("content", ())):
                self._shown_in_approval.add(entry["toolCallId"])
        else:
            self.screen.lines(wording.question(entry))
        self.screen.refresh([])

    def busy(self) -> list[str]:
        """What is going on: the open tool calls, and last the turn itself. Empty while the thread is idle."""
        thread, turn = self.view.thread, self.view.running()
        if turn is None:
            return []
        if not self._wanted(turn):
            return ["Waiting for an earlier turn"]
        now, agent = time.time(), one_line(thread["agent"])
        started = turn.get("startedAt", now)
        silence = now - max(thread["lastActivityAt"], started)
        if thread.get("retry"):
            state = wording.retry(thread)
        elif thread.get("activity"):
            state = f"{one_line(thread['activity']).title()} {agent}"
        elif thread["status"] == "waiting":
            state = "Waiting for an answer"
        else:
            state = f"{agent} is working" + f", silent for {duration(silence)}" * (silence > SILENCE_WORTH_SHOWING)
        calls = sorted(self.view.unfinished("toolCall"), key=self._place)
        titles = ["  " * len(self._ancestors(call)) + wording.title(call) for call in calls]
        return [*titles, state + dim(f" · {duration(now - started)}")]

    def _tell_activity(self) -> None:
        thread = self.view.thread
        if thread.get("activity") == "installing" != self._activity:
            self.screen.lines([dim(f"Installing {one_line(thread['agent'])}. This is needed only once.")])
        if thread.get("retry") not in (None, self._retry) and self.screen.frame is None:  # a terminal has `busy`
            self.screen.lines([dim(wording.retry(thread))])
        self._activity, self._retry = thread.get("activity"), thread.get("retry")

    def _begin(self, turn: Json) -> None:
        follows_another = self._ended and turn["id"] not in self._ended
        if (self._prompts or follows_another or turn.get("origin") == "agent") and turn["id"] not in self._begun:
            if self._begun or self._ended:
                self.screen.gap()
            self._begun.add(turn["id"])
            self.screen.lines(wording.prompt(turn))

    def _tell_entries(self, entries: list[Json], answering: bool) -> None:
        """A subagent's entries come under its heading, and its end after them."""
        places = [(self._place(entry), False, entry) for entry in entries]
        places += [((*self._place(it), math.inf), True, it) for it in entries if it.get("subagent") and _is_over(it)]
        for _, is_end, entry in sorted(places, key=lambda it: it[0]):
            if is_end:
                self._end_subagent(entry)
            else:
                self._tell_entry(entry, answering)

    def _tell_entry(self, entry: Json, answering: bool) -> None:
        entry_id, parent = entry["id"], entry.get("parentId")
        is_new = entry_id not in self._seen
        self._seen.add(entry_id)
        if is_new and parent:
            self._finish_subagent_text(parent)
        elif is_new:
            self.screen.end_text()
        if entry_id in self._done:
            return
        match entry["kind"]:
            case "subagentMessage" | "thought" if parent:
                self._unprinted[parent] = entry
            case "message" | "thought":
                if piece := self._new_text(entry):
                    self._subagent = None
                    self.screen.text(entry, piece)
            case "plan":
                self._lines(entry, wording.plan(entry["items"], self._plans.get(entry_id, [])))
                self._plans[entry_id] = entry["items"]
            case "toolCall" if entry.get("subagent"):
                if is_new:
                    self._lines(entry, wording.subagent(entry))
                    self._subagent = entry_id
            case "toolCall" if _is_over(entry):
                is_unseen = entry_id not in self._shown_in_approval
                if is_unseen and (plan := wording.proposed_plan(entry, {})):
                    self.screen.document(plan)
                self._once(entry, wording.tool_call(entry, self.view.thread["cwd"], is_unseen))
            case "permission" | "question" if entry["status"] != "pending":
                self._once(entry, wording.asked(entry))
            case "permission" | "question" if not answering:
                self._lines(entry, wording.asked(entry))
            case "steer":
                self._once(entry, wording.steer(entry))
            case "notice":
                self._once(entry, wording.notice(entry["text"]))
            case "media":
                self._once(entry, [dim(one_line(wording.block_text(entry["content"])))])

    def _end_subagent(self, call: Json) -> None:
        self._finish_subagent_text(call["id"])
        if call["id"] not in self._done:
            self._once(call, wording.tool_call(call, self.view.thread["cwd"]))

    def _finish_subagent_text(self, parent: str) -> None:
        if entry := self._unprinted.pop(parent, None):
            self._lines(entry, wording.subagent_text(entry["kind"], self._new_text(self.view.entries[entry["id"]])))

    def _finish_subagent_texts(self) -> None:
        for parent in list(self._unprinted):
            self._finish_subagent_text(parent)

    def _new_text(self, entry: Json) -> str:
        piece: str = entry["text"][self._lengths.get(entry["id"], 0) :]
        self._lengths[entry["id"]] = len(entry["text"])
        return piece

    def _once(self, entry: Json, lines: list[str]) -> None:
        self._done.add(entry["id"])
        self._lines(entry, lines)

    def _lines(self, entry: Json, lines: list[str]) -> None:
        """Subagents work side by side, so a heading is repeated when the lines under it are another's."""
        if not lines:
            return
        ancestors, parent = self._ancestors(entry), entry.get("parentId")
        if ancestors and self._subagent not in (parent, entry["id"]):
            self.screen.lines(wording.nested(wording.subagent(ancestors[-1]), len(ancestors) - 1))
        self._subagent = parent
        self.screen.lines(wording.nested(lines, len(ancestors)))

    def _ancestors(self, entry: Json) -> list[Json]:
        """Outermost first."""
        found: list[Json] = []
        while len(found) < DEEPEST and (entry := self.view.entries.get(entry.get("parentId", ""), {})):
            found.insert(0, entry)
        return found

    def _place(self, entry: Json) -> tuple[float, ...]:
        return tuple(it["index"] for it in (*self._ancestors(entry), entry))


def _is_over(call: Json) -> bool:
    return call["status"] not in ("pending", "running")
