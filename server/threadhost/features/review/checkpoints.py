"""Checkpoints of a work tree. Each is a commit in the shadow repository, whose message holds what a git tree cannot."""

import contextlib
import functools
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from attrs import asdict, define, evolve, field, frozen

from threadhost.features.review.git import GitFailed, is_work_tree, joined, split
from threadhost.features.review.heads import HeadReader
from threadhost.features.review.ignores import Ignores, folders_above
from threadhost.features.review.scan import MAX_FILE_BYTES, Scan
from threadhost.features.review.seeding import seed
from threadhost.features.review.shadow_repository import LATEST, ShadowRepository
from threadhost.features.review.stamps import Stamper
from threadhost.features.review.uncovered import Unrestorable, unrestorable
from threadhost.features.review.versions import LINK, Change, Version

_PACK_FROM = 300
_KEPT_LOADED = 4


@define(slots=False)
class Checkpoint:
    """The files of a work tree at one moment. `heads` has each repository's position, by its folder."""

    tree: str = ""
    usual: int = 0o644
    permissions: dict[str, int] = field(factory=dict)  # of the files that do not have the usual ones
    ignored: list[str] = field(factory=list)
    skipped: dict[str, str] = field(factory=dict)
    empty: list[str] = field(factory=list)
    stamps: dict[str, str] = field(factory=dict)  # of what is ignored
    heads: dict[str, str] = field(factory=dict)

    @functools.cached_property
    def _passed_over(self) -> set[str]:
        return {*self.ignored, *self.skipped}

    def covers(self, path: str) -> bool:
        """False for a file that may have been there, and that was not recorded."""
        return self._passed_over.isdisjoint([path, *folders_above(path)])

    def usual_for(self, mode: int) -> int:
        return self.usual | (self.usual & 0o444) >> 2 if mode & stat.S_IXUSR else self.usual

    def version(self, path: str, git_mode: int, id: str) -> Version | None:
        if stat.S_ISREG(git_mode):
            return Version(stat.S_IFREG | self.permissions.get(path, self.usual_for(git_mode)), id)
        return Version(LINK, id) if git_mode else None


@frozen
class Difference:
    """What differs between two checkpoints."""

    changes: list[Change]
    skipped: list[str]
    folders: list[str]  # were there beforehand, and so stay when a revert empties them
    unrestorable: list[Unrestorable] = field(factory=list)


class Checkpoints:
    """The checkpoints of one work tree. Every method blocks, and only one may run at a time."""

    def __init__(self, home: Path, root: str) -> None:
        self.shadow = ShadowRepository(home, root)
        self.has_grown = False  # since the caller last reset this
        self._private = os.path.realpath(home)
        self._ignores = Ignores(root)
        self._stamper = Stamper()
        self._heads = HeadReader(root)
        self._holders: set[str] = set()  # the threads known to hold the latest
        self._loaded: dict[str, Checkpoint] = {}
        self._latest: tuple[str, Checkpoint] | None = None
        self._recent: list[str] = []
        self._trusted = False

    def take(self, thread_id: str) -> str:
        """Record the disk as it is, for as long as the thread lives."""
        # First suppose that a file changed while git read it, and then that the index is damaged.
        for _ in range(2):
            with contextlib.suppress(GitFailed):
                return self._take(thread_id, afresh=False)
        return self._take(thread_id, afresh=True)

    def release(self, *thread_ids: str) -> None:
        self.shadow.release(*thread_ids)
        self._holders, self._loaded = set(), {}
        if not self.shadow.exists():
            self._latest, self._recent, self._ignores = None, [], Ignores(self.shadow.root)

    def leaves_out(self, folder: str) -> bool:
        """Whether the newest checkpoint ignores all of this folder."""
        inside = os.path.relpath(os.path.realpath(folder), self.shadow.root) + "/."
        return self._latest is not None and not set(folders_above(inside)).isdisjoint(self._latest[1].ignored)

    def load(self, *ids: str) -> list[Checkpoint]:
        unread = [id for id in ids if id not in self._loaded]
        found = self._loaded | {id: Checkpoint(**it) for id, it in zip(unread, self.shadow.notes(unread), strict=True)}
        for id in ids:
            self._remember(id, found[id])
        return [found[id] for id in ids]

    def _remember(self, id: str, checkpoint: Checkpoint) -> None:
        self._loaded.pop(id, None)
        self._loaded = dict([*self._loaded.items(), (id, checkpoint)][-_KEPT_LOADED:])

    def amend(self, thread_id: str, id: str, versions: Mapping[str, Version | None]) -> str:
        """A copy of a checkpoint in which these files are as given."""
        (old,) = self.load(id)
        files = {path: (_git_mode(it.mode), it.id) if it else None for path, it in versions.items()}
        permissions = {path: bits for path, bits in old.permissions.items() if path not in versions}
        for path, version in versions.items():
            if version and version.mode != LINK and stat.S_IMODE(version.mode) != old.usual_for(version.mode):
                permissions[path] = stat.S_IMODE(version.mode)
        new = evolve(
            old,
            tree=self.shadow.edited_tree(thread_id, old.tree, files),
            permissions=permissions,
            ignored=[path for path in old.ignored if path not in versions],
            stamps={path: stamp for path, stamp in old.stamps.items() if path not in versions},
        )
        self.shadow.hold(thread_id, [id := self.shadow.commit(new.tree, asdict(new, recurse=False))])
        return id

    def versions(self, checkpoint: Checkpoint, paths: set[str]) -> dict[str, Version | None]:
        """Those of these files that the checkpoint has."""
        found = self._unchanged(checkpoint, paths) if paths else {}
        return {path: checkpoint.version(path, int(mode, 8), id) for path, (mode, _, id, _) in found.items()}

    def between(self, before_id: str, after_id: str) -> Difference:
        if before_id == after_id:
            return Difference([], [], [])
        before, after = self.load(before_id, after_id)
        fields = []
        if before.tree != after.tree:
            fields = split(self.shadow.git("diff-tree", "-r", "-z", before.tree, after.tree))
        sides = {path: row[1:].split()[:4] for row, path in zip(fields[::2], fields[1::2], strict=True)}
        if chmodded := {path for path, _ in before.permissions.items() ^ after.permissions.items()} - sides.keys():
            sides |= self._unchanged(after, chmodded)
        changes = []
        for path, (old_mode, new_mode, old_id, new_id) in sorted(sides.items()):
            old, new = before.version(path, int(old_mode, 8), old_id), after.version(path, int(new_mode, 8), new_id)
            # A file that a checkpoint passed over may well have been there: it was neither added nor deleted.
            if old != new and (old or before.covers(path)) and (new or after.covers(path)):
                changes.append(Change(path, old, new))
        skipped = {path for path, _ in before.skipped.items() ^ after.skipped.items()}
        added = [path for path, (old_mode, *_) in sides.items() if not int(old_mode, 8)]
        return Difference(changes, sorted(skipped), before.empty, unrestorable(before, after, added))

    def _unchanged(self, checkpoint: Checkpoint, paths: set[str]) -> dict[str, list[str]]:
        rows = (row.partition("\t") for row in split(self.shadow.git("ls-tree", "-r", "-z", checkpoint.tree)))
        found = {path: about.split() for about, _, path in rows if path in paths}
        return {path: [mode, mode, id, id] for path, (mode, _, id) in found.items()}

    def _take(self, thread_id: str, afresh: bool) -> str:
        if afresh or not self._trusted or not self.shadow.exists():
            self._open(afresh)
        self._trusted = False
        seeded = {} if self._latest or afresh else seed(self.shadow)
        scan = Scan(self.shadow.root, self._ignores, self._private)
        scan.run(self.shadow.work_git, self._recent)
        scan.note_emptied_folders()
        id, last = self._latest or ("", None)
        checkpoint = _described(scan, last or _seeded(seeded, scan))
        checkpoint.stamps = self._stamper.stamps(self.shadow.root, scan.ignored)
        checkpoint.heads = self._heads.positions(self._repositories(last))
        if not last or scan.changed or scan.missing or scan.displaced:
            checkpoint.tree = self._record(scan)
            self.has_grown |= last is not None
        if checkpoint != last:
            id = self.shadow.commit(checkpoint.tree, asdict(checkpoint, recurse=False))
            self._holders = set()
        if thread_id not in self._holders:
            self.shadow.hold(thread_id, [id], latest=id)
            self._holders.add(thread_id)
        self._remember(id, checkpoint)
        self._latest, self._recent, self._trusted = (id, checkpoint), scan.recent, True
        return id

    def _repositories(self, last: Checkpoint | None) -> list[str]:
        root, known = self.shadow.root, {"", *self._ignores.repositories, *(last.heads if last else ())}
        if last and not last.heads:  # it is from a version that recorded none
            known |= {f"{path}/" for path in split(self.shadow.git("ls-tree", "-rdz", "--name-only", last.tree))}
        return [folder for folder in known if is_work_tree(os.path.join(root, folder))]

    def _open(self, afresh: bool) -> None:
        """Go on from the newest checkpoint only if the index is known to equal it."""
        self._latest, self._recent, self._holders = None, [], set()
        self.shadow.create()
        self.shadow.clear_locks()
        if not afresh and (id := self.shadow.git.line("rev-parse", "--quiet", "--verify", LATEST, allow=[1])):
            (latest,) = self.load(id)
            if latest.tree == self.shadow.git.line("write-tree"):
                self._latest = id, latest
                return
        (self.shadow.folder / "index").unlink(missing_ok=True)

    def _record(self, scan: Scan) -> str:
        git = self.shadow.work_git
        if scan.displaced:
            git("update-index", "--force-remove", "-z", "--stdin", feed=joined(scan.displaced))
        paths = sorted([*scan.missing, *scan.changed])
        if len(fresh := sorted(scan.changed.keys() - set(self._recent))) >= _PACK_FROM:
            self.shadow.write(self._contents(path for path in fresh if stat.S_ISREG(scan.changed[path])))
        # A newer index also spares git from reading again the files that are as new as the old one.
        git(
            "update-index", "--add", "--remove", "--replace", "--force-write-index", "-z", "--stdin", feed=joined(paths)
        )
        return git.line("write-tree")

    def _contents(self, paths: Iterable[str]) -> Iterator[bytes]:
        root = self.shadow.root
        for path in paths:
            with contextlib.suppress(FileNotFoundError), open(os.path.join(root, path), "rb") as file:
                yield file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES))


def _seeded(modes: Mapping[str, int], scan: Scan) -> Checkpoint:
    """What stands in for the last checkpoint at the first."""
    counts = Counter(mode & 0o666 for mode in (*modes.values(), *scan.changed.values()) if stat.S_ISREG(mode))
    start = Checkpoint(usual=max(counts, key=counts.__getitem__, default=0o644))
    unusual = {mode for mode in set(modes.values()) if stat.S_IMODE(mode) != start.usual_for(mode)}
    return evolve(start, permissions={path: stat.S_IMODE(mode) for path, mode in modes.items() if mode in unusual})


def _described(scan: Scan, last: Checkpoint) -> Checkpoint:
    permissions = {
        path: bits
        for path, bits in last.permissions.items()
        if path not in scan.changed and path not in scan.missing and path not in scan.displaced
    }
    for path, mode in scan.changed.items():
        if stat.S_ISREG(mode) and stat.S_IMODE(mode) != last.usual_for(mode):
            permissions[path] = stat.S_IMODE(mode)
    return Checkpoint(last.tree, last.usual, permissions, sorted(scan.ignored), scan.skipped, sorted(scan.empty))


def _git_mode(mode: int) -> int:
    return LINK if mode == LINK else stat.S_IFREG | (0o755 if mode & stat.S_IXUSR else 0o644)
