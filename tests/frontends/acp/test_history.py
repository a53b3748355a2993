"""Sessions that the agent's own program made, in a client's history."""

import os

import pytest

from support.transcripts import ClaudeFile


def listed(zed, **params):
    return zed.call("session/list", params)["sessions"]


@pytest.fixture
def zed(connect):
    return connect("--agent", "claude")


@pytest.fixture
def outside(host):
    file = ClaudeFile(host.root, host.workspace).turn("Made in the terminal", "Answered there")
    (host.state / f"session-{file.id}").touch()
    return file


@pytest.mark.parametrize(("method", "shown"), [("session/load", "Answered there"), ("session/resume", "")])
def test_an_outside_session_is_listed_and_goes_on_as_a_thread(host, zed, editor, outside, method, shown):
    ClaudeFile(host.root, host.state).turn("Another folder's", "No")
    [session] = listed(zed)
    assert (session["title"], host.log(method="initialize")) == ("Made in the terminal", [])
    zed.call(method, {"sessionId": session["sessionId"], **zed.setup})
    reply = zed.prompt(session["sessionId"], ["update", "tool_call", {"toolCallId": "a", "title": "Go"}], ["ask", "a"])
    assert zed.request()["params"]["sessionId"] == session["sessionId"]
    zed.choose(zed.request(), "yes")
    assert (reply.get()["result"]["stopReason"], zed.text()) == ("end_turn", shown)
    assert host.prompts()[0]["params"]["sessionId"] == outside.id
    [thread] = editor.call("threadhost/thread/list", {})["threads"]
    assert [it["sessionId"] for it in listed(zed)] == [thread["id"]]


def test_each_is_on_the_page_of_its_time(host, zed, editor, outside):
    os.utime(outside.path, (1000, 1000))
    for number in range(55):
        editor.call("threadhost/thread/create", {"title": f"Thread {number}"})
    ClaudeFile(host.root, host.workspace).turn("Newest", "Yes")
    first = zed.call("session/list", {})
    titles = [it["title"] for it in first["sessions"] + listed(zed, cursor=first["nextCursor"])]
    assert (len(titles), "Newest" in titles[:50], titles[-1]) == (57, True, "Made in the terminal")


def test_an_outside_session_is_not_deleted(zed, outside):
    assert "agent's own file" in zed.error("session/delete", {"sessionId": listed(zed)[0]["sessionId"]})["message"]
    assert outside.path.exists()
