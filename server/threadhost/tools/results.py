"""MCP tool results."""

from threadhost.threads.model import Json

_TEXT_FIELDS = {
    "text": ("text",),
    "image": ("data", "mimeType"),
    "audio": ("data", "mimeType"),
    "resource_link": ("uri", "name"),
}


def failure(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": True}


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


def _is_block(block: object) -> bool:
    if not isinstance(block, dict):
        return False
    if block.get("type") == "resource":
        inner = block.get("resource")
        return isinstance(inner, dict) and _has_text(inner, "uri", "blob" if "blob" in inner else "text")
    fields = _TEXT_FIELDS.get(str(block.get("type")))
    return fields is not None and _has_text(block, *fields)


def _has_text(value: Json, *fields: str) -> bool:
    return all(isinstance(value.get(field), str) for field in fields)
