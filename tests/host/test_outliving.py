"""`threadhost acp`, and `threadhost lsp` for an editor with no plugin, carry on with the next host."""

import json
import os
import signal
import socket

import pytest

from support.peer import Peer
from support.scripts import script
from support.waiting import PATIENCE, alive, until
from threadhost import paths
from threadhost.frontends.lsp.carrying_on import MOST_CHANGES

pytestmark = pytest.mark.processes

ASK = ["update", "tool_call", {"toolCallId": "a", "title": "Run the tests"}], ["ask", "a"]


def kill(host):
    os.kill(pid := host.pid(), signal.SIGKILL)
    until(lambda: not alive(pid), "the host to die")


def stop(host):
    host.stop()


class BareEditor(Peer):
    def __init__(self, host):
        self.got = []
        super().__init__([host.program, "lsp"], host.env, host.workspace, headers=True)
        host.peers.append(self)
        able = {"window": {"workDoneProgress": True}}
        self.call("initialize", {"processId": None, "rootUri": host.workspace.as_uri(), "capabilities": able})
        self.send(method="initialized", params={})

    def received(self, message):
        self.got.append(message)
        super().received(message)

    def progress(self):
        return [it["params"]["value"]["kind"] for it in list(self.got) if it["method"] == "$/progress"]


@pytest.mark.parametrize("end", [kill, stop])
def test_a_panel_is_told_of_the_end_and_goes_on_at_the_next_prompt(host, end):
    zed = host.acp_editor()
    zed.call("initialize", {"protocolVersion": 1, "clientInfo": {"name": "zed", "version": "1"}})
    zed.setup["mcpServers"] = [{"name": "mine", "command": "true", "args": [], "env": []}]
    session, unused, closed = zed.new(), zed.new(), zed.new()
    zed.call("session/close", {"sessionId": closed})
    cut, old = zed.prompt(session, ["say", "one "], *ASK), zed.request()
    end(host)
    assert "host" in cut.get(timeout=PATIENCE)["error"]["message"]
    until(lambda: zed.of("tool_call_update")[-1:] and zed.of("tool_call_update")[-1]["status"] == "failed", "its end")

    reply, new = zed.prompt(session, *ASK, ["say", "two"]), zed.request(1)
    zed.choose(old, "yes")
    zed.choose(new, "no")
    assert reply.get(timeout=PATIENCE)["result"] == {"stopReason": "end_turn"}
    assert host.log("permission")[-1]["outcome"]["optionId"] == "no"
    assert (zed.text().count("one "), zed.text().endswith("two"), zed.of("user_message_chunk")) == (1, True, [])
    assert "mine" in [server["name"] for server in host.log(method="session/load")[0]["params"]["mcpServers"]]
    assert "result" in zed.play(unused, ["say", "three"])
    assert "not open" in zed.play(closed, ["say", "no"])["error"]["message"]
    assert zed.unmatched == []


def test_a_panel_joins_a_host_that_another_client_started_and_catches_up_each_time(host):
    zed = host.acp_editor()
    zed.play(session := zed.new(), ["say", "own "])
    for word in ("first ", "second "):
        zed.process.send_signal(signal.SIGSTOP)
        kill(host)
        assert host.cli("run", "--thread", session, script(["say", word])).returncode == 0
        zed.process.send_signal(signal.SIGCONT)
        until(lambda word=word: word in zed.text(), "the turn that it missed")
    assert zed.text() == "own first second "


def test_a_host_that_cannot_start_is_explained_and_tried_again(host):
    zed = host.acp_editor()
    zed.play(session := zed.new(), ["say", "one "])
    host.stop()
    (store := host.home / "threads.db").rename(aside := host.home / "aside")
    store.mkdir()
    assert "could not start its host" in zed.play(session, ["say", "lost "])["error"]["message"]
    store.rmdir()
    aside.rename(store)
    zed.play(session, ["say", "two"])
    assert zed.text() == "one two"


def test_a_plain_editor_keeps_its_unsaved_text_and_loses_its_progress(host):
    def change(version, text):
        at = {"line": 0, "character": 0}
        changes = [{"range": {"start": at, "end": at}, "text": text}]
        document = {"uri": uri, "version": version}
        editor.send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes})

    def ask():
        place = {"uri": uri, "line": 1, "endLine": 1}
        editor.call("workspace/executeCommand", {"command": "threadhost.action.ask", "arguments": [place]})

    (file := host.workspace / "a.txt").write_text(saved := script(["gate", "never"]))
    editor, uri, many = BareEditor(host), file.as_uri(), MOST_CHANGES + 5
    opened = {"uri": uri, "languageId": "text", "version": 0, "text": saved}
    editor.send(method="textDocument/didOpen", params={"textDocument": opened})
    for version in range(many):
        change(version + 1, "x")
    ask()
    host.at_gate("never")
    until(editor.progress, "the progress")
    kill(host)
    until(lambda: editor.progress()[-1] == "end", "its end")
    change(many + 1, "y")
    ask()
    prompt = until(lambda: host.prompts()[1:], "the second prompt")[0]["params"]["prompt"]
    assert f"\ny{'x' * many}{saved}" in "".join(block.get("text", "") for block in prompt)
    assert editor.unmatched == []


def test_editors_that_leave_start_no_host_and_those_that_know_threads_end_with_it(host):
    zed, plain, script_like, plugin = host.acp_editor(), BareEditor(host), BareEditor(host), host.editor()
    script_like.call("threadhost/thread/list", {})
    session = zed.new()
    host.stop()
    assert [it.process.wait(PATIENCE) for it in (script_like, plugin)] == [0, 0]
    plain.send(method="textDocument/didClose", params={"textDocument": {"uri": "file:///a"}})
    assert plain.call("shutdown", None) is None
    plain.send(method="exit")
    zed.send(id=7, result={"outcome": {"outcome": "cancelled"}})
    zed.send(method="session/cancel", params={"sessionId": session})
    zed.process.stdin.close()
    assert [it.process.wait(PATIENCE) for it in (plain, zed)] == [0, 0]
    assert not (host.home / paths.SOCKET_NAME).exists()


def test_a_relay_that_keeps_no_notes_is_sent_none(host):
    """As the released one, which ends at the first byte."""
    host.editor()
    (stdin, requests), (replies, stdout) = os.pipe(), os.pipe()
    with socket.socket(socket.AF_UNIX) as relay, open(requests, "wb", 0) as editor, open(replies, "rb") as answers:
        relay.connect(str(host.home / paths.SOCKET_NAME))
        relay.sendall(json.dumps({"face": "acp", "version": "0", "cwd": "/", "lendsStdio": True}).encode() + b"\n")
        assert json.loads(relay.recv(4096))["borrowsStdio"]
        socket.send_fds(relay, [b"\0"], [stdin, stdout])
        os.close(stdin), os.close(stdout)
        editor.write(b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}\n')
        assert "result" in json.loads(answers.readline())
        editor.close()
        assert relay.recv(1) == b""
