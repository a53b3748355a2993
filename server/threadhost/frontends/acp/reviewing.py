"""`/diff`, `/revert` and `/undo`."""

import os.path
import re
import shlex

from attrs import evolve

from threadhost.api.review import Changes, FileDiff, LineRange, Reverted, Selection
from threadhost.errors import HostError
from threadhost.frontends.acp.session import ClientSession
from threadhost.model.export import fenced, plain
from threadhost.model.thread import Turn

MOST_SHOWN = 200_000  # characters of diff in one answer; the panel lays all of it out at once
TURN_NUMBER = re.compile(r"[0-9]{1,6}")
_LINES = re.compile(r"(.+):([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?", re.DOTALL)
_MARKS = {None: "", "all": ", reverted", "part": ", partly reverted"}
_REVERTED = {"restored": "Reverted", "removed": "Reverted", "changed": "Reverted", "left": "Left"}
_UNDONE = {"restored": "Restored", "removed": "Removed", "changed": "Restored", "left": "Left"}
_WOULD = {"restored": "Would restore", "removed": "Would remove", "changed": "Would change", "left": "Would leave"}


def words(argument: str) -> list[str]:
    try:
        return shlex.split(argument)
    except ValueError as error:
        raise HostError("invalidParams", f"{error} in {argument!r}") from None


def numbered_turn(session: ClientSession, number: str) -> Turn:
    """People count turns from 1."""
    if turn := session.api.reader.turn_at(session.thread_id, int(number) - 1):
        return turn
    count = session.api.reader.turn_count(session.thread_id)
    raise HostError("notFound", f"There is no turn {number}. This thread has {count}.")


async def diff(session: ClientSession, argument: str) -> str:
    if argument and argument != "all" and not TURN_NUMBER.fullmatch(argument):
        raise HostError("invalidParams", "/diff takes a turn's number, or: all")
    if argument == "all":
        changes = await session.api.review.thread_changes(session.thread_id)
    else:
        changes = await session.api.review.turn_changes(session.thread_id, _turn_id(session, argument))
    subject = "This thread" if changes.turn_index is None else f"Turn {changes.turn_index + 1}"
    return describe_changes(session, subject, changes)


def describe_changes(session: ClientSession, subject: str, changes: Changes) -> str:
    """The changes as Markdown. `subject` is who made them, as the start of a sentence."""
    parts, room = [f"{subject} changed {'these files:' if changes.files else 'no files.'}"], MOST_SHOWN
    for file in changes.files:
        parts.append(
            f"**{plain(file.path)}** ({file.status}{', binary' if file.binary else ''}{_MARKS[file.reverted]})"
        )
        if len(file.diff) > room:
            parts.append(f"Too long to show here; see `threadhost diff {session.thread_id[:8]}`.")
        elif hunks := _hunks(file):
            parts.append(fenced(hunks, "diff"))
            room -= len(hunks)
    parts += _unrestorable(changes)
    return "\n\n".join([*parts, *map(plain, changes.warnings)])


def _hunks(file: FileDiff) -> str:
    """The diff without its heading, and with the id that `/revert` takes behind each hunk's header."""
    ids = iter(file.hunks)
    text = "".join(f"\n{file.diff}".partition("\n@@")[1:]).strip("\n")
    return re.sub(r"(?m)^@@.*", lambda head: head[0] + (f" [hunk {it.id}]" if (it := next(ids, None)) else ""), text)


async def revert(session: ClientSession, argument: str) -> str:
    review, thread_id, named = session.api.review, session.thread_id, words(argument)
    preview, force = "--dry-run" in named, "--force" in named
    named = [word for word in named if word not in ("--dry-run", "--force")]
    turn_id = _turn_id(session, named.pop(0) if named and TURN_NUMBER.fullmatch(named[0]) else "")
    selection = Selection(force=force)
    if named:
        changes = await review.turn_changes(thread_id, turn_id)
        turn_id, selection = changes.turn_id, evolve(_selection(session, changes, named), force=force)
    result = await review.revert_turn(thread_id, turn_id, selection, preview=preview)
    hints = ["`/undo` brings that back."] if result.reverted and not preview else []
    hints += ["Add `--force` to revert a file that may be the only copy."] if result.kept else []
    heading = f"Turn {(result.turn_index or 0) + 1}:"
    return "\n\n".join([heading, _report(result, _WOULD if preview else _REVERTED), *hints])


def _selection(session: ClientSession, changes: Changes, named: list[str]) -> Selection:
    ids, files = {hunk.id for file in changes.files for hunk in file.hunks}, {file.path for file in changes.files}
    paths, lines = [], []
    for name in (name for name in named if name not in ids):
        if name not in files and (place := lines_named(name)):
            lines.append(evolve(place, path=_changed_path(session, changes, place.path)))
        else:
            paths.append(_changed_path(session, changes, name))
    return Selection(paths=paths, lines=lines, hunks=[name for name in named if name in ids])


def lines_named(word: str) -> LineRange | None:
    """FILE:LINE or FILE:FIRST-LAST, in the file as it is now."""
    if found := _LINES.fullmatch(word):
        return LineRange(path=found[1], line=int(found[2]), end_line=int(found[3] or found[2]), side="current")
    return None


async def undo(session: ClientSession, argument: str) -> str:
    if argument:
        raise HostError("invalidParams", "/undo takes back the whole of the last revert, and takes no argument.")
    return _report(await session.api.review.undo(session.thread_id), _UNDONE)


def _changed_path(session: ClientSession, changes: Changes, name: str) -> str:
    """A path counts from the thread's folder, or failing that from the root, as `/diff` shows it."""
    folder, last = os.path.split(os.path.join(session.thread.cwd, name))
    for path in (os.path.relpath(os.path.join(os.path.realpath(folder), last), changes.root), name):
        if any(file.path == path for file in changes.files):
            return path
    raise HostError("notFound", f"{name} is neither a file nor a hunk that this turn changed. /diff lists them.")


def _report(result: Reverted, verbs: dict[str, str]) -> str:
    lines = [f"- {verbs[file.action]} {plain(file.path)}" for file in result.files]
    lines += [f"- **{verbs['left']}** {plain(path)}: {plain(result.reasons[path])}" for path in result.conflicts]
    return "\n\n".join(["\n".join(lines) or result.summary, *_unrestorable(result), *map(plain, result.warnings)])


def _unrestorable(result: Changes | Reverted) -> list[str]:
    return [f"**Cannot take back** {plain(path)}: {plain(reason)}" for path, reason in result.unrestorable.items()]


def _turn_id(session: ClientSession, number: str) -> str | None:
    return numbered_turn(session, number).id if number else None
