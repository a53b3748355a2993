"""Turns tool calls, their approvals and their subagents' words into `session/update`s. No I/O."""

from threadhost.frontends.acp import shapes
from threadhost.frontends.acp.terminals import Terminal, is_command
from threadhost.jsonvalues import Json
from threadhost.model.content import text_content
from threadhost.model.thread import Permission, ToolCall

# Each update repeats all of it.
MAX_SUBAGENT_TEXT = 16_000


class CallEncoder:
    """What one client has been sent of one thread's calls."""

    def __init__(self, terminals: bool) -> None:
        self._shows_terminals = terminals
        self._told: set[str] = set()
        self._open: dict[str, Json] = {}  # their fields; a finished call's are not worth their memory
        self._asked: dict[str, str] = {}  # the call of each pending permission
        self._terminals: dict[str, Terminal] = {}
        self._subagent_texts: dict[str, dict[str, str]] = {}  # by call, and then by entry

    def call(self, call: ToolCall) -> list[Json]:
        before, fields = self._open.pop(call.id, {} if call.id in self._told else None), shapes.call_fields(call)
        if before is None and self._shows_terminals and is_command(call):
            self._terminals[call.id] = Terminal(call.id)
        if terminal := self._terminals.get(call.id):
            fields["content"] = terminal.content(fields["content"])
        if call.subagent:
            del fields["content"]
        if call.open and before and call.id in self._asked.values():
            fields["status"] = before["status"]  # any new status takes Zed's buttons away
        self._told.add(call.id)
        if call.open:
            self._open[call.id] = fields
        updates, changed = [], {}
        if before is None:
            announced = {"_meta": terminal.announcement(call)} if terminal else {}
            updates.append({"sessionUpdate": "tool_call", "toolCallId": call.id} | fields | announced)
        else:
            changed = {key: value for key, value in fields.items() if value != before.get(key)}
        if terminal and (news := terminal.news(call)):
            changed |= {"_meta": news, "content": fields["content"]}  # an approval's own content may have replaced it
        return [*updates, shapes.call_update(call.id, **changed)] if changed else updates

    def permission(self, entry: Permission) -> list[Json]:
        """Once it is settled, wherever that was, a new status for its call is what withdraws the request in Zed."""
        if entry.status == "pending":
            self._asked[entry.id] = entry.tool_call_id
            return []
        call_id = self._asked.pop(entry.id, "")
        if not (fields := self._open.get(call_id)) or call_id in self._asked.values():
            return []
        fields["status"] = "in_progress" if not entry.chosen_kind.startswith("reject") and entry.option_id else "failed"
        return [shapes.call_update(call_id, status=fields["status"])]

    def failures(self) -> list[Json]:
        """The updates that would close the open calls."""
        return [shapes.call_update(call_id, status="failed") for call_id in self._open]

    def append_to_subagent(self, entry_id: str, text: str) -> list[Json]:
        for call_id, texts in self._subagent_texts.items():
            if entry_id in texts:
                return self.subagent_text(call_id, entry_id, texts[entry_id] + text)
        return []

    def subagent_text(self, call_id: str, entry_id: str, text: str) -> list[Json]:
        """A subagent's words are the content of its call, where they cannot pass for the agent's own."""
        (texts := self._subagent_texts.setdefault(call_id, {}))[entry_id] = text
        shown = "\n\n".join(texts.values())
        if len(shown) > MAX_SUBAGENT_TEXT:
            shown = f"(`threadhost show` has the start.)\n\n…{shown[-MAX_SUBAGENT_TEXT:]}"
        return [shapes.call_update(call_id, content=[text_content(shown)])]
