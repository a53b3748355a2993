"""A first checkpoint that starts from the user's index equals one that reads every file."""

import os
import shutil

import pytest

from support.repository import Repository
from threadhost.features.review import seeding
from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.shadow_repository import ShadowRepository

ROT13 = "tr a-z n-za-m"
FILES = {
    name: f"{name}\n" for name in ("plain", "edited", "gone", "run", "private", "assumed", "skipped", "a/b", "c/d")
}
FILES |= {
    "secret.rot": "secret\n",
    "dos.crlf": "a\r\nb\r\n",
    "id.ident": "$Id: 1 $\n",
    "kept.log": "log\n",
    "empty": "",
}
FILES |= {".gitattributes": "*.rot filter=rot\n*.crlf text eol=crlf\n*.ident ident\n", ".gitignore": "*.log\n"}


@pytest.fixture(autouse=True)
def seed_at_once(monkeypatch):
    monkeypatch.setattr(seeding, "SEED_FROM_BYTES", 0)
    monkeypatch.setattr(seeding, "CLOCK_GRAIN", -10)


def awkward_repository(scratch, *init):
    (root := scratch / "a:project").mkdir()
    repository = Repository(root, scratch)
    repository.git("init", "-q", *init)
    for side in ("clean", "smudge"):
        repository.git("config", f"filter.rot.{side}", f"touch {scratch}/filtered; {ROT13}")
    repository.write(FILES)
    (root / "link").symlink_to("plain")
    (root / "run").chmod(0o755)
    (root / "private").chmod(0o600)
    for path in FILES:  # so that git takes no entry for too new to trust
        os.utime(root / path, (1e9, 1e9))
    repository.git("add", "--force", ".")
    repository.git("commit", "-qm", "start")
    repository.git("update-index", "--assume-unchanged", "assumed")
    repository.git("update-index", "--skip-worktree", "skipped")
    repository.write({"intended": "", "new": "new\n", "other.log": ""})
    repository.git("add", "--intent-to-add", "intended")
    repository.write({"edited": "EDITED\n", "assumed": "ASSUMED\n", "skipped": "SKIPPED\n"})
    (root / "gone").unlink()
    (root / "c").rename(root / "moved")
    (root / "c").symlink_to("moved")
    return root, repository


def first_checkpoint(home, root):
    checkpoints = Checkpoints(home, str(root))
    return checkpoints.load(checkpoints.take("thread"))[0], checkpoints.shadow


@pytest.mark.parametrize(
    ("init", "command"),
    [((), ()), ((), ("gc", "-q")), ((), ("update-index", "--split-index")), (("--object-format=sha256",), ())],
)
def test_it_holds_the_bytes_on_the_disk_and_outlives_the_users_objects(scratch, monkeypatch, init, command):
    root, repository = awkward_repository(scratch, *init)
    if command:
        repository.git(*command)
    (scratch / "filtered").unlink()
    seeded, shadow = first_checkpoint(scratch / "seeded", root)
    monkeypatch.setattr(seeding, "SEED_FROM_BYTES", 2**40)
    assert seeded == first_checkpoint(scratch / "read", root)[0]
    assert not (scratch / "filtered").exists()
    shutil.rmtree(root / ".git")
    shadow.git("fsck", "--strict")
    assert list(shadow.read([f"{seeded.tree}:{path}" for path in ("plain", "secret.rot")])) == [b"plain\n", b"secret\n"]


def test_only_what_git_stores_unconverted_is_taken_over(scratch):
    root, _ = awkward_repository(scratch)
    (shadow := ShadowRepository(scratch, str(root))).create()
    stale = {"edited", "c/d"}  # the scan finds these
    assert seeding.seed(shadow).keys() - stale == {
        "plain",
        "run",
        "private",
        "a/b",
        "kept.log",
        ".gitattributes",
        ".gitignore",
    }
