"""Reading and checking ACP content blocks."""

from collections.abc import Mapping, Sequence
from typing import Any

from threadhost.errors import HostError
from threadhost.model.content import ContentBlock

TITLE_LENGTH = 60
OWN_TURN = "The agent went on by itself."
_REQUIRED_STRINGS = {
    "text": ("text",),
    "image": ("data", "mimeType"),
    "audio": ("data", "mimeType"),
    "resource_link": ("uri", "name"),
    "resource": (),
}


def check_prompt(prompt: Sequence[Any]) -> None:
    if not prompt:
        raise HostError("invalidParams", "The prompt is empty")
    for number, block in enumerate(prompt):
        kind = block.get("type") if isinstance(block, dict) else None
        if not isinstance(kind, str) or kind not in _REQUIRED_STRINGS:
            raise HostError("invalidParams", f"prompt[{number}].type must be one of {', '.join(_REQUIRED_STRINGS)}")
        for name in _REQUIRED_STRINGS[kind]:
            if not isinstance(block.get(name), str):
                raise HostError("invalidParams", f"prompt[{number}].{name} must be a string")
        if kind == "resource" and not _is_resource(block.get("resource")):
            raise HostError("invalidParams", f"prompt[{number}].resource must have a uri, and text or a blob")


def _is_resource(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("uri"), str)
        and isinstance(value.get("text", value.get("blob")), str)
    )


def prompt_text(prompt: Sequence[ContentBlock]) -> str:
    """The prompt as plain text, with a placeholder for each attachment."""
    return "\n".join(block["text"] if block["type"] == "text" else f"[{_label(block)}]" for block in prompt)


def _label(block: Mapping[str, Any]) -> str:
    return str(block.get("uri") or block.get("resource", {}).get("uri") or block.get("type"))


def title_from(prompt: Sequence[ContentBlock]) -> str:
    typed = [block for block in prompt if block["type"] == "text" and block["text"].strip()]
    line = " ".join(prompt_text(typed[:1] or prompt).lstrip()[: 4 * TITLE_LENGTH].partition("\n")[0].split())
    return line if len(line) <= TITLE_LENGTH else line[: TITLE_LENGTH - 1].rstrip() + "…"
