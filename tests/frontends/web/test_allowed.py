"""What a browser can reach through its websocket."""

import json

import pytest

from support.scripts import script
from threadhost.frontends.lsp.connection import ALL_METHODS
from threadhost.frontends.web import allowed

NEVER = [
    "file/read",
    "tools/set",
    "tool/result",
    "document/state",
    "agent/check",
    "thread/resumeCommand",
    "host/status",
]


def test_every_method_outside_the_list_is_refused(phone):
    handled = {method.name for method in ALL_METHODS if method.handler}
    assert {name for name in allowed.METHODS if name.startswith("threadhost/")} <= handled
    phone.open()
    for name in (handled | {f"threadhost/{name}" for name in NEVER}) - allowed.METHODS - {"initialize"}:
        assert phone.request(name, {})["error"]["message"] == "That method is not offered to a browser.", name
    assert not allowed.METHODS & {f"threadhost/{name}" for name in NEVER}


def test_a_message_that_makes_no_sense_is_refused_and_the_link_goes_on(phone):
    phone.open().link.send("Content-Length: 2\r\n\r\n[]")
    assert "must be an object" in next(it for it in iter(phone.receive, None) if "error" in it)["error"]["message"]
    assert "error" in phone.request(["threadhost/file/read"], {})
    assert "error" in phone.request("threadhost/thread/create", {"cwd": ["/"]})
    assert phone.call("thread/list") == {"threads": []}


def test_a_thread_starts_only_in_a_known_project(host, editor, phone):
    (other := host.root / "other").mkdir()
    phone.open(
        rootUri=other.as_uri(), initializationOptions={"pathMap": [{"editor": str(host.workspace), "host": str(other)}]}
    )
    assert phone.call("project/list") == {"projects": [str(host.workspace)]}
    assert "project that the host knows" in phone.refusal("thread/create", cwd=str(other))
    thread_id = (made := phone.call("thread/create")["thread"])["id"]
    assert (
        made["cwd"]
        == str(host.workspace)
        == editor.call("threadhost/thread/get", {"threadId": thread_id})["thread"]["cwd"]
    )
    assert "project that the host knows" in phone.refusal("thread/fork", threadId=thread_id, cwd=str(other))
    editor.call("threadhost/thread/create", {"cwd": str(other)})
    assert phone.call("thread/create", cwd=str(other))["thread"]["cwd"] == str(other)


@pytest.mark.parametrize("way", ["../private.txt", "link.txt", "%2e%2e/private.txt"])
def test_no_file_outside_the_threads_folder_can_be_named(host, phone, way):
    (private := host.root / "private.txt").write_text("private\n")
    (host.workspace / "link.txt").symlink_to(private)
    thread = {"threadId": phone.open().call("thread/create")["thread"]["id"]}
    uri = f"{host.workspace.as_uri()}/{way}"
    for block in (
        {"type": "resource_link", "uri": uri, "name": "a"},
        {"type": "resource", "resource": {"uri": uri, "text": ""}},
    ):
        assert "only files in the thread's folder" in phone.refusal("turn/start", **thread, prompt=[block])
    for path in (str(private), way.replace("%2e", ".")):
        assert "only files in" in phone.refusal("comment/add", **thread, path=path, line=1, side="current", text="?")
    inside = {"type": "resource_link", "uri": (host.workspace / "a.txt").as_uri(), "name": "a"}
    assert phone.call("turn/start", **thread, prompt=[inside])["turnId"]


def test_a_turn_has_the_terminals_environment_until_the_host_restarts(host, site, phone):
    def key_and_sentence():
        thread_id = phone.open().call("thread/create")["thread"]["id"]
        view = host.editor().watch(thread_id)
        turn = phone.call("turn/start", threadId=thread_id, prompt=[{"type": "text", "text": script(["env", "A_KEY"])}])
        assert view.ended(turn["turnId"])["clientName"] == "web: Phone"
        return view.text(), json.load(phone.post("/session"))["environment"]

    site.turn_on(host.env | {"A_KEY": "from-the-terminal"})
    key, sentence = key_and_sentence()
    assert key == "from-the-terminal" and "of the terminal" in sentence
    assert "from-the-terminal" not in (host.home / "web.json").read_text()
    host.stop()
    host.expect_client()
    key, sentence = key_and_sentence()
    assert key == "unset" and "The host has restarted" in sentence
