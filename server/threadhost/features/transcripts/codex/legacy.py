"""Rollouts whose `history_mode` is not `paginated`. Their messages have no ids, and their calls are not events."""

from collections.abc import Iterator

from threadhost.features.transcripts.codex.records import command_line, plans_and_ends, prompt_block
from threadhost.features.transcripts.items import Item, Output, Prompt, Result
from threadhost.features.transcripts.values import clipped, content_id, moment, parsed, shown, string, strings, text_of
from threadhost.jsonvalues import Json, an_object
from threadhost.model.state import COMPACTED
from threadhost.model.thread import Text, ToolCall


def parse(record: Json) -> Iterator[Item]:
    payload, at = an_object(record.get("payload")), moment(record.get("timestamp"))
    kind, call_id = payload.get("type"), string(payload.get("call_id"))
    if kind == "user_message":
        parts: list[Json] = [{"text": payload.get("message")}]
        parts += [{"image_url": url} for url in strings(payload.get("images"))]
        if blocks := [block for part in parts if (block := prompt_block(part))]:
            yield Prompt(content_id(at, payload), at, blocks)
    elif kind == "agent_message" and (text := string(payload.get("message"))):
        yield Output(content_id(at, payload), at, Text(text=text))
    elif kind == "agent_reasoning" and (text := string(payload.get("text"))):
        yield Output(content_id(at, payload), at, Text(kind="thought", text=text))
    elif kind == "context_compacted":
        yield Output(content_id(at, payload), at, COMPACTED)
    elif kind in ("function_call", "custom_tool_call") and payload.get("name") != "update_plan":
        yield Output(call_id or content_id(at, payload), at, _call(payload))
    elif kind in ("function_call_output", "custom_tool_call_output"):
        output = text_of(payload.get("output"))
        output = string(an_object(parsed(output)).get("output")) or output
        yield Result(f"{call_id}/result", at, call_id, "completed", shown(output))
    else:
        yield from plans_and_ends(record)


def _call(payload: Json) -> ToolCall:
    name, arguments = string(payload.get("name")), clipped(parsed(payload.get("arguments") or payload.get("input")))
    command = command_line(an_object(arguments).get("cmd") or an_object(arguments).get("command"))
    kind = "execute" if command else "edit" if name == "apply_patch" else "other"
    return ToolCall(title=command or name, name=name, tool_kind=kind, status="running", input=arguments)
