"""Each folder in fixtures/stores holds a store as a release wrote it, and what that release read from it."""

import gzip
import json
from pathlib import Path

import pytest

from threadhost.store.migrations import MIGRATIONS

STORES = Path(__file__).parents[1] / "fixtures" / "stores"


def holds(now, then):
    """Later versions may add fields, and may change nothing."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_released_store_opens_whole(host, version):
    folder = STORES / f"format-{version}"
    (host.home / "threads.db").write_bytes(gzip.decompress((folder / "threads.db.gz").read_bytes()))
    expected = json.loads((folder / "expected.json").read_text())
    editor = host.editor()
    listed = editor.call("threadhost/thread/list", {})["threads"]
    assert {thread["id"] for thread in listed} == expected.keys()
    for thread_id, then in expected.items():
        now = json.loads(editor.call("threadhost/thread/export", {"threadId": thread_id, "format": "json"})["text"])
        assert holds(now, then), thread_id
    assert editor.call("threadhost/thread/list", {"query": "zebra"})["threads"]
