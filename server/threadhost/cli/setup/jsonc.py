"""Editing JSON with comments and trailing commas, as editors keep their settings. The rest of the text stays."""

import json
import re
from collections.abc import Sequence
from typing import Any

from attrs import Factory, define

_SPACE = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\r\n]|\\.)*+"|[\w.+-]+')
_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_EMPTY_LINE = re.compile(r"\r?\n[ \t]*\Z")


@define
class _Node:
    start: int
    end: int
    value: Any
    members: list["_Member"] = Factory(list)


@define
class _Member:
    key: str
    start: int
    node: _Node
    comma: int | None


def get(text: str, path: Sequence[str]) -> Any:
    """The value under these keys, or None. Each function here raises ValueError for text that is not valid."""
    found = _walk(text, path)
    return found[-1].value if len(found) > len(path) else None


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Set a value, and make the objects on the way to it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not (found := _walk(text, path)):
        return put(text + newline * (text.lstrip("\ufeff")[-1:] not in ("", "\n")) + "{}" + newline, path, value)
    root, node, missing = found[0], found[-1], path[len(found) - 1 :]
    step = (_indent_at(text, root.members[0].start) if root.members else "") or "  "
    indent = _indent_at(text, node.start)
    if missing and isinstance(node.value, dict):
        for key in reversed(missing[1:]):
            value = {key: value}
        return _add(text, node, f"{json.dumps(missing[0])}: {_format(value, step)}", step, newline)
    if missing and (node is root or node.value is not None):
        raise ValueError(f"line {_line(text, node.start)}: expected an object")
    for key in reversed(missing):
        value = {key: value}
    if node.value == value:
        return text
    return text[: node.start] + _format(value, step).replace("\n", newline + indent) + text[node.end :]


def remove(text: str, path: Sequence[str]) -> str:
    """Remove a key, and each object around it that is left with neither keys nor comments."""
    found = _walk(text, path)
    if len(found) <= len(path):
        return text
    parent = found[-2]
    member = next(it for it in parent.members if it.node is found[-1])
    before, after = text[: member.start], text[member.node.end :]
    if member.comma is not None:
        after = text[member.node.end : member.comma] + text[member.comma + 1 :]
    elif len(parent.members) > 1 and (comma := parent.members[-2].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    if after.lstrip(" \t").startswith(("\r", "\n")):
        before = _EMPTY_LINE.sub("", before)
    text = before + after
    parent = _walk(text, path[:-1])[-1]
    if text[parent.start + 1 : parent.end - 1].strip():
        return text
    return remove(text, path[:-1]) if len(path) > 1 else text[: parent.start] + "{}" + text[parent.end :]


def _add(text: str, node: _Node, member: str, step: str, newline: str) -> str:
    """Add a last member, after any comment on the line of the one before it."""
    outer = _indent_at(text, node.start)
    indent, at, comma = outer + step, node.start + 1, ""
    if node.members:
        last = node.members[-1]
        if "\n" in text[node.start : last.start]:
            indent = _indent_at(text, last.start)
        if last.comma is None:
            text, at = text[: last.node.end] + "," + text[last.node.end :], last.node.end + 1
        else:
            at, comma = last.comma + 1, ","
    at = _skip(_REST_OF_LINE, text, at)
    closing = newline + outer if text[at] == "}" else ""
    return text[:at] + f"\n{member}{comma}".replace("\n", newline + indent) + closing + text[at:]


def _format(value: Any, step: str) -> str:
    """Objects take a line for each key, and lists stay on one."""
    if not (isinstance(value, dict) and value):
        return json.dumps(value, ensure_ascii=False)
    members = ",".join(f"\n{json.dumps(key)}: {_format(it, step)}" for key, it in value.items())
    return "{" + members.replace("\n", "\n" + step) + "\n}"


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _walk(text: str, path: Sequence[str]) -> list[_Node]:
    """The root, and then the value of each key for as long as there is one. Empty if there are only comments."""
    if (start := _skip(_SPACE, text, 0)) == len(text):
        return []
    try:
        found = [_parse(text, start)]
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if (end := _skip(_SPACE, text, found[0].end)) < len(text):
        raise _expected("the end of the file", text, end)
    for key in path:
        # Of two equal keys, editors take the later.
        if not (member := next((it for it in reversed(found[-1].members) if it.key == key), None)):
            break
        found.append(member.node)
    return found


def _parse(text: str, start: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        return _scalar(text, start)
    members: list[_Member] = []
    at = _skip(_SPACE, text, start + 1)
    while not text.startswith(closer, at):
        if members and members[-1].comma is None:
            raise _expected(f"a comma or {closer}", text, at)
        key, begins = "", at
        if closer == "}":
            if not text.startswith('"', at):
                raise _expected("a key in double quotes", text, at)
            name = _scalar(text, at)
            if not text.startswith(":", at := _skip(_SPACE, text, name.end)):
                raise _expected("a colon", text, at)
            key, at = name.value, _skip(_SPACE, text, at + 1)
        node = _parse(text, at)
        at = _skip(_SPACE, text, node.end)
        members.append(_Member(key, begins, node, at if text.startswith(",", at) else None))
        at = _skip(_SPACE, text, at + text.startswith(",", at))
    if closer == "]":
        return _Node(start, at + 1, [it.node.value for it in members])
    return _Node(start, at + 1, {it.key: it.node.value for it in members}, members)


def _scalar(text: str, start: int) -> _Node:
    token = _SCALAR.match(text, start)
    try:
        value = json.loads(word := token[0] if token else "", strict=False)
    except ValueError:
        raise _expected("a value", text, start) from None
    return _Node(start, start + len(word), value)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return match.end() if (match := pattern.match(text, at)) else at


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


def _expected(what: str, text: str, at: int) -> ValueError:
    found = repr(text[at : at + 20].splitlines()[0]) if at < len(text) else "the end of the file"
    return ValueError(f"line {_line(text, at)}: expected {what}, and found {found}")
