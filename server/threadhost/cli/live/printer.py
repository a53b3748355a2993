"""Turns a view, whose objects change, into a story that only grows."""

import time
from collections.abc import Callable

from threadhost.cli import wording
from threadhost.cli.live.screen import Screen
from threadhost.cli.output import Json, dim, duration, one_line
from threadhost.cli.view import View, ended

SILENCE_WORTH_SHOWING = 10


class ThreadPrinter:
    def __init__(self, view: View, screen: Screen, wanted: Callable[[Json], bool], prompts: bool) -> None:
        self.view, self.screen = view, screen
        self._wanted, self._prompts = wanted, prompts
        self._begun: set[str] = set()
        self._seen: set[str] = set()
        self._done: set[str] = set()
        self._ended: set[str] = set()
        self._lengths: dict[str, int] = {}
        self._plans: dict[str, list[Json]] = {}
        self._diffs_shown: set[str] = set()
        self._activity: str | None = None

    def tell(self, answering: bool = False) -> None:
        """Write what is new. Whoever is `answering` shows open approvals and questions in their own way."""
        activity = self.view.thread.get("activity")
        if activity == "installing" != self._activity:
            self.screen.lines([dim(f"Installing {one_line(self.view.thread['agent'])}. This is needed only once.")])
        self._activity = activity
        for turn, entries in self.view.take_changes():
            if self._wanted(turn) and turn["status"] != "queued":
                self._begin(turn)
                for entry in entries:
                    self._tell_entry(entry, answering)
                if ended(turn) and turn["id"] not in self._ended:
                    self._ended.add(turn["id"])
                    self.screen.end_text()
                    self.screen.lines(wording.ending(turn))

    def tell_unfinished(self) -> None:
        """For a story that stops here: the calls that are still open, and the turns that wait."""
        self.screen.end_text()
        for call in self.view.unfinished("toolCall"):
            if self._wanted(self.view.turns[call["turnId"]]):
                self.screen.lines(wording.tool_call(call, self.view.thread["cwd"]))
        for turn in self.view.snapshot()["turns"]:
            if self._wanted(turn) and not ended(turn):
                self._begin(turn)
                self.screen.lines([dim(f"The turn is {turn['status']}.")])

    def put_to_person(self, entry: Json) -> None:
        """Show an approval or a question in full, and take care that neither it nor its diff is told a second time."""
        self._done.add(entry["id"])
        self.screen.gap()
        if entry["kind"] == "permission":
            call = self.view.entries.get(entry["toolCallId"], {})
            self.screen.lines(wording.approval(entry, call, self.view.thread["cwd"]))
            if any(item.get("type") == "diff" for item in entry.get("content", ())):
                self._diffs_shown.add(entry["toolCallId"])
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
        if thread.get("activity"):
            state = f"{one_line(thread['activity']).title()} {agent}"
        elif thread["status"] == "waiting":
            state = "Waiting for an answer"
        else:
            state = f"{agent} is working" + f", silent for {duration(silence)}" * (silence > SILENCE_WORTH_SHOWING)
        calls = [wording.title(call) for call in self.view.unfinished("toolCall")]
        return [*calls, state + dim(f" · {duration(now - started)}")]

    def _begin(self, turn: Json) -> None:
        if self._prompts and turn["id"] not in self._begun:
            if self._begun:
                self.screen.gap()
            self._begun.add(turn["id"])
            self.screen.lines(wording.prompt(turn))

    def _tell_entry(self, entry: Json, answering: bool) -> None:
        entry_id = entry["id"]
        if entry_id not in self._seen:
            self._seen.add(entry_id)
            self.screen.end_text()
        if entry_id in self._done:
            return
        match entry["kind"]:
            case "message" | "thought":
                if piece := entry["text"][self._lengths.get(entry_id, 0) :]:
                    self.screen.text(entry, piece)
                self._lengths[entry_id] = len(entry["text"])
            case "plan":
                self.screen.lines(wording.plan(entry["items"], self._plans.get(entry_id, [])))
                self._plans[entry_id] = entry["items"]
            case "toolCall" if entry["status"] not in ("pending", "running"):
                with_diffs = entry_id not in self._diffs_shown
                self._once(entry, wording.tool_call(entry, self.view.thread["cwd"], with_diffs))
            case "permission" | "question" if entry["status"] != "pending":
                self._once(entry, wording.asked(entry))
            case "permission" | "question" if not answering:
                self.screen.lines(wording.asked(entry))
            case "notice":
                self._once(entry, wording.notice(entry["text"]))
            case "media":
                self._once(entry, [dim(one_line(wording.block_text(entry["content"])))])

    def _once(self, entry: Json, lines: list[str]) -> None:
        self._done.add(entry["id"])
        self.screen.lines(lines)
