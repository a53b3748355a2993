"""What a revert or an undo did, or would do, as clients and the agent are told."""

import json
from collections.abc import Sequence
from typing import Literal

from attrs import field, frozen

from threadhost.features.review.records import Revert
from threadhost.features.review.revert import RevertPlan
from threadhost.features.review.sentences import listed
from threadhost.features.review.versions import Change, shown
from threadhost.runtime.actor import ThreadActor

Action = Literal["restored", "removed", "changed"]
_ACTIONS: dict[str, Action] = {"added": "restored", "deleted": "removed", "modified": "changed"}
_NAMED = 30


@frozen(kw_only=True)
class RevertedFile:
    path: str
    action: Action


@frozen(kw_only=True)
class Reverted:
    """`kept` is those of the `conflicts` that may be the only copy of something, and that `force` would revert."""

    thread_id: str
    reverted: list[str]
    conflicts: list[str]
    reasons: dict[str, str]
    files: list[RevertedFile]
    kept: list[str]
    summary: str
    unrestorable: dict[str, str] = field(factory=dict)
    warnings: list[str] = field(factory=list)
    revert_id: str | None = None
    turn_id: str | None = None
    turn_index: int | None = None


def outcome_of(thread_id: str, plan: RevertPlan) -> Reverted:
    steps = plan.pending()
    reasons = {shown(path): reason for path, reason in sorted(plan.conflicts.items())}
    return Reverted(
        thread_id=thread_id,
        reverted=[step.name for step in steps],
        conflicts=list(reasons),
        reasons=reasons,
        files=[RevertedFile(path=step.name, action=_ACTIONS[step.status]) for step in steps],
        kept=sorted(map(shown, plan.kept)),
        summary=_summary(steps) or ("No file was changed." if reasons else "There was nothing to take back."),
    )


def _summary(steps: Sequence[Change]) -> str:
    groups = {_ACTIONS[status]: [s.path for s in steps if s.status == status] for status in sorted(_ACTIONS)[::-1]}
    *first, last = [f"{action} {listed(paths)}" for action, paths in groups.items() if paths] or [""]
    text = f"{'; '.join(first)}{'; and' if first[1:] else ' and'} {last}" if first else last
    return text and f"{text[0].upper()}{text[1:]}."


def announce(thread: ThreadActor, revert: Revert, done: Sequence[Change]) -> None:
    """Add a notice to the thread, and a note to the agent's next prompt."""
    verb = "Undid the revert of" if revert.is_undo else "Reverted changes to"
    text = f"{verb} {listed([step.path for step in done], _NAMED)}."
    thread.state.notice(revert.turn_id, "revertUndone" if revert.is_undo else "reverted", text)
    fates = {"added": "restored", "deleted": "removed", "modified": "changed back"}
    files = ", ".join(f"{json.dumps(step.name, ensure_ascii=False)} ({fates[step.status]})" for step in done[:_NAMED])
    more = f" and {len(done) - _NAMED} more" if done[_NAMED:] else ""
    what = "undid their revert of your changes" if revert.is_undo else "reverted changes that you made earlier"
    thread.prompts.add_note(
        f"(The user {what}. In {revert.root}: {files}{more}. Read these files again before you edit them.)"
    )
