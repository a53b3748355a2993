"""A comment as it is stored and as clients see it, and the prompt that comments make. No I/O."""

from collections.abc import Sequence
from typing import Literal

from attrs import frozen

from threadhost.features.comments.anchors import Anchor
from threadhost.features.review.selection import Side
from threadhost.model.export import fenced


@frozen(kw_only=True)
class _Written:
    """Where a comment was written, and what it says."""

    id: str
    turn_id: str | None = None
    path: str
    file: str
    side: Side
    line: int
    end_line: int
    text: str
    created_at: float
    sent_turn_id: str | None = None


@frozen(kw_only=True)
class StoredComment(_Written):
    """It counts as sent only once the turn `sent_turn_id` exists, and unless that was withdrawn from the queue."""

    anchor: Anchor


@frozen(kw_only=True)
class CurrentLines:
    line: int
    end_line: int


@frozen(kw_only=True)
class Comment(_Written):
    """`current` is where its lines are in `file` now. It is `outdated` if they are gone."""

    thread_id: str
    quote: str
    status: Literal["draft", "sent"]
    current: CurrentLines | None = None
    outdated: bool = False


def prompt_for(comments: Sequence[Comment], cwd: str) -> str:
    """Each comment with its place and its lines. Paths are relative to the agent's folder where they lie in it."""
    parts = ["Please address these review comments on your changes."]
    ordered = sorted(comments, key=lambda comment: (comment.file, (comment.current or comment).line))
    for number, comment in enumerate(ordered, 1):
        place = comment.current or comment
        lines = f"{place.line}" if place.line == place.end_line else f"{place.line}-{place.end_line}"
        remark = " (as it was before your change)" if comment.side == "before" else ""
        remark = " (these lines have changed since)" if comment.outdated else remark
        path = comment.file.removeprefix(f"{cwd}/")
        parts.append(f"## {number}. {path}:{lines}{remark}\n\n{fenced(comment.quote)}\n\n{comment.text}")
    return "\n\n".join(parts)
