"""Starting a shadow repository from the user's own index, so that the first checkpoint need not read every file.

The objects are copied, so the user's `git gc` cannot harm them. An entry is kept only if its blob is the file's bytes.
The scan that follows finds what has changed since the user's git last looked, as it does for any checkpoint.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterable

from threadhost.features.review.git import Git, GitFailed, is_work_tree, joined, split
from threadhost.features.review.scan import MAX_FILE_BYTES, MAX_NEW_BYTES, MAX_NEW_FILES
from threadhost.features.review.shadow_repository import ShadowRepository
from threadhost.features.review.stamps import CLOCK_GRAIN

SEED_FROM_BYTES = 32 * 1024  # of the index, which is about 300 files
# Only these conversions can change a file's bytes and keep its size.
_CONVERTED = ":(exclude,attr:!filter !working-tree-encoding)"


def seed(shadow: ShadowRepository) -> dict[str, int]:
    """Give a shadow that has no index the user's. Returns the st_mode of each file in it, or nothing if it has none."""
    try:
        return _seed(shadow) if is_work_tree(shadow.root) else {}
    except (GitFailed, OSError):  # such as a split or sparse index, or SHA-256 objects
        (shadow.folder / "index").unlink(missing_ok=True)
        shadow.remove_partial_packs()
        return {}


def _seed(shadow: ShadowRepository) -> dict[str, int]:
    root, user = shadow.root, Git.of_user(shadow.root)
    index, objects = (os.path.join(root, user.line("rev-parse", "--git-path", name)) for name in ("index", "objects"))
    with open(index, "rb") as theirs:
        written = os.fstat(theirs.fileno())
        if written.st_size < SEED_FROM_BYTES:
            return {}
        with open(shadow.folder / "index", "wb") as ours:
            shutil.copyfileobj(theirs, ours)
    # Git distrusts the entries that are as new as their index.
    os.utime(shadow.folder / "index", ns=(written.st_atime_ns, written.st_mtime_ns))

    rows = [row.partition("\t") for row in split(shadow.work_git("ls-files", "-z", "--stage", "-v"))]
    # A plain file that is neither in conflict, nor assumed unchanged, nor left out of the checkout.
    blobs = {path: about[9:49] for about, _, path in rows if about.startswith("H 100") and about.endswith(" 0")}
    reaching = shadow.reaching(objects)
    with (
        user.start("ls-files", "-z", "--", _CONVERTED) as converted,
        reaching.start("cat-file", "--batch-check=%(objectsize)", "--buffer", feed=_lines(blobs.values())) as sizes,
    ):
        settled = _settled_files(root, blobs)
        for path in split(converted().read()):
            settled.pop(path, None)
        stored = dict(zip(blobs, sizes().read().splitlines(), strict=True))
    kept = {path: it for path, it in settled.items() if stored[path] == b"%d" % it[1]}
    if len(kept) > MAX_NEW_FILES or sum(size for _, size in kept.values()) > MAX_NEW_BYTES:
        raise GitFailed("The scan will name the limit")

    reaching("pack-objects", "--quiet", "--non-empty", "objects/pack/pack", feed=_lines(map(blobs.__getitem__, kept)))
    if dropped := [path for _, _, path in rows if path not in kept]:
        shadow.work_git("update-index", "--force-remove", "-z", "--stdin", feed=joined(dropped))
    return {path: mode for path, (mode, _) in kept.items()}


def _settled_files(root: str, paths: Iterable[str]) -> dict[str, tuple[int, int]]:
    """The mode and size of each file that a scan would record, and would not have to look at again."""
    found, settled_before = {}, time.time() - CLOCK_GRAIN
    for path in paths:
        try:
            status = os.lstat(f"{root}/{path}")
        except OSError:
            continue
        is_readable_file = stat.S_ISREG(status.st_mode) and status.st_mode & stat.S_IRUSR
        if is_readable_file and 0 < status.st_size <= MAX_FILE_BYTES and status.st_ctime < settled_before:
            found[path] = status.st_mode, status.st_size
    return found


def _lines(ids: Iterable[str]) -> list[bytes]:
    return ["".join(f"{id}\n" for id in ids).encode()]
