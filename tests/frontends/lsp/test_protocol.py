"""Each way in which a client could be left waiting gets an answer."""

import json
import random

import pytest

from support.peer import Peer
from support.waiting import PATIENCE, until
from threadhost.frontends.lsp.connection import ALL_METHODS

PROMPT = [{"type": "text", "text": "hi"}]


def test_bad_requests_get_an_error_that_names_the_cause(editor):
    thread = {"threadId": editor.create().id}
    for method, params, cause in [
        ("turn/start", {"prompt": PROMPT}, "threadId: required"),
        ("turn/start", None, "threadId"),
        ("turn/start", [1], "must be an object"),
        ("turn/start", thread | {"prompt": "hi"}, "prompt: expected a list"),
        ("turn/start", thread | {"prompt": []}, "empty"),
        ("turn/start", thread | {"prompt": [{"type": "text"}]}, "prompt[0].text"),
        ("turn/start", thread | {"prompt": PROMPT, "interrupt": "no"}, "interrupt: expected true or false"),
        ("turn/start", thread | {"prompt": PROMPT, "approve": "some"}, "all, reads, none"),
        ("turn/cancel", thread | {"turnId": "no-such-turn"}, "no-such-turn"),
        ("thread/subscribe", {"threadId": "no-such-thread"}, "no-such-thread"),
        ("thread/history", thread | {"beforeIndex": 2**80}, "beforeIndex"),
        ("thread/list", {"limit": 0}, "limit"),
        ("thread/list", {"cursor": "x"}, "cursor"),
        ("thread/create", {"agent": "no-such-agent"}, "no-such-agent"),
        ("thread/create", {"cwd": "/no/such/folder"}, "/no/such/folder"),
        ("no/such/method", {}, "no/such/method"),
    ]:
        error = editor.error(f"threadhost/{method}", params)
        assert cause in error["message"]
        assert "Traceback" not in json.dumps(error)
    assert editor.got("window/showMessage") == []


def test_random_params_never_cause_an_internal_error(host, editor):
    view = editor.create()
    turn = editor.play(view, ["say", "a"])["id"]
    rng = random.Random(1)
    values = [None, True, -1, 0, 2**70, 1.5, "", "a\0b", "e0", turn, "accept", [], [{}], ["a"], {}, {"a": 1}]
    keys = ["turnId", "entryId", "optionId", "action", "prompt", "afterSeq", "beforeIndex", "limit", "cursor", "cwd"]
    keys += ["title", "mode", "options", "query", "paths", "path", "hunks", "format", "tools", "callId", "content"]
    # These would end the thread, or go looking for the machine's own agents.
    spared = ("thread/delete", "session/list", "session/import")
    names = [m.name for m in ALL_METHODS if m.handler and m.kind == "request" and m.name.startswith("threadhost/")]
    for _ in range(1500):
        method = rng.choice([name for name in names if not name.endswith(spared)])
        params = {"threadId": view.id} | {key: rng.choice(values) for key in rng.sample(keys, rng.randint(0, 6))}
        error = editor.begin(method, params).get(timeout=PATIENCE).get("error", {})
        assert error.get("code") != -32603, (method, params, (host.home / "host.log").read_text()[-2000:])


@pytest.mark.parametrize(
    ("body", "code"), [(b"{nope", -32700), (b"[" * 9000, -32700), (b"[]", -32600), (b'{"id": {}}', -32600)], ids=str
)
def test_a_message_that_is_not_json_rpc_is_answered_and_the_connection_lives(editor, body, code):
    editor.send_body(body)
    editor.create()
    assert [(reply["id"], reply["error"]["code"]) for reply in editor.unmatched] == [(None, code)]


def test_a_request_past_the_limit_is_refused_and_the_connection_lives(editor):
    params = {"threadId": editor.create().id, "prompt": [{"type": "text", "text": "x" * 65 * 2**20}]}
    assert editor.error("threadhost/turn/start", params)["data"]["code"] == "tooLarge"
    assert editor.play(editor.create(), ["say", "ok"])["status"] == "completed"


def test_a_broken_header_is_reported_before_the_connection_ends(host):
    done = host.cli("lsp", stdin="Content-Length: many\r\n\r\n")
    assert "Content-Length" in json.loads(done.stdout[done.stdout.index("{") :])["error"]["message"]


def test_requests_before_initialize_and_after_shutdown_are_answered(host):
    host.peers.append(client := Peer([host.program, "lsp"], host.env, host.workspace, True, host.start))
    assert client.error("threadhost/thread/list", {})["code"] == -32002
    assert "capabilities" in client.error("initialize", {})["message"]
    assert (
        "clientId"
        in client.error("initialize", {"capabilities": {}, "initializationOptions": {"clientId": 1}})["message"]
    )
    assert client.call("initialize", {"capabilities": {}})["serverInfo"]["name"] == "threadhost"
    assert client.call("threadhost/thread/create", {})["thread"]["cwd"] == str(host.workspace)
    client.call("shutdown", None)
    assert client.error("threadhost/thread/list", {})["code"] == -32600


def test_a_cancelled_request_is_answered_as_cancelled(host, editor):
    host.faults(start="gate")
    params = {"threadId": editor.create().id, "wait": True}
    editor.send(id="slow", method="threadhost/thread/prepare", params=params)
    host.at_gate("start")
    editor.send(method="$/cancelRequest", params={"id": "slow"})
    assert until(lambda: editor.unmatched, "the reply")[0]["error"]["code"] == -32800


def test_progress_follows_the_start_and_the_work(host):
    editor = host.editor(capabilities={"window": {"workDoneProgress": True}})
    host.faults(start="gate")
    editor.start(editor.create(), ["gate", "work"])

    def last():
        return [report["value"] for report in editor.got("$/progress")][-1:]

    for gate, label in [("start", "Starting"), ("work", "Working")]:
        until(lambda label=label: [value.get("message") for value in last()] == [label], label)
        host.open_gate(gate)
    until(lambda: last() == [{"kind": "end"}], "the end")
    (created,) = editor.got("window/workDoneProgress/create")
    assert {report["token"] for report in editor.got("$/progress")} == {created["token"]}


@pytest.mark.processes
def test_prompts_stay_out_of_the_log(host, editor):
    editor.play(editor.create(), ["say", "private words"])
    editor.error("threadhost/turn/start", {"prompt": "private words"})
    assert "private words" not in (host.home / "host.log").read_text()
