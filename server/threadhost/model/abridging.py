"""Turns and entries without their long strings, which are stored apart and read on demand."""

import hashlib
from collections.abc import Callable
from typing import Any, TypeVar

from attrs import evolve

from threadhost.model.events import Batch, EntryEvent, Event, TurnEvent
from threadhost.model.thread import Entry, Media, Omitted, Permission, Steer, ToolCall, Turn

Item = TypeVar("Item", bound=Turn | Entry)
Path = list[str | int]

LONG_CHARACTERS = 32 * 1024
_KEPT_AT_EACH_END = 1000
_FIELDS: dict[type, tuple[str, ...]] = {
    Turn: ("prompt",),
    Steer: ("prompt",),
    Media: ("content",),
    Permission: ("content",),
    ToolCall: ("input", "output", "content"),
}


def abridge(item: Item) -> tuple[Item, dict[str, str]]:
    """The item with its long strings cut short, and those strings by id. What has not ended stays whole."""
    is_open = not item.ended if isinstance(item, Turn) else isinstance(item, ToolCall | Permission) and item.open
    if is_open or item.omitted or type(item) not in _FIELDS:
        return item, {}
    found: list[tuple[Path, str]] = []
    for name in _FIELDS[type(item)]:
        _find_long(getattr(item, name), [name], found)
    if not found:
        return item, {}
    omitted, texts = [], {}
    for path, text in found:
        content_id = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        texts[content_id] = text
        omitted.append(Omitted(id=content_id, path=path, length=len(text)))
        item = _with(item, path, _ends_of(text))
    return _with(item, ["omitted"], omitted), texts


def restore(item: Item, read: Callable[[str], str]) -> Item:
    """The whole item. `read` gives a string by its id."""
    if not item.omitted:
        return item
    texts = {content_id: read(content_id) for content_id in {it.id for it in item.omitted}}
    for it in item.omitted:
        item = _with(item, it.path, texts[it.id])
    whole: Item = _with(item, ["omitted"], None)
    return whole


def abridge_batch(batch: Batch) -> Batch:
    return Batch(batch.thread_id, batch.seq, [_abridge_event(event) for event in batch.events])


def _abridge_event(event: Event) -> Event:
    if isinstance(event, EntryEvent):
        return EntryEvent(abridge(event.entry)[0])
    return TurnEvent(abridge(event.turn)[0]) if isinstance(event, TurnEvent) else event


def _find_long(value: Any, path: Path, found: list[tuple[Path, str]]) -> None:
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(child, str) or len(child) > LONG_CHARACTERS:
                _find_long(child, [*path, key], found)
    elif isinstance(value, str) and len(value) > LONG_CHARACTERS and not _is_always_whole(path):
        found.append((path, value))


def _is_always_whole(path: Path) -> bool:
    """A prompt's own words and a plan are read like an answer, and are edited or handed over."""
    return path == ["input", "plan"] or (path[0], path[2:]) == ("prompt", ["text"])


def _ends_of(text: str) -> str:
    left_out = len(text) - 2 * _KEPT_AT_EACH_END
    return f"{text[:_KEPT_AT_EACH_END]}\n[{left_out:,} characters are not loaded]\n{text[-_KEPT_AT_EACH_END:]}"


def _with(value: Any, path: Path, new: Any) -> Any:
    """A copy with `new` at that path."""
    if not path:
        return new
    key: Any = path[0]
    if isinstance(value, dict | list):
        copy = value.copy()
        copy[key] = _with(value[key], path[1:], new)
        return copy
    return evolve(value, **{key: _with(getattr(value, key), path[1:], new)})
