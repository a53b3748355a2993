"""Threads that are made to start an agent early."""

import pytest

from support.waiting import PATIENCE, until


def draft(editor):
    return editor.create(draft=True)


def exists(editor, view):
    return "result" in editor.begin("threadhost/thread/get", {"threadId": view.id}).get(timeout=PATIENCE)


def listed(editor):
    return [thread["id"] for thread in editor.call("threadhost/thread/list", {})["threads"]]


def test_a_draft_is_unlisted_and_goes_with_its_last_holder(host, editor):
    view, other = draft(editor), host.editor()
    other.watch(view.id)
    editor.ask("thread/unsubscribe", view)
    assert (listed(editor), editor.got("threadhost/thread/changed"), exists(editor, view)) == ([], [], True)
    other.ask("thread/unsubscribe", view)
    until(lambda: not exists(editor, view), "the draft to go")


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("thread/keep", {}),
        ("thread/configure", {"title": "a"}),
        ("turn/start", {"prompt": [{"type": "text", "text": "@script []"}]}),
    ],
)
def test_a_draft_that_is_used_is_announced_and_outlives_the_host(host, editor, method, params):
    view = draft(editor)
    editor.ask(method, view, **params)
    assert editor.got("threadhost/thread/changed")[0]["thread"]["id"] == view.id
    editor.ask("thread/unsubscribe", view)
    host.stop()
    assert listed(host.editor()) == [view.id]


@pytest.mark.parametrize("comes_back", [True, False])
def test_an_editor_that_reloads_has_time_to_come_back(host, editor, comes_back):
    window = host.editor("window")
    view = draft(window)
    window.kill()
    host.clock.wait_for_timer(PATIENCE / 2)
    if comes_back:
        host.editor("window").watch(view.id)
    host.clock.advance(PATIENCE / 2)
    until(lambda: exists(editor, view) == comes_back, "the draft's fate")


def test_the_next_host_expires_the_drafts_of_the_last(host, editor):
    view = draft(editor)
    host.stop()
    editor = host.editor()
    assert exists(editor, view)
    host.clock.expire(PATIENCE / 2)
    until(lambda: not exists(editor, view), "the draft to go")
