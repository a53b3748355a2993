"""How far a thread has read its session's files. It is stored in the same commit as what was read."""

from attrs import define, field

from threadhost.features.transcripts.lines import Position
from threadhost.features.transcripts.prompt_queue import PromptQueue
from threadhost.model.private import PrivateKey


@define(kw_only=True)
class TranscriptCursor:
    program: str
    root: str
    since: float
    """When the thread first had this session. Branches made before then are none of its business."""
    session_id: str | None = None
    imported: bool = False
    files: dict[str, Position] = field(factory=dict)
    surveyed_at: float | None = None
    """Files that have not changed since then have been looked at."""
    last_item: str | None = None
    turn_id: str | None = None
    """The turn that the next output belongs to."""
    answered: bool = False
    after_answer: str = ""
    """The place after the last answer. The next prompt can name a later record, which stands for the same place."""
    last_output_at: float | None = None
    calls: dict[str, str] = field(factory=dict)
    """The entries of calls that await their result, by call id."""
    queue: PromptQueue = field(factory=PromptQueue)
    woken: str | None = None
    """Why the agent's next output, if any comes, begins a turn with no prompt."""
    rereading: bool = False
    """Whether the thread had the last item already."""
    sent: list[str] = field(factory=list)
    """The host's own turns, whose prompts have yet to be met in the file."""
    trouble: str | None = None
    """Why following has stopped, once the thread has said so."""


CURSOR = PrivateKey("transcript", TranscriptCursor)
