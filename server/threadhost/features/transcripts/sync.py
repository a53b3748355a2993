"""Bringing a thread up to date with its session's files."""

import contextlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from threadhost.acp.session_record import SESSION_ID
from threadhost.errors import HostError, as_host_error
from threadhost.features.transcripts.cursor import CURSOR, TranscriptCursor
from threadhost.features.transcripts.directory import SessionDirectory, Writer, is_plain, modified_at
from threadhost.features.transcripts.disk import Disk, Postponed
from threadhost.features.transcripts.formats import FORMATS
from threadhost.features.transcripts.items import Item, Output
from threadhost.features.transcripts.lineage import RelatedSessions, SessionRelation, branch_mark
from threadhost.features.transcripts.lines import Position
from threadhost.features.transcripts.recorder import Recorder
from threadhost.features.transcripts.session_files import Source, find_session_files, inherited
from threadhost.model.thread import Permission, Steer, Turn
from threadhost.runtime.actor import ThreadActor

# For a version of an agent that does not say who has a session open: how long an unfinished turn may be silent.
SILENCE_SECONDS = 60
# A process says that it is idle in another file than the transcript, so the two can briefly disagree.
IDLE_SECONDS = 1
# The time of a scan is stored only this often, so that a change in a neighbour's file costs no write.
SURVEY_SECONDS = 60
# An agent records the start of its own work before it reports it.
WAKE_SLACK = 1.0
# A file can be archived, and then compressed, while it is looked for.
SCANS_BEFORE_LOST = 3
LOST = "transcriptLost"

OnProgress = Callable[[int], None]


class FileGone(FileNotFoundError):
    """The session's files are not where they were, and none was found elsewhere."""


class TranscriptSync:
    """Reads one thread's session files into it. A reading may be cancelled at any step, so no edit spans one."""

    def __init__(self, thread: ThreadActor) -> None:
        self.thread = thread
        self._store = thread.reader
        self._relatives = RelatedSessions(partial(self._store.is_marked, thread.id))

    @property
    def cursor(self) -> TranscriptCursor:
        cursor = self.thread.state.recall(CURSOR)
        assert cursor
        return cursor

    @property
    def directory(self) -> SessionDirectory:
        return FORMATS[self.cursor.program](Path(self.cursor.root))

    @property
    def outside_turn_runs(self) -> bool:
        turns = self.thread.state.turns.values()
        return any(turn.origin == "transcript" for turn in turns) or bool(self.cursor.calls)

    @contextlib.contextmanager
    def editing(self) -> Iterator[TranscriptCursor]:
        self.thread.commit()
        yield (cursor := self.cursor)
        self.thread.state.remember(CURSOR, cursor)
        self.thread.commit()

    async def catch_up(self, disk: Disk, on_progress: OnProgress = lambda _: None) -> None:
        """`on_progress` gets a percentage."""
        session_id = self.thread.session_record.id
        if session_id and is_plain(session_id):
            try:
                while await self._read_moving_session(disk, on_progress):
                    pass
            except FileGone as error:
                self.report(LOST, str(error))
            except OSError as error:
                self.report(LOST, f"The agent's transcript cannot be read, and is not followed: {error}")
            except (HostError, Postponed):
                raise
            except Exception as error:  # A bug in a reader must not keep the thread from taking prompts.
                self.report(LOST, f"The agent's transcript is not followed. {as_host_error(error).message}")

    async def writers(self, disk: Disk) -> list[Writer]:
        """Every process that has the session open, the thread's own agent included."""
        cursor = self.cursor
        writers = await disk(partial(self.directory.writers, cursor.session_id)) if cursor.session_id else []
        if writers is None:
            return [Writer()] if self.outside_turn_runs and await self._silence(disk) < SILENCE_SECONDS else []
        return writers

    async def _silence(self, disk: Disk) -> float:
        paths = map(Path, self.cursor.files)
        return time.time() - await disk(lambda: max(map(modified_at, paths), default=0))

    async def _is_abandoned(self, disk: Disk) -> bool:
        writers = list(filter(self.is_foreign, await self.writers(disk)))
        return not writers or (all(one.idle for one in writers) and await self._silence(disk) > IDLE_SECONDS)

    def report(self, code: str, text: str) -> None:
        """Say that following has stopped, unless the thread says so already."""
        with self.editing() as cursor:
            if cursor.trouble not in (code, LOST):
                cursor.trouble = code
                self._notice(code, text)

    def _notice(self, code: str, text: str) -> None:
        if newest := next(self._store.history(self.thread.id, newest_first=True), None):
            self.thread.state.notice(newest[0].id, code, text)
        else:
            self.thread.context.warn(text)

    async def _read_moving_session(self, disk: Disk, on_progress: OnProgress) -> bool:
        for _ in range(0 if self.cursor.trouble == LOST else SCANS_BEFORE_LOST - 1):
            with contextlib.suppress(FileNotFoundError):
                return await self._read_session(disk, on_progress)
        return await self._read_session(disk, on_progress)

    async def _read_session(self, disk: Disk, on_progress: OnProgress) -> bool:
        """True if there is more to read: the session went on under another id."""
        session_id = self.thread.session_record.id
        with self.editing() as cursor:
            if cursor.session_id != session_id:
                cursor.session_id, cursor.files, cursor.surveyed_at, cursor.trouble = session_id, {}, None, None
        began = time.time()
        found = await find_session_files(self.directory, cursor, self.thread.state.thread.cwd, disk)
        if found.lost:
            with self.editing() as cursor:
                cursor.files = found.positions(cursor.files)
        sources = [Source(file) for file in found.own]
        if found.own and cursor.imported and not cursor.files:
            sources[:0] = await disk(partial(inherited, self.directory, found.own[0]))
        await self._read_sources(disk, sources, on_progress)

        if self.outside_turn_runs and await self._is_abandoned(disk):
            # The writer may have added its last words since they were looked for.
            await self._read_sources(disk, sources[-1:], lambda _: None)
            with self.editing() as cursor:
                Recorder(self.thread.state, self._store, cursor, self._is_ours).close()
        relatives = await self._relatives.among(found.others, self.cursor, disk)
        if relatives and self._follow_successor(relatives):
            return True
        with self.editing() as cursor:
            if cursor.session_id != session_id:
                return True
            if found.own:
                cursor.files = {path: at for path, at in cursor.files.items() if path not in found.lost}
            if began - (cursor.surveyed_at or 0) > SURVEY_SECONDS:
                cursor.surveyed_at = began
        if found.lost and not found.own:
            raise FileGone(
                f"The agent's transcript {max(found.lost)} is gone, unreadable, or holds another session. "
                "Turns that are added elsewhere will not appear here."
            )
        return False

    def _is_ours(self, item: Item) -> bool:
        """Whether the thread's own agent wrote it: through an adapter, or in a turn that it began or was steered in."""
        thread = self.thread
        if item.at is None or not thread.session_record.had_process_at(item.at):
            return False
        if item.via_adapter or (isinstance(item, Output) and self._was_sole_writer_at(item.at)):
            return True
        return any(turn.origin == "agent" or self._was_steered(turn) for turn in self._turns_at(item.at))

    def _was_sole_writer_at(self, moment: float) -> bool:
        """Work that the agent begins by itself can reach the file before ACP reports it and it gets a turn."""
        thread = self.thread
        if not (self.directory.has_one_writer and thread.session_record.has_run_since(moment)):
            return False
        newest = thread.newest_stored_turn()
        return bool(newest and newest.origin != "transcript" and not self.outside_turn_runs)

    def _turns_at(self, moment: float) -> Iterator[Turn]:
        """The host's turn that was running at that time, and any that the agent had just begun."""
        for index in reversed(range(self._store.turn_count(self.thread.id))):
            turn = self._store.turn_at(self.thread.id, index)
            if not turn or not turn.started_at or turn.origin == "transcript":
                continue
            if turn.ended_at and turn.ended_at < moment:
                return
            if turn.started_at - (WAKE_SLACK if turn.origin == "agent" else 0) <= moment:
                yield turn

    def _was_steered(self, turn: Turn) -> bool:
        entries = self._store.entries(self.thread.id, turn.id)
        return any(isinstance(entry, Steer) or (isinstance(entry, Permission) and entry.reason) for entry in entries)

    def is_foreign(self, writer: Writer) -> bool:
        """An agent that does not name the process lets only one have the session, so it is ours if ours runs."""
        return not writer.is_ours if writer.pid else not self.thread.agent.session

    async def _read_sources(self, disk: Disk, sources: list[Source], on_progress: OnProgress) -> None:
        sizes = await disk(lambda: [source.limit or source.file.path.stat().st_size for source in sources])
        for number, source in enumerate(sources):
            path, is_own = source.file.path, source.limit is None
            position, last = Position(), False
            while not last:
                start = self.cursor.files.get(str(path), position)
                if (piece := await disk(partial(source.read, self.directory, start))) is None:
                    break  # the next scan will report it
                with self.editing() as cursor:
                    position, last = piece.position, piece.last
                    if is_own:
                        cursor.files[str(path)] = position
                    if cursor.trouble == LOST:
                        cursor.trouble = None
                    recorder = Recorder(self.thread.state, self._store, cursor, self._is_ours)
                    recorder.record(piece.items)
                if recorder.found_outside_work:
                    self.thread.mark_agent_outdated(
                        "its session went on in another program"
                    )  # what it holds in memory is out of date
                on_progress(min(100, 100 * (sum(sizes[:number]) + position.offset) // max(1, sum(sizes))))

    def _follow_successor(self, relatives: dict[str, SessionRelation]) -> bool:
        state = self.thread.state
        session_id, taken = self.thread.session_record.id, set(self._store.private_by_thread(SESSION_ID).values())
        free = {session: relation for session, relation in relatives.items() if session not in taken}
        if list(free.values()) == [SessionRelation.SUCCESSOR]:
            (successor,) = free
            self._notice("sessionContinued", f"Session {session_id} went on as {successor}, which this thread follows.")
            self.thread.session_record.adopt(successor)
            return True
        state.mark([branch_mark(session) for session in relatives if session != session_id])
        if free:
            self._notice(
                "sessionBranched",
                f"This conversation also goes on in {' and '.join(free)}. The thread stays with session {session_id}; "
                "`threadhost import` makes a thread of another.",
            )
        return False
