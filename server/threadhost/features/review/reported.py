"""Where there are no checkpoints: the diffs that the agent reported in its tool calls."""

import io
import os
from collections.abc import Iterable, Iterator

from attrs import define

from threadhost.features.review.diffs import MAX_DIFF_BYTES, FileDiff, labels
from threadhost.jsonvalues import a_string
from threadhost.model.line_diff import hunk_lines
from threadhost.model.thread import Entry, ToolCall
from threadhost.store.reading import Reader

_MAX_COMPARED_LINES = 10_000


@define
class Edit:
    """One reported edit. The texts may be the whole file, or only the part that changed. None is no file."""

    old: str | None
    new: str


def reported_edits(entries: Iterable[Entry], root: str) -> dict[str, list[Edit]]:
    """By path, which is relative if it is under `root`. Edits that follow on from each other become one."""
    edits: dict[str, list[Edit]] = {}
    for path, edit in _edits(entries):
        whole = os.path.normpath(os.path.join(root, path))
        own = edits.setdefault(whole.removeprefix(root.rstrip("/") + "/"), [])
        if own and edit.old == own[-1].new:
            own[-1].new = edit.new
        elif own and edit.old and own[-1].new.count(edit.old) == 1:
            own[-1].new = own[-1].new.replace(edit.old, edit.new)
        else:
            own.append(edit)
    return {path: own for path, own in sorted(edits.items()) if any(edit.old != edit.new for edit in own)}


def reported_paths(reader: Reader, thread_id: str, indexes: Iterable[int], cwd: str, root: str) -> set[str]:
    """The files that the agent's edit tools named in these turns, relative to `root`."""
    reader, named = reader.abridged, set[str]()
    turns = (turn for index in indexes if (turn := reader.turn_at(thread_id, index)))
    for call in (e for turn in turns for e in reader.entries(thread_id, turn.id) if isinstance(e, ToolCall)):
        named |= {path for path, _ in _edits([call])}
        if call.status == "completed" and call.tool_kind in ("edit", "delete"):
            named |= {path for place in call.locations if (path := a_string(place.get("path")))}
    top = os.path.realpath(root)
    return {os.path.relpath(os.path.realpath(os.path.join(cwd, path)), top) for path in named if "\0" not in path}


def _edits(entries: Iterable[Entry]) -> Iterator[tuple[str, Edit]]:
    for entry in entries:
        if isinstance(entry, ToolCall) and entry.status == "completed":
            for item in entry.content:
                match item:
                    case {"type": "diff", "path": str(path), "newText": str(new)}:
                        yield path, Edit(a_string(item.get("oldText")), new)


def reported_diff(path: str, edits: list[Edit]) -> FileDiff:
    status = "added" if edits[0].old is None else "modified"
    hunks = "" if too_long(edits) else "".join(line for edit in edits for line in _hunk_lines(edit))
    old, new = labels(path, status)
    return FileDiff(path=path, status=status, diff=f"--- {old}\n+++ {new}\n{hunks}", too_long=too_long(edits) or None)


def too_long(edits: list[Edit]) -> bool:
    texts = [text or "" for edit in edits for text in (edit.old, edit.new)]
    return sum(map(len, texts)) > MAX_DIFF_BYTES or sum(text.count("\n") for text in texts) > _MAX_COMPARED_LINES


def _hunk_lines(edit: Edit) -> Iterator[str]:
    old, new = (io.StringIO(text or "", newline="\n").readlines() for text in (edit.old, edit.new))
    for line in hunk_lines(old, new):
        yield line if line.endswith("\n") else line + "\n"
