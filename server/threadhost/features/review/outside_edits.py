"""Edits to a work tree that are known not to be an agent's: what the user saved, and what a revert wrote."""

import stat

from attrs import define, field

from threadhost.features.review.shadow_repository import blob_id
from threadhost.features.review.versions import Change, Version


@define
class OutsideEdits:
    """Each file's edits, oldest first, and the contents that the shadow repository does not have yet."""

    by_path: dict[str, list[Change]] = field(factory=dict)
    contents: dict[str, bytes] = field(factory=dict)

    def add(self, change: Change) -> None:
        own = self.by_path.setdefault(change.path, [])
        # Saves that follow on from each other become one, so that autosave takes no more memory as it goes on.
        if own and own[-1].after == change.before:
            change = Change(change.path, own.pop().before, change.after)
        own.append(change)
        sides = {side.id for edits in self.by_path.values() for e in edits for side in (e.before, e.after) if side}
        self.contents = {id: content for id, content in self.contents.items() if id in sides}

    def add_save(self, path: str, permissions: int, before: bytes | None, after: bytes) -> None:
        def version(content: bytes) -> Version:
            self.contents[id := blob_id(content)] = content
            return Version(stat.S_IFREG | permissions, id)

        self.add(Change(path, None if before is None else version(before), version(after)))

    def add_revert(self, steps: list[Change]) -> None:
        for step in steps:
            self.by_path.setdefault(step.path, []).append(step)

    def forget(self, changes: list[Change]) -> None:
        for change in changes:
            if own := [other for other in self.by_path.pop(change.path, []) if other != change]:
                self.by_path[change.path] = own

    def copy(self) -> "OutsideEdits":
        """For a worker to read, while more are added."""
        return OutsideEdits({path: list(own) for path, own in self.by_path.items()}, dict(self.contents))
