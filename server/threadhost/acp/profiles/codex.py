"""Codex's quirks."""

import contextlib
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from threadhost.acp.profiles.base import TOOL_SERVER, Profile, vendor_meta
from threadhost.acp.signals import FailureFollows, Signal, Working
from threadhost.jsonvalues import Json, a_string, an_object
from threadhost.model.thread import Job, Retry, ToolCall
from threadhost.platform.descendants import Descendant


class Codex(Profile):
    name = "codex"
    settle = 0
    misses_early_cancel = True
    call_id_key = "callId"
    relists_tools = False
    leaves_commands_running = True
    loop_gap = 1.0
    # A cancel alone stops a goal only until the next prompt.
    pause_request = ("_session/goal", {"action": "pause"})
    forks_at_message_since = (2, 13)

    def login(self, command: list[str]) -> list[str]:
        return [*command, "cli", "login"]

    def automatic_login(self, env: Mapping[str, str]) -> str | None:
        return "api-key" if env.get("CODEX_API_KEY") or env.get("OPENAI_API_KEY") else None

    def signals(self, method: str, params: Json) -> Iterator[Signal]:
        meta = vendor_meta(an_object(params.get("update")), "codex")
        if status := an_object(meta.get("threadStatus")).get("type"):
            if status == "systemError":
                yield FailureFollows()
            yield Working(status == "active")
        if (error := an_object(meta.get("error"))).get("willRetry"):
            said = str(error.get("message", ""))
            count = re.search(r"(\d{1,4})/(\d{1,4})", said)
            attempt, most = (int(count[1]), int(count[2])) if count else (None, None)
            yield Retry(reason=a_string(error.get("additionalDetails")) or said, attempt=attempt, max_attempts=most)

    def runs_job(self, job: Job, process: Descendant) -> bool:
        """Its shell, the sandbox around that, or the one program that the shell replaced itself with."""
        words, command = process.command_line(), job.description
        if words and (words[-1] == command or words[-1].endswith(f" {shlex.quote(command)}")):
            return True
        with contextlib.suppress(ValueError):
            return words == shlex.split(command)
        return False

    def refusal_ends_turn(self, call: ToolCall, option_id: str) -> bool:
        return option_id in ("cancel", "revise_plan")

    def client_tool(self, update: Json) -> str | None:
        call = an_object(update.get("rawInput"))
        return a_string(call.get("tool")) if call.get("server") == TOOL_SERVER else None

    def tool_arguments(self, update: Json) -> Any:
        return an_object(update["rawInput"].get("arguments")) if self.client_tool(update) else None
