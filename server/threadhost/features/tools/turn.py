"""Carries out a turn's broker's effects: runs in editors, approvals, deadlines, answers and entries."""

import asyncio
import itertools
import time
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from attrs import evolve

from threadhost.errors import HostError
from threadhost.features.tools.broker import Broker, Policy
from threadhost.features.tools.calls import Job
from threadhost.features.tools.catalog import Tool
from threadhost.features.tools.editors import Editor, Editors
from threadhost.features.tools.effects import Answer, AskPermission, Deadline, Effect, Record, Release, RunTool
from threadhost.features.tools.entries import Entries, described
from threadhost.features.tools.results import checked, failure
from threadhost.jsonvalues import Json
from threadhost.model.approvals import Decision, allows
from threadhost.model.content import PermissionOption
from threadhost.model.private import PrivateKey
from threadhost.model.thread import Turn
from threadhost.rpc.errors import PeerGone, RpcError
from threadhost.runtime.actor import ThreadActor

_ALWAYS_ALLOWED = PrivateKey("toolsAlwaysAllowed", list[str])
OPTIONS: list[PermissionOption] = [
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "always", "name": "Always allow in this thread", "kind": "allow_always"},
    {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
]


class TurnTools:
    def __init__(
        self, thread: ThreadActor, turn: Turn, editors: Editors, tools: Callable[[], Mapping[str, Tool]]
    ) -> None:
        self.thread, self.turn, self.tools = thread, turn, tools
        self.entries = Entries(thread.state, turn.id)
        self.ended = False
        self._editors = editors
        self._config = thread.context.config
        self._invocations = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Json]] = {}
        self._held: dict[str, list[asyncio.Future[Any] | asyncio.TimerHandle]] = {}
        self._sent_at: dict[str, float] = {}
        eager = self._config.latest().tools.eager
        policy = Policy(read_only=self.read_only, decision=self._decision, eager=eager, preferred_client=turn.client_id)
        self.broker = Broker(f"call-{uuid.uuid4().hex[:16]}-", policy, self._perform)
        for editor in editors.connected.values():
            self.editor_changed(editor)

    def read_only(self, tool: str) -> bool:
        known = self.tools().get(tool)
        return bool(known and known.read_only)

    def editor_changed(self, editor: Editor) -> None:
        if not (editor.run and editor.covers(self.thread.state.thread.cwd)):
            self.broker.editor_left(editor.key)
        elif editor.silent:
            self.broker.editor_left(editor.key, may_answer=True)
        else:
            self.broker.editor_arrived(editor.key, editor.offer)

    def invoke(self, agent_id: str | None, tool: str, arguments: Json) -> asyncio.Future[Json]:
        """Cancel the future to withdraw the call."""
        invocation = next(self._invocations)
        answer = self._answers[invocation] = asyncio.get_running_loop().create_future()
        answer.add_done_callback(lambda _: self.broker.withdrawn(invocation) if answer.cancelled() else None)
        self.broker.invoked(invocation, agent_id, tool, arguments)
        return answer

    def take_result(self, call_id: str, client_id: str, result: Json) -> bool:
        if (job := self.broker.jobs.get(call_id)) and job.stage != "done" and client_id in job.client_ids:
            self.entries.editor_ms[call_id] = round((time.monotonic() - self._sent_at[call_id]) * 1000, 1)
            return self.broker.result(call_id, client_id, checked(job.tool, result))
        return False

    def allow_always(self, tool: str) -> None:
        self.thread.state.remember(_ALWAYS_ALLOWED, sorted({*self._always_allowed(), tool}))

    def _always_allowed(self) -> list[str]:
        return self.thread.state.recall(_ALWAYS_ALLOWED) or []

    def end(self, cancelled: bool = False) -> None:
        self.ended = True
        self.broker.end(cancelled)

    def _decision(self, tool: str, arguments: Json) -> Decision:
        read_only = self.read_only(tool)
        decision = self.thread.pending.decision(self.turn, described(tool, arguments, read_only), (tool, read_only))
        return "allow" if decision == "ask" and tool in self._always_allowed() else decision

    def _perform(self, effect: Effect) -> None:
        match effect:
            case RunTool(job, key):
                self._run(job, self._editors.connected[key])
            case AskPermission(job):
                self._ask(job)
            case Deadline(job, timeout):
                seconds = getattr(self._config.latest().timeouts, timeout)
                self._hold(job, asyncio.get_running_loop().call_later(seconds, self.broker.expired, job.id, seconds))
            case Release(job):
                for held in self._held.pop(job.id, []):
                    held.cancel()
            case Answer(invocation, result):
                if not (answer := self._answers.pop(invocation)).done():
                    answer.set_result(result)
            case Record(job) if not self.ended:  # The turn's end closes what is open.
                self.entries.record(job)

    def _hold(self, job: Job, held: asyncio.Future[Any] | asyncio.TimerHandle) -> None:
        self._held.setdefault(job.id, []).append(held)

    def _run(self, job: Job, editor: Editor) -> None:
        assert editor.run
        thread = self.thread.state.thread
        call = {"callId": job.id, "name": job.tool, "arguments": job.arguments}
        self._sent_at[job.id] = time.monotonic()
        self._hold(job, reply := editor.run({"threadId": thread.id, "cwd": thread.cwd, **call}))
        reply.add_done_callback(partial(self._replied, job, editor.client_id))

    def _replied(self, job: Job, client_id: str, reply: asyncio.Future[Any]) -> None:
        try:
            result = reply.result()
        except (asyncio.CancelledError, PeerGone):
            return
        except (RpcError, HostError) as error:
            result = failure(f"The editor failed to run {job.tool}: {error.message}")
        self.take_result(job.id, client_id, result)

    def _ask(self, job: Job) -> None:
        def decided(chosen: asyncio.Future[str | None]) -> None:
            if not chosen.cancelled():
                if chosen.result() == "always":
                    self.allow_always(job.tool)
                self.broker.decided(job.id, allows(chosen.result(), OPTIONS))

        call = evolve(described(job.tool, job.arguments, job.read_only), id=self.entries.record(job))
        self._hold(job, chosen := self.thread.pending.permission(self.turn, call, OPTIONS, (job.tool, job.read_only)))
        chosen.add_done_callback(decided)
