"""A folder's sessions, from the agent's files. Only the two ends of each file are read."""

from attrs import frozen

from threadhost.features.transcripts.directory import SessionDirectory, SessionFile, modified_at
from threadhost.features.transcripts.items import Prompt
from threadhost.features.transcripts.lines import first_records
from threadhost.features.transcripts.session_files import in_folder
from threadhost.model.content import text_block
from threadhost.model.prompts import title_from


@frozen(kw_only=True)
class OutsideSession:
    agent: str
    session_id: str
    cwd: str
    title: str
    updated_at: float | None = None
    thread_id: str | None = None


def list_files(directory: SessionDirectory, agent: str, cwd: str) -> list[OutsideSession]:
    """Blocks on the disk. Leaves out sessions that were never given a prompt."""
    by_session: dict[str, list[SessionFile]] = {}
    for file in sorted(in_folder(directory, cwd), key=lambda file: file.created_at):
        by_session.setdefault(file.session_id, []).append(file)
    return [
        OutsideSession(
            agent=agent,
            session_id=session_id,
            cwd=files[0].cwd,
            title=title,
            updated_at=round(max(modified_at(file.path) for file in files), 3),
        )
        for session_id, files in by_session.items()
        if (title := title_of(directory, files[0]))
    ]


def title_of(directory: SessionDirectory, file: SessionFile) -> str:
    """Its name, or else its first prompt, passing over commands such as /clear if there is another."""
    command = ""
    try:
        if name := directory.title(file).strip():
            return title_from([text_block(name)])
        for record in first_records(file.path):
            for prompt in (item for item in file.parse(record) if isinstance(item, Prompt)):
                title = title_from([text_block(prompt.title)] if prompt.title else prompt.blocks)
                if not title.startswith(("/", "!")):
                    return title
                command = command or title
    except OSError:
        pass  # It was there a moment ago; a session that is gone is not listed.
    return command
