"""What the user typed to Codex, without what Codex and its editors put around it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from threadhost.features.transcripts.items import Item, Prompt, Wake
from threadhost.features.transcripts.markup import begins_with_element, without_elements
from threadhost.features.transcripts.values import string
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock, text_block

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,")
_WAKING_TAGS = ("subagent_notification", "heartbeat", "hook_prompt", "codex_internal_context")
_INJECTED_TAGS = (
    *_WAKING_TAGS,
    "environment_context",
    "user_instructions",
    "recommended_plugins",
    "in-app-browser-context",
    "turn_aborted",
    "skill",
)
# Codex's editors put what is open, selected or attached under these headings, and the prompt under the last.
_FILES_HEADING = "# Files mentioned by the user:"
_CONTEXT_HEADINGS = ("# Context from my IDE setup", _FILES_HEADING, "# In app browser", "# Selected text")
_REQUEST_HEADING = re.compile(r"(?m)^## My request(?: for Codex)?:")


def user_message(item_id: str, at: float | None, parts: list[Json]) -> Iterator[Item]:
    if blocks := [block for part in parts for block in _blocks(part)]:
        yield Prompt(item_id, at, blocks, place=item_id)
    elif any(begins_with_element(string(part.get("text")), _WAKING_TAGS) for part in parts):
        yield Wake(item_id, at)


def is_injected(title: str) -> bool:
    """Codex can name a session after the start of its first message, whoever wrote that."""
    return title.lstrip().startswith((*_CONTEXT_HEADINGS, *(f"<{tag}" for tag in _INJECTED_TAGS)))


def _blocks(part: Json) -> list[ContentBlock]:
    if (text := string(part.get("text"))).strip():
        return _typed(without_elements(text, _INJECTED_TAGS))
    if found := _DATA_URL.match(url := string(part.get("image_url"))):
        return [{"type": "image", "data": url[found.end() :], "mimeType": found[1]}]
    return [_link(path, string(part.get("name")))] if (path := string(part.get("path"))) else []


def _typed(text: str) -> list[ContentBlock]:
    files: list[ContentBlock] = []
    if text.lstrip().startswith(_CONTEXT_HEADINGS) and (heading := _REQUEST_HEADING.search(text)):
        listed = text[: heading.start()].partition(_FILES_HEADING)[2].partition("\n# ")[0]
        named = (line[3:].partition(": ") for line in listed.splitlines() if line.startswith("## "))
        files, text = [_link(path, name) for name, _, path in named if path], text[heading.end() :].strip()
    return [text_block(text), *files] if text else files


def _link(path: str, name: str) -> ContentBlock:
    uri = PurePosixPath(path).as_uri() if path.startswith("/") else path
    return {"type": "resource_link", "uri": uri, "name": name or path.rpartition("/")[2]}
