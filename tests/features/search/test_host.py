"""`thread/list` with a query."""

from support.waiting import until
from threadhost.features.search.feature import QUIET_SECONDS


def search(editor, query, **params):
    return editor.call("threadhost/thread/list", {"query": query, **params})


def ids(found):
    return [thread["id"] for thread in found["threads"]]


def test_results_are_current_paged_and_limited_to_a_folder(host, editor):
    older, newer = editor.create(), editor.create()
    apart = editor.call("threadhost/thread/create", {"cwd": str(host.state), "title": "hahaha"})["thread"]["id"]
    editor.play(older, ["say", "ha", 3])
    assert ids(search(editor, "hahaha")) == [older.id, apart]
    turn = editor.start(newer, ["say", "ha", 3], ["gate", "g"])
    until(newer.text, "the answer")
    first = search(editor, "hahaha", cwd=str(host.workspace), limit=1)
    assert first["matches"] == [{"threadId": newer.id, "turnId": turn, "entryId": "e0", "snippet": "hahaha"}]
    rest = search(editor, "hahaha", cwd=str(host.workspace), cursor=first["nextCursor"])
    assert (ids(rest), "nextCursor" in rest) == ([older.id], False)

    editor.call("threadhost/thread/delete", {"threadId": older.id})
    editor.call("threadhost/thread/configure", {"threadId": apart, "title": "renamed"})
    assert (ids(search(editor, "hahaha")), ids(search(editor, "renamed"))) == ([newer.id], [apart])
    assert ids(search(editor, " ")) == [newer.id, apart]


def test_the_index_is_built_unasked_and_rebuilt_when_damaged(host, editor):
    view = editor.create()
    editor.play(view, ["say", "ha", 3])
    host.clock.expire(QUIET_SECONDS)
    until((index := host.home / "search.db").exists, "the index")
    host.stop()
    index.write_bytes(b"not a database" * 1000)
    assert ids(search(host.editor(), "hahaha")) == [view.id]
