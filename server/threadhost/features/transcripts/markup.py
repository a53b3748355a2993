"""The tags that agents wrap around their own text, and the codes that programs write for a terminal."""

import re
from collections.abc import Collection

_OPENING_TAG = re.compile(r"\s*<([\w-]+)(?:\s[^<>]*)?>")
_LINE_START = re.compile(r"\x1b\[[01]?G")
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?|[\x07\x08]")


def opening_tag(text: str) -> str:
    found = _OPENING_TAG.match(text)
    return found[1] if found else ""


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def begins_with_element(text: str, tags: Collection[str]) -> bool:
    return (tag := opening_tag(text)) in tags and f"</{tag}>" in text


def without_elements(text: str, tags: Collection[str]) -> str:
    """Only whole elements at the start count, so a user who quotes such a tag keeps it."""
    start = 0
    while (found := _OPENING_TAG.match(text, start)) and found[1] in tags:
        closing = f"</{found[1]}>"
        if (end := text.find(closing, start)) < 0:
            break
        start = end + len(closing)
    return text[start:].lstrip() if start else text


def without_terminal_codes(output: str) -> str:
    """Of a line that was drawn again and again, such as a progress bar, only the last drawing stays."""
    if not any(code in output for code in "\x1b\r\x07\x08"):
        return output
    lines = _ESCAPES.sub("", _LINE_START.sub("\r", output)).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
