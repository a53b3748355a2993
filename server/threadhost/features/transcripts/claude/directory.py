"""Claude keeps `projects/FOLDER/SESSION.jsonl`, and `sessions/PID.json` for each running process."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import psutil

from threadhost.features.transcripts.claude.records import parse
from threadhost.features.transcripts.directory import SessionFile, Writer
from threadhost.features.transcripts.lines import first_records, last_records
from threadhost.features.transcripts.values import moment, parsed, string
from threadhost.jsonvalues import Json, an_object

# Claude cuts a longer folder name to this length, and adds a hash.
_NAME_LENGTH = 200
_START_SLACK = 2.0


class ClaudeDirectory:
    program = "claude"
    has_one_writer = False

    def __init__(self, root: Path) -> None:
        self.root = root

    @staticmethod
    def root_in(env: Mapping[str, str], home: Path) -> Path:
        return Path(env.get("CLAUDE_CONFIG_DIR") or home / ".claude")

    def watched_folder(self, path: Path) -> Path:
        return path.parent

    def paths(self, cwd: str, since: float = 0) -> Iterable[Path]:
        for name in {_folder_name(cwd), _folder_name(os.path.realpath(cwd))}:
            pattern = name if len(name) <= _NAME_LENGTH else f"{name[:_NAME_LENGTH]}-*"
            yield from self.root.glob(f"projects/{pattern}/*.jsonl")

    def named(self, session_id: str) -> Iterable[Path]:
        return self.root.glob(f"projects/*/{session_id}.jsonl")

    def identify(self, path: Path) -> SessionFile | None:
        first = next((record for record in first_records(path) if string(record.get("cwd"))), None)
        if first is None:
            return None
        # History that was copied from an earlier session can keep that session's id, so the last id counts.
        last = next((record for record in last_records(path) if string(record.get("sessionId"))), first)
        if not (session_id := string(last.get("sessionId"))):
            return None
        return SessionFile(
            path=path,
            session_id=session_id,
            cwd=first["cwd"],
            parse=parse,
            created_at=moment(first.get("timestamp")) or 0,
            is_fork="forkedFrom" in first,
            is_subagent=bool(first.get("isSidechain")),
        )

    def title(self, file: SessionFile) -> str:
        records = list(last_records(file.path, holding=b'Title"'))
        titles = (string(record.get(key)) for key in ("customTitle", "aiTitle") for record in records)
        return next(filter(None, titles), "")

    def writers(self, session_id: str) -> list[Writer] | None:
        if not (self.root / "sessions").is_dir():
            return None
        records = map(_process_record, self.root.glob("sessions/*.json"))
        return [writer for record in records if record.get("sessionId") == session_id and (writer := _writer(record))]


def _folder_name(cwd: str) -> str:
    # The replacement is made by JavaScript, to which a character beyond the basic plane is two.
    return re.sub(
        r"[^a-zA-Z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", unicodedata.normalize("NFC", cwd)
    )


def _process_record(path: Path) -> Json:
    try:
        return an_object(parsed(path.read_text(encoding="utf-8", errors="replace")))
    except OSError:
        return {}


def _writer(record: Json) -> Writer | None:
    """A process that was killed leaves its record behind, and a later one may have its pid."""
    try:
        process = psutil.Process(record["pid"])
        is_later = process.create_time() > record["startedAt"] / 1000 + _START_SLACK
        if is_later or process.status() == psutil.STATUS_ZOMBIE:
            return None
        is_ours = any(parent.pid == os.getpid() for parent in process.parents())
    except (psutil.Error, KeyError, TypeError, ValueError, OverflowError):
        return None
    return Writer(process.pid, idle=record.get("status") == "idle", is_ours=is_ours)
