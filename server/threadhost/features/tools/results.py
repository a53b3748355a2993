"""MCP tool results."""

from threadhost.errors import HostError
from threadhost.jsonvalues import Json
from threadhost.model.content import text_block
from threadhost.model.prompts import check_prompt


def failure(text: str) -> Json:
    return {"content": [text_block(text)], "isError": True}


def checked(tool: str, reply: object) -> Json:
    """An editor's reply unchanged, or a failure if an agent could not read it."""
    if not isinstance(reply, dict) or not isinstance(reply.get("content"), list):
        fault = "it is not an object with a content list"
    elif not all(map(_is_block, reply["content"])):
        fault = "its content holds something that is not an MCP content block"
    elif not isinstance(reply.get("isError", False), bool):
        fault = "isError is not true or false"
    elif not isinstance(reply.get("structuredContent", {}), dict):
        fault = "structuredContent is not an object"
    else:
        return reply
    return failure(f"The editor gave an invalid result for {tool}: {fault}.")


def _is_block(block: Json) -> bool:
    """ACP's content blocks are MCP's."""
    try:
        check_prompt([block])
    except HostError:
        return False
    return True
