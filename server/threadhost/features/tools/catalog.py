"""Tool definitions, as editors give them and agents list them."""

import re

from attrs import frozen

from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.jsonvalues import Json

MAX_TOOLS = 128
# Model APIs allow 64 characters, of which agents spend up to 13 on the server's name.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,47}")


@frozen(kw_only=True)
class Tool:
    name: str
    description: str
    input_schema: Json
    read_only: bool = False


def read_tools(definitions: list[Json]) -> dict[str, Tool]:
    """One definition that a model's API rejects would fail every prompt, so none gets that far."""
    if len(definitions) > MAX_TOOLS:
        raise HostError("invalidParams", f"An editor may offer at most {MAX_TOOLS} tools, not {len(definitions)}")
    tools: dict[str, Tool] = {}
    for number, definition in enumerate(definitions, 1):
        context = (
            f"Invalid tool {definition['name']!r:.80}" if "name" in definition else f"Invalid tool number {number}"
        )
        tool = WIRE.load(definition, Tool, context=context)
        if fault := "it is listed twice" if tool.name in tools else _fault(tool):
            raise HostError("invalidParams", f"{context}: {fault}")
        tools[tool.name] = tool
    return tools


def _fault(tool: Tool) -> str | None:
    schema = tool.input_schema
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if not _NAME.fullmatch(tool.name):
        return "a name is a letter and then up to 47 letters, digits, _ or -"
    if schema.get("type") != "object":
        return 'inputSchema.type must be "object"'
    if not isinstance(properties, dict) or not all(isinstance(value, dict) for value in properties.values()):
        return "inputSchema.properties must map each name to a schema object"
    if not isinstance(required, list) or not all(isinstance(name, str) for name in required):
        return "inputSchema.required must be a list of names"
    return None
