"""`/diff`, `/revert` and `/undo`."""

import os.path
import re
import shlex

from threadhost.errors import HostError
from threadhost.features.review.changes import Changes
from threadhost.features.review.diffs import FileDiff
from threadhost.features.review.feature import Review
from threadhost.features.review.reverter import Reverted
from threadhost.frontends.acp.session import ClientSession
from threadhost.model.export import fenced, plain
from threadhost.model.thread import Turn
from threadhost.store.reading import Reader
from threadhost.store.worker_reads import read_in_worker

MOST_SHOWN = 200_000  # characters of diff in one answer; the panel lays all of it out at once
TURN_NUMBER = re.compile(r"[0-9]{1,6}")


def words(argument: str) -> list[str]:
    try:
        return shlex.split(argument)
    except ValueError as error:
        raise HostError("invalidParams", f"{error} in {argument!r}") from None


def numbered_turn(session: ClientSession, number: str) -> Turn:
    """People count turns from 1."""
    if turn := session.services.threads.reader.turn_at(session.thread.id, int(number) - 1):
        return turn
    raise HostError("notFound", f"There is no turn {number}. This thread has {session.thread.state.turn_count}.")


async def diff(session: ClientSession, argument: str) -> str:
    if argument and argument != "all" and not TURN_NUMBER.fullmatch(argument):
        raise HostError("invalidParams", "/diff takes a turn's number, or: all")
    turn = None if argument == "all" else await _chosen_turn(session, argument)
    changes = await session.services.threads.feature(Review).changes(session.thread.id, turn.id if turn else None)
    subject = f"Turn {turn.index + 1}" if turn else "This thread"
    parts, room = [f"{subject} changed {'these files:' if changes.files else 'no files.'}"], MOST_SHOWN
    for file in changes.files:
        parts.append(f"**{plain(file.path)}** ({file.status}{', binary' if file.binary else ''})")
        if len(file.diff) > room:
            parts.append(f"Too long to show here; see `threadhost diff {session.thread.id[:8]}`.")
        elif hunks := _hunks(file):
            parts.append(fenced(hunks, "diff"))
            room -= len(hunks)
    parts += [f"{plain(path)} was skipped: it is too large to keep." for path in changes.skipped]
    return "\n\n".join([*parts, *map(plain, changes.warnings)])


def _hunks(file: FileDiff) -> str:
    """The diff without its heading, and with the id that `/revert` takes behind each hunk's header."""
    ids = iter(file.hunks)
    text = "".join(f"\n{file.diff}".partition("\n@@")[1:]).strip("\n")
    return re.sub(r"(?m)^@@.*", lambda head: head[0] + (f" [hunk {it.id}]" if (it := next(ids, None)) else ""), text)


async def revert(session: ClientSession, argument: str) -> str:
    review, thread_id, named = session.services.threads.feature(Review), session.thread.id, words(argument)
    turn = await _chosen_turn(session, named.pop(0) if named and TURN_NUMBER.fullmatch(named[0]) else "")
    paths = hunks = None
    if named:
        changes = await review.changes(thread_id, turn.id)
        ids = {hunk.id for file in changes.files for hunk in file.hunks}
        hunks = [name for name in named if name in ids] or None
        paths = [_changed_path(session, changes, name) for name in named if name not in ids] or None
    result = await review.revert(thread_id, turn.id, paths, hunks)
    hint = "\n\n`/undo` brings that back." if result.reverted else ""
    return f"Turn {turn.index + 1}:\n\n{_report(result, 'Reverted')}{hint}"


async def undo(session: ClientSession, argument: str) -> str:
    if argument:
        raise HostError("invalidParams", "/undo takes back the whole of the last revert, and takes no argument.")
    return _report(await session.services.threads.feature(Review).undo(session.thread.id), "Restored")


def _changed_path(session: ClientSession, changes: Changes, name: str) -> str:
    """A path counts from the thread's folder, or failing that from the root, as `/diff` shows it."""
    folder, last = os.path.split(os.path.join(session.thread.state.thread.cwd, name))
    for path in (os.path.relpath(os.path.join(os.path.realpath(folder), last), changes.root), name):
        if any(file.path == path for file in changes.files):
            return path
    raise HostError("notFound", f"{name} is neither a file nor a hunk that this turn changed. /diff lists them.")


def _report(result: Reverted, verb: str) -> str:
    lines = [f"- {verb} {plain(path)}" for path in result.reverted]
    lines += [f"- **Left** {plain(path)}: {plain(result.reasons.get(path, ''))}" for path in result.conflicts]
    return "\n".join(lines) or "There was nothing to take back."


async def _chosen_turn(session: ClientSession, number: str) -> Turn:
    """By default, the last one that changed files."""
    if number:
        return numbered_turn(session, number)

    def find(reader: Reader) -> Turn | None:
        return next((turn for turn, _ in reader.history(session.thread.id, True) if turn.changed_files), None)

    if turn := await read_in_worker(session.thread.context.committer.database.path, find):
        return turn
    raise HostError("notFound", "No turn of this thread has changed a file.")
