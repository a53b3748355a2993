"""Codex keeps `sessions/YEAR/MONTH/DAY/rollout-TIME-SESSION.jsonl`, and locks a file for each open session.

It moves an archived session's files to `archived_sessions`, and compresses old files in either place.
"""

import fcntl
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from threadhost.features.transcripts.codex import legacy, records
from threadhost.features.transcripts.codex.prompts import is_injected
from threadhost.features.transcripts.compressed import SUFFIX, is_compressed
from threadhost.features.transcripts.directory import Base, SessionFile, Writer, is_plain
from threadhost.features.transcripts.lines import first_records, last_records
from threadhost.features.transcripts.values import moment, string
from threadhost.jsonvalues import an_object

# Folders are named by the writer's local date, which is never further than this from ours.
_ZONE_SLACK = 2 * 24 * 3600


class CodexDirectory:
    program = "codex"
    has_one_writer = True

    def __init__(self, root: Path) -> None:
        self.root = root

    @staticmethod
    def root_in(env: Mapping[str, str], home: Path) -> Path:
        return Path(env.get("CODEX_HOME") or home / ".codex")

    def watched_folder(self, path: Path) -> Path:
        return sessions if (sessions := self.root / "sessions").is_dir() else path.parent

    def paths(self, cwd: str, since: float = 0) -> Iterable[Path]:
        first_day = time.strftime("%Y/%m/%d", time.gmtime(max(0, since - _ZONE_SLACK)))
        for day in self.root.glob("sessions/*/*/*"):
            if "/".join(day.parts[-3:]) >= first_day:
                yield from _rollouts(day, "*")
        if not since:  # an archived session does not go on
            yield from _rollouts(self.root, "archived_sessions/**/*")

    def named(self, session_id: str) -> Iterable[Path]:
        for folder in ("sessions/*/*/*", "archived_sessions/**"):
            yield from _rollouts(self.root, f"{folder}/*{session_id}*")

    def identify(self, path: Path) -> SessionFile | None:
        first = next(first_records(path), {})
        meta = an_object(first.get("payload"))
        if first.get("type") != "session_meta" or not string(meta.get("id")):
            return None
        base = an_object(meta.get("history_base"))
        name, length = string(base.get("thread_id")), base.get("end_byte_offset")
        return SessionFile(
            path=path,
            session_id=meta["id"],
            cwd=string(meta.get("cwd")),
            parse=records.parse if meta.get("history_mode") == "paginated" else legacy.parse,
            created_at=moment(first.get("timestamp")) or 0,
            base=Base(name, length) if is_plain(name) and isinstance(length, int) else None,
            is_fork=bool(meta.get("forked_from_id")),
            is_subagent="subagent" in an_object(meta.get("source")),
        )

    def title(self, file: SessionFile) -> str:
        index = self.root / "session_index.jsonl"
        names = last_records(index, holding=file.session_id.encode()) if index.is_file() else iter(())
        title = next((string(name.get("thread_name")) for name in names if name.get("id") == file.session_id), "")
        return "" if is_injected(title) else title

    def writers(self, session_id: str) -> list[Writer] | None:
        locks = self.root / "thread-writer-locks"
        if not locks.is_dir():
            return None
        try:
            with (locks / f"{session_id}.lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return [Writer()]
        except OSError:
            pass  # Most often there is no such lock. Codex refuses a second writer in any case.
        return []


def _rollouts(folder: Path, pattern: str) -> list[Path]:
    """While a file is there in both forms, Codex uses the plain one."""
    paths = {path for path in folder.glob(f"{pattern}.jsonl*") if path.name.endswith((".jsonl", f".jsonl{SUFFIX}"))}
    return [path for path in paths if not (is_compressed(path) and path.with_suffix("") in paths)]
