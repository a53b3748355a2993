"""The life of `threadhost serve`, its settings, and the safety of its link."""

import contextlib
import os
import signal
import ssl

import psutil
import pytest

from support.orchestrator import HELIX_TOKEN, Orchestrator, sandbox
from support.serving import Serve, certificate, files_holding, status
from support.waiting import PATIENCE, alive, until


@pytest.mark.processes
def test_sigterm_ends_it_cleanly_and_helix_hears_how_the_turn_ended(host, orchestrator):
    serve = Serve(host, **sandbox(orchestrator.port))
    orchestrator.one("agent_ready")
    assert host.pid() == serve.process.pid
    orchestrator.chat("r1", None, ["say", "a"], ["gate", "never"])
    orchestrator.one("message_added")
    assert serve.stop() == 0
    assert "host ended" in orchestrator.one("chat_response_error", request_id="r1")["error"]
    assert not alive(host.prompts()[0]["pid"])
    assert "Traceback" not in (host.home / "host.log").read_text()


@pytest.mark.processes
def test_it_joins_an_editors_host_and_takes_its_place(host, orchestrator):
    editor = host.editor()
    view = editor.create()
    turn = editor.play(view, ["say", "before"])["id"]
    serve = Serve(host, **sandbox(orchestrator.port))
    orchestrator.one("message_completed", request_id=turn)
    orchestrator.chat("r1", view.id, ["say", "joined"])
    orchestrator.one("message_completed", request_id="r1")
    assert host.pid() != serve.process.pid
    assert view.ended("r1")["status"] == "completed"

    host.crash()
    until(lambda: len(orchestrator.all("agent_ready")) == 2, "the new host")
    assert host.pid() == serve.process.pid
    orchestrator.chat("r2", view.id, ["say", "alone"])
    orchestrator.one("message_completed", request_id="r2")


def test_the_bridge_lasts_as_long_as_serve_and_there_is_only_one(host, orchestrator):
    editor = host.editor()
    first = Serve(host, **sandbox(orchestrator.port))
    orchestrator.one("agent_ready")
    second = Serve(host, **sandbox(orchestrator.port))
    assert second.process.wait(PATIENCE) == 1
    assert "Another `threadhost serve`" in second.said
    url = f"ws://127.0.0.1:{orchestrator.port}/api/v1/external-agents/sync"
    assert status(host)["sync"] == {"state": "connected", "url": url, "backlog": 0, "error": None}
    assert first.stop() == 0
    assert "sync" not in status(host)
    assert editor.play(editor.create(), ["say", "still here"])["status"] == "completed"


@pytest.mark.processes
def test_threadhost_stop_ends_it(host):
    serve = Serve(host)
    serve.says("The host is running")
    host.cli("stop")
    assert serve.process.wait(PATIENCE) == 0


@pytest.mark.processes
def test_agents_get_its_environment_without_the_token_and_approve_all_asks_nobody(host, orchestrator):
    host.editor()
    serve = Serve(host, "--approve", "all", **sandbox(orchestrator.port, MODEL_KEY="for agents"))
    orchestrator.one("agent_ready")
    orchestrator.chat("r1", None, ["ask", "c"])
    orchestrator.one("message_completed")
    asked = host.log(permission="c")[0]
    assert asked["outcome"]["optionId"] == "yes"
    environment = psutil.Process(asked["pid"]).environ()
    assert environment["MODEL_KEY"] == "for agents"
    assert HELIX_TOKEN not in environment.values()
    os.kill(serve.process.pid, signal.SIGINT)
    assert serve.process.wait(PATIENCE) == 0
    assert files_holding(host, HELIX_TOKEN) == []


@pytest.mark.processes
def test_a_refused_token_is_reported_never_logged_and_tried_again(host, orchestrator):
    orchestrator.refusal = 401
    orchestrator.accepting.clear()
    Serve(host, **sandbox(orchestrator.port)).says("the token was refused (HTTP 401)")
    assert status(host)["sync"]["state"] == "refused"
    assert "the token was refused" in host.cli("status").stdout
    orchestrator.accepting.set()
    orchestrator.one("agent_ready")
    assert files_holding(host, HELIX_TOKEN) == []


@pytest.fixture
def secure(tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate(tmp_path))
    with contextlib.closing(Orchestrator(context)) as orchestrator:
        yield orchestrator


def test_an_unknown_certificate_is_refused(host, secure):
    Serve(host, **sandbox(secure.port, ZED_HELIX_TLS="true")).says("certificate is not trusted")
    assert secure.connections == []


def test_a_ca_file_makes_it_trusted(host, secure, tmp_path):
    (host.home / "token").write_text("\ufefffrom-a-file\r\n")
    url = f"wss://127.0.0.1:{secure.port}/own/path"
    host.configure(f'[sync]\nurl = "{url}"\ntoken_file = "token"\nca_file = "{tmp_path}/cert.pem"')
    Serve(host, "--sync-session-id", "a&b")
    secure.one("agent_ready")
    request = secure.connections[0].request
    assert (request.path, request.headers["Authorization"]) == ("/own/path?session_id=a%26b", "Bearer from-a-file")


def test_skipping_verification_is_logged(host, secure):
    Serve(host, **sandbox(secure.port, ZED_HELIX_TLS="true", ZED_HELIX_SKIP_TLS_VERIFY="true"))
    secure.one("agent_ready")
    assert "TLS verification is off" in (host.home / "host.log").read_text()


def test_bad_settings_end_it_with_the_reason(host, tmp_path):
    (junk := tmp_path / "junk.pem").write_text("junk")
    serve = Serve(host, "--sync-url", "wss://127.0.0.1:1", "--sync-ca-file", str(junk))
    assert serve.process.wait(PATIENCE) == 1
    assert f"Cannot read certificates from {junk}" in serve.said
