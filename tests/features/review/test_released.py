"""Checkpoints and reverts as the first release stored them.

In the fixture, whose folder is written as /project, turn 1 edited a.txt and removed src/b.txt and the ignored my.log.
Turn 2 added new.txt, and was reverted.
"""

import contextlib
import gzip
import sqlite3
import subprocess
from pathlib import Path

from support.repository import LINES
from threadhost.features.review.shadow_repository import ShadowRepository

FIXTURE = Path(__file__).parents[2] / "fixtures" / "checkpoints" / "format-1"


def install(host):
    (host.home / "threads.db").write_bytes(gzip.decompress((FIXTURE / "threads.db.gz").read_bytes()))
    with contextlib.closing(sqlite3.connect(host.home / "threads.db")) as db, db:
        folder = [str(host.workspace)]
        db.execute("UPDATE threads SET cwd = ?1, home = ?1, data = CAST(replace(data, '/project', ?1) AS BLOB)", folder)
        db.execute("UPDATE memos SET value = CAST(replace(value, '/project', ?1) AS BLOB)", folder)
    (shadow := ShadowRepository(host.home, str(host.workspace)).folder).mkdir(parents=True)
    subprocess.run(["tar", "xzf", FIXTURE / "shadow.tar.gz", "-C", shadow], check=True)


def test_released_checkpoints_are_shown_undone_continued_and_reverted(host, repository):
    repository.write({"a.txt": LINES.replace("line 2\n", "agent\n"), "src/b.txt": None})
    install(host)
    editor = host.editor()
    view = editor.watch(editor.call("threadhost/revert/last", {})["revert"]["threadId"])
    changes = editor.ask("thread/changes", view)
    marks = {file["path"]: file.get("reverted") for file in changes["files"]}
    assert marks == {"a.txt": None, "new.txt": "all", "src/b.txt": None}
    assert list(changes["unrestorable"]) == ["my.log"]
    assert editor.ask("revert/undo", view)["summary"] == "Restored new.txt."
    assert editor.play(view, ["disk", "later.txt", "x"])["changedFiles"] == 1
    assert editor.ask("thread/revert", view, force=True)["reverted"] == ["a.txt", "later.txt", "new.txt", "src/b.txt"]
    assert repository.git("status", "--porcelain") == ""
