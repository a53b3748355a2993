"""A git repository of the host's own, which holds the checkpoints of one work tree.

It shares nothing with the user's: no objects that their `git gc` could take away, no configuration, and no
attributes, so the bytes stored are the bytes on the disk.
"""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any

from threadhost.errors import HostError
from threadhost.features.review.git import Git

_ATTRIBUTES = "* -text -crlf -filter -ident !eol !working-tree-encoding !diff !merge\n"
_CONFIG = """\
[core]
    repositoryFormatVersion = 0
    fileMode = true
    ignoreCase = {ignore_case}
    protectNTFS = false
    logAllRefUpdates = false
    compression = 1
    splitIndex = true
[splitIndex]
    sharedIndexExpire = now
[index]
    version = 4
[pack]
    window = 0
[gc]
    auto = 0
    writeCommitGraph = false
[user]
    name = threadhost
    email = threadhost@localhost
"""
LATEST = "refs/latest"
_PACK_FROM = 500
_REPACK_FROM_BYTES = 16 * 2**20
_DELTAS = {"pack.window": "10", "pack.threads": "1", "pack.windowMemory": "64m", "repack.writeBitmaps": "false"}


def blob_id(content: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


def read_objects(git: Git, ids: Iterable[str]) -> Generator[bytes, None, None]:
    """The content of each object, one at a time."""
    if not (ids := list(ids)):
        return
    with git.start("cat-file", "--batch", "--buffer", feed=(os.fsencode(f"{id}\n") for id in ids)) as output:
        stream = output()
        for _ in ids:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise HostError("notFound", f"A checkpoint is missing from {git.folder}")
            yield stream.read(int(size))
            stream.read(1)


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'


class ShadowRepository:
    """The repository that holds one work tree's checkpoints. Every method blocks, and only one may run at a time."""

    def __init__(self, home: Path, root: str) -> None:
        self._first_root = root
        self.folder = home / "checkpoints" / hashlib.sha256(os.fsencode(root)).hexdigest()[:20]
        self.git = Git(
            str(self.folder),
            {
                "PATH": os.environ.get("PATH", os.defpath),
                "GIT_DIR": str(self.folder),
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_ATTR_NOSYSTEM": "1",
                "GIT_FLUSH": "0",
            },
        )

    @property
    def root(self) -> str:
        """Where the work tree is now. It may have been moved, with a link left in its place."""
        return os.path.realpath(self._first_root)

    @property
    def work_git(self) -> Git:
        return Git(root := self.root, self.git.environment).with_variables(GIT_WORK_TREE=root)

    def exists(self) -> bool:
        return (self.folder / "HEAD").exists()

    def create(self) -> None:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("objects/pack", "refs", "info"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        ignore_case = os.path.lexists(os.path.join(self.root, ".GIT"))
        (self.folder / "config").write_text(_CONFIG.format(ignore_case=ignore_case))
        (self.folder / "info" / "attributes").write_text(_ATTRIBUTES)
        (self.folder / "HEAD").write_text("ref: refs/heads/unused\n")

    def clear_locks(self) -> None:
        """Left by a git that was killed."""
        for lock in [*self.folder.glob("*.lock"), *self.folder.glob("refs/**/*.lock"), self.folder / "gc.pid"]:
            lock.unlink(missing_ok=True)

    # Contents

    def read(self, ids: Iterable[str]) -> Generator[bytes, None, None]:
        """The content of each object, one at a time."""
        return read_objects(self.git, ids)

    def write(self, contents: Iterable[bytes]) -> None:
        """Store each under its `blob_id`. Many go in one pack, where `update-index` would make a file of each."""
        feed = (part for content in contents for part in (b"blob\ndata %d\n" % len(content), content))
        self.git("fast-import", "--quiet", "--depth=0", feed=feed)

    def tree(self, blobs: Iterable[tuple[int, str]]) -> str:
        """A tree that names each blob by its number."""
        return self.git.line("mktree", feed=(f"100644 blob {id}\t{number}\n".encode() for number, id in blobs))

    def edited_tree(self, thread_id: str, tree: str, files: Mapping[str, tuple[int, str] | None]) -> str:
        """The tree with each of these paths given a git mode and a blob, or removed."""
        script = [f"commit refs/threads/{thread_id}/edited", "committer threadhost <> 0 +0000", "data 0"]
        script += [f'M 040000 {tree} ""', *(f"D {_quoted(path)}" for path, file in files.items() if not file)]
        script += [f"M {file[0]:o} {file[1]} {_quoted(path)}" for path, file in files.items() if file]
        feed = (f"{line}\n".encode() for line in [*script, 'ls ""'])
        return self.git.line("fast-import", "--quiet", "--force", feed=feed).split()[2]

    def commit(self, tree: str, note: object) -> str:
        """A tree together with a JSON value."""
        return self.git.line("commit-tree", tree, feed=[json.dumps(note).encode()])

    def notes(self, commits: Iterable[str]) -> list[Any]:
        return [json.loads(commit.partition(b"\n\n")[2]) for commit in self.read(commits)]

    def reaching(self, objects: str) -> Git:
        """A git that can also read the objects in that folder."""
        return self.git.with_variables(GIT_ALTERNATE_OBJECT_DIRECTORIES=_quoted(objects))

    def copy_from(self, other: "ShadowRepository", commits: Iterable[str], present: str) -> None:
        """Everything in these commits but what the commit `present` holds already."""
        reaching = self.reaching(f"{other.folder}/objects")
        wanted = (f"{name}\n".encode() for name in (*commits, f"^{present}^{{tree}}"))
        reaching("pack-objects", "--quiet", "--revs", "objects/pack/pack", feed=wanted)

    def needs_packing(self) -> bool:
        """Whether about 500 objects have a file each, judging by a sixteenth of their folders."""
        return len(list(self.folder.glob("objects/0?/*"))) >= _PACK_FROM // 16

    def pack(self) -> None:
        """Move those objects into one pack, which takes less room and which blame reads twice as fast."""
        ids = [f"{file.parent.name}{file.name}\n".encode() for file in self.folder.glob(f"objects/??/{'?' * 38}")]
        if ids:
            self.git.with_settings(_DELTAS)("pack-objects", "--quiet", "objects/pack/pack", feed=ids)
            self.git("prune-packed", "--quiet")

    def needs_repacking(self) -> bool:
        """Whether much has been added beside the largest pack. The bar rises with it, which keeps the work linear."""
        files = [*self.folder.glob("objects/??/*"), *self.folder.glob("objects/pack/*.pack")]
        sizes = {}
        for file in files:
            with contextlib.suppress(FileNotFoundError):
                sizes[file] = file.stat().st_size
        largest = max((size for file, size in sizes.items() if file.suffix == ".pack"), default=0)
        return sum(sizes.values()) - largest >= max(_REPACK_FROM_BYTES, largest // 2)

    def repack(self, afresh: bool = False) -> None:
        """Put everything in one pack, with each version of a file as its difference from another.

        This drops nothing, so checkpoints may be taken and read meanwhile. `afresh` looks for differences anew.
        """
        if self.exists():
            self.git.with_settings(_DELTAS)("repack", "-adnq", "--keep-unreachable", *["-f"] * afresh)

    def remove_partial_packs(self) -> None:
        """Left by a git that failed. On a full disk, one has taken the last of it."""
        for partial in [*self.folder.glob("objects/pack/tmp_*"), *self.folder.glob("objects/pack/.tmp-*")]:
            partial.unlink(missing_ok=True)

    # Lifetimes: an object lives while some thread holds it.

    def hold(self, thread_id: str, ids: Iterable[str], latest: str | None = None) -> None:
        refs = {f"refs/threads/{thread_id}/{id}": id for id in ids} | ({LATEST: latest} if latest else {})
        self.git("update-ref", "--stdin", feed=(f"update {ref} {id}\n".encode() for ref, id in refs.items()))

    def release(self, *thread_ids: str) -> None:
        if not self.exists():
            return
        self.clear_locks()
        refs = self.git.line("for-each-ref", "--format=%(refname)", "refs/threads").split()
        own = [ref for ref in refs if ref.split("/")[2] in thread_ids]
        if len(own) == len(refs):
            (self.folder / "HEAD").unlink()
            shutil.rmtree(self.folder)
        elif own:
            self.git("update-ref", "--stdin", feed=(f"delete {ref}\n".encode() for ref in own))
            self.git.with_settings(_DELTAS)("gc", "--quiet", "--prune=now")
