"""Which file a thread follows, when several appear in its folder."""

import pytest

from support.transcripts import CodexFile, adopt, conversation, notices, shows
from support.waiting import until

ONE = ["one", "1"]


@pytest.fixture
def thread_id(editor, session):
    """Not watched, so that a test can make several files before any is seen."""
    return editor.call("threadhost/session/import", {"agent": session.agent, "sessionId": session.id})["thread"]["id"]


def settled(host, session):
    """Importing again returns once everything has been read."""
    return adopt(host.editor(), session.agent, session.id)


def test_a_resume_in_a_new_file_is_told_from_two_newer_siblings(host, editor, session, thread_id, kind):
    view = editor.watch(thread_id)
    resumed = session.copy()
    # The siblings say the very same things, under ids of their own.
    siblings = [kind(host.root, host.workspace).turn("one", "1") for _ in range(2)]
    resumed.turn("two", "2")
    for sibling in siblings:
        sibling.turn("two", "a sibling's")
    shows(view, ONE, ["two", "2"])
    assert notices(view) == ["sessionContinued"]

    (host.state / f"session-{resumed.id}").touch()
    editor.play(view, ["say", "3"])
    assert [prompt["params"]["sessionId"] for prompt in host.prompts()] == [resumed.id]


def test_siblings_are_not_followed_even_when_the_own_file_is_gone(host, session, thread_id, kind):
    session.path.unlink()
    kind(host.root, host.workspace).turn("one", "1").turn("two", "a sibling's")
    view = settled(host, session)
    assert (conversation(view), notices(view)) == ([ONE], ["transcriptLost"])


def test_two_continuations_are_reported_once_and_neither_is_followed(host, session, thread_id):
    host.stop()
    copies = [session.copy().turn("two", name) for name in "ab"]
    settled(host, session)
    copies[0].turn("three", "3")
    view = settled(host, session)
    assert (conversation(view), notices(view)) == ([ONE], ["sessionBranched"])
    assert all(copy.id in view.of("notice")[0]["text"] for copy in copies)


def test_a_copy_is_not_followed_if_the_session_itself_went_on(host, session, thread_id):
    host.stop()
    session.copy().turn("two", "copy")
    session.turn("two", "2")
    view = settled(host, session)
    assert (conversation(view), notices(view)) == ([ONE, ["two", "2"]], ["sessionBranched"])


def test_the_thread_says_when_the_session_that_it_left_goes_on(editor, session, thread_id):
    view = editor.watch(thread_id)
    session.copy().turn("two", "2")
    shows(view, ONE, ["two", "2"])
    session.turn("two", "the original's")
    until(lambda: notices(view) == ["sessionContinued", "sessionBranched"], "the notice")
    assert conversation(view) == [ONE, ["two", "2"]]


def test_a_fork_from_before_the_import_is_its_own_session(host, editor, session):
    fork = session.copy().turn("two", "fork")
    adopt(editor, session.agent, session.id)
    fork.turn("three", "fork")
    view = settled(host, session)
    assert (conversation(view), notices(view)) == ([ONE], [])


def test_a_file_that_calls_itself_a_fork_is_its_own_session(host, editor):
    session = CodexFile(host.root, host.workspace).turn("one", "1")
    adopt(editor, "codex", session.id)
    fork = CodexFile(host.root, host.workspace, forked_from_id=session.id)
    for record in session.records()[1:]:
        fork.write(record)
    fork.turn("two", "fork")
    view = settled(host, session)
    assert (conversation(view), notices(view)) == ([ONE], [])
