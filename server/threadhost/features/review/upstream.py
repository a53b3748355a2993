"""The changes to files that merely came with a move of HEAD, as in a pull, a switch or a rebase."""

import os
import stat
from collections.abc import Mapping

from threadhost.features.review.checkpoints import Checkpoint
from threadhost.features.review.git import Git, joined, split
from threadhost.features.review.heads import HeadMove
from threadhost.features.review.shadow_repository import ShadowRepository, blob_id, read_objects
from threadhost.features.review.versions import LINK, Change, Version, is_binary

_CONVERTING_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")


class CommittedFiles:
    """Reads versions from one of the user's repositories into the shadow repository, as they would be on the disk.

    `changed` is what differs on the disk between two checkpoints, by path. No other file is read.
    """

    def __init__(
        self, shadow: ShadowRepository, repository: str, checkpoint: Checkpoint, changed: Mapping[str, Change]
    ) -> None:
        self.git = Git.of_user(os.path.join(shadow.root, repository))
        self._shadow = shadow
        self._repository = repository
        self._checkpoint = checkpoint
        self._changed = changed

    def changes(self, move: HeadMove) -> list[Change]:
        old = move.old or self.git.line("hash-object", "-t", "tree", os.devnull)
        fields = split(self.git("diff-tree", "-r", "-z", "--no-renames", old, move.new))
        rows = {self._repository + path: row[1:].split() for row, path in zip(fields[::2], fields[1::2], strict=True)}
        rows = {path: row for path, row in rows.items() if path in self._changed}
        # Only a program of the user's could turn such a blob into the file, so the whole change goes with the move.
        converted = self._converted(list(rows))
        plain = {path: row for path, row in rows.items() if path not in converted}
        olds = self._versions({path: (row[0], row[2]) for path, row in plain.items()})
        news = self._versions({path: (row[1], row[3]) for path, row in plain.items()})
        return [*(self._changed[path] for path in converted), *(Change(path, olds[path], news[path]) for path in plain)]

    def version_in(self, commit: str, path: str) -> Version | None:
        own = path.removeprefix(self._repository)
        rows = split(self.git("--literal-pathspecs", "ls-tree", "-z", commit, "--", own)) if commit else []
        return next((self._versions({path: (row.split()[0], row.split()[2])})[path] for row in rows), None)

    def _converted(self, paths: list[str]) -> set[str]:
        own = (path.removeprefix(self._repository) for path in paths)
        fields = split(self.git("check-attr", "-z", "--stdin", *_CONVERTING_ATTRIBUTES, feed=joined(own)))
        values = zip(fields[::3], fields[2::3], strict=True)
        return {self._repository + path for path, value in values if value not in ("unspecified", "unset")}

    def _versions(self, entries: Mapping[str, tuple[str, str]]) -> dict[str, Version | None]:
        """Takes git's mode and id for each path. A submodule or a folder counts as no file."""
        found: dict[str, Version | None] = {}
        to_copy: dict[str, tuple[int, str, str]] = {}
        for path, (git_mode, id) in entries.items():
            mode, on_disk = int(git_mode, 8), _sides(self._changed[path])
            if not stat.S_ISREG(mode) and mode != LINK:
                found[path] = None
            elif any(side.id == id for side in on_disk):
                found[path] = self._checkpoint.version(path, mode, id)
            else:
                to_copy[path] = mode, id, on_disk[0].id
        if to_copy:
            blobs = read_objects(self.git, (id for _, id, _ in to_copy.values()))
            samples = self._shadow.read(sample for _, _, sample in to_copy.values())
            contents = [_with_line_ends_of(sample, blob) for blob, sample in zip(blobs, samples, strict=True)]
            self._shadow.write(contents)
            for (path, (mode, _, _)), content in zip(to_copy.items(), contents, strict=True):
                found[path] = self._checkpoint.version(path, mode, blob_id(content))
        return found


def _sides(change: Change) -> list[Version]:
    return [side for side in (change.after, change.before) if side]


def _with_line_ends_of(sample: bytes, blob: bytes) -> bytes:
    """Git stores LF where it checks out CRLF."""
    is_crlf = 0 < sample.count(b"\r\n") == sample.count(b"\n")
    return blob.replace(b"\n", b"\r\n") if is_crlf and b"\r" not in blob and not is_binary(blob) else blob
