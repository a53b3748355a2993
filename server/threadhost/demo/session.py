"""A demo session's settings, and the things that a turn can do in it."""

import re
import threading
from dataclasses import dataclass, field
from typing import Any

from threadhost.demo.link import DemoPeer, Json

MODES = {"ask": "Ask before the pretend edit", "auto": "Make the pretend edit without asking"}
SECONDS_PER_WORD = {"talking": 0.03, "instant": 0.0}


class Cancelled(Exception):
    pass


@dataclass
class DemoSession:
    id: str
    cwd: str
    mode: str = "ask"
    pace: str = "talking"
    turn: "DemoTurn | None" = None

    def settings(self) -> Json:
        modes = [{"id": mode, "name": mode.title(), "description": text} for mode, text in MODES.items()]
        pace = {"id": "pace", "name": "Pace", "type": "select", "currentValue": self.pace}
        paces = [{"value": value, "name": value.title()} for value in SECONDS_PER_WORD]
        return {
            "modes": {"currentModeId": self.mode, "availableModes": modes},
            "configOptions": [pace | {"options": paces}],
        }


@dataclass
class DemoTurn:
    link: DemoPeer
    session: DemoSession
    _cancelled: bool = False
    _changed: threading.Condition = field(default_factory=threading.Condition)

    def cancel(self) -> None:
        with self._changed:
            self._cancelled = True
            self._changed.notify()

    def pause(self, words: int) -> None:
        with self._changed:
            if self._changed.wait_for(lambda: self._cancelled, words * SECONDS_PER_WORD[self.session.pace]):
                raise Cancelled

    def update(self, kind: str, /, **fields: Any) -> None:
        update = {"sessionUpdate": kind, **fields}
        self.link.send(method="session/update", params={"sessionId": self.session.id, "update": update})

    def say(self, text: str, kind: str = "agent_message_chunk") -> None:
        for word in re.findall(r"\S+\s*|\s+", text):
            self.update(kind, content={"type": "text", "text": word})
            self.pause(1)

    def think(self, text: str) -> None:
        self.say(text, "agent_thought_chunk")

    def ask(self, method: str, params: Json) -> Json:
        """Wait for the client's answer, or for a cancel."""
        answers: list[Json] = []

        def answered(result: Json) -> None:
            with self._changed:
                answers.append(result)
                self._changed.notify()

        self.link.request(method, {"sessionId": self.session.id, **params}, answered)
        with self._changed:
            self._changed.wait_for(lambda: answers or self._cancelled)
        self.pause(0)
        return answers[0]
