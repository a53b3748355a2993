"""`serve --listen` and `--connect`."""

import asyncio
import json
import socket
import subprocess

import psutil
import pytest
from websockets.asyncio.client import connect as connect_async
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from support.acp_editor import AcpEditor
from support.proxy import Proxy
from support.serving import Serve, certificate, files_holding, status
from support.waiting import PATIENCE, until
from threadhost.errors import HostError
from threadhost.remote import listener, websocket
from threadhost.remote.binding import checked_address
from threadhost.remote.settings import ListenSettings


@pytest.mark.processes
def test_nothing_listens_unless_asked(host):
    serve = Serve(host)
    serve.says("The host is running")
    assert psutil.Process(serve.process.pid).net_connections("inet") == []


@pytest.mark.processes
def test_an_editor_works_through_it_and_keeps_its_environment_to_itself(host, listen):
    serve = listen()
    assert serve.url.startswith("ws://127.0.0.1:")
    assert status(host)["listen"] == serve.url
    host.env |= {"THREADHOST_TOKEN": serve.token, "REMOTE_ONLY": "1"}
    editor = host.editor(arguments=["--connect", serve.url])
    view = editor.create()
    editor.play(view, ["say", "é", 1_000_000])
    assert view.text() == "é" * 1_000_000
    assert not {"REMOTE_ONLY", "THREADHOST_TOKEN"} & psutil.Process(host.prompts()[0]["pid"]).environ().keys()

    editor.process.stdin.close()
    assert editor.process.wait(PATIENCE) == 0
    until(lambda: status(host)["clients"] == 0, "the host to see it leave")
    assert serve.token_file.stat().st_mode & 0o777 == 0o600
    assert files_holding(host, serve.token) == ["listen.token"]


def test_replies_still_come_after_the_input_has_ended(host, listen):
    request = '{"jsonrpc": "2.0", "id": 7, "method": "initialize", "params": {"protocolVersion": 1}}\n'
    result = host.cli("acp", *listen().flags(), stdin=request)
    assert (result.returncode, json.loads(result.stdout)["id"]) == (0, 7)


def test_acp_works_through_it_with_its_flags(host, listen):
    flags = [*listen().flags(), "--agent", "codex", "--path-map", f"/mine={host.workspace}"]
    host.peers.append(editor := AcpEditor([host.program, "acp", *flags], host.env, host.workspace))
    editor.setup["cwd"] = "/mine"
    editor.prompt(editor.new(), ["say", "hello"]).get(timeout=PATIENCE)
    assert editor.text() == "hello"
    [thread] = host.editor().call("threadhost/thread/list", {})["threads"]
    assert (thread["agent"], thread["cwd"]) == ("codex", str(host.workspace))


@pytest.mark.processes
def test_the_token_outlives_a_restart_and_clients_end_with_the_host(host, listen):
    first = listen()
    editor = host.editor(arguments=first.flags())
    assert first.stop() == 0
    editor.process.wait(PATIENCE)
    assert listen(address=str(first.port)).token == first.token


def test_who_is_admitted(host, listen):
    serve = listen("--allow-origin", "https://ide.example")
    bearer = {"Authorization": f"Bearer {serve.token}"}

    def answer(path="/lsp", **options):
        try:
            with connect(serve.url + path, proxy=None, **options) as link:
                return link.response.status_code
        except InvalidStatus as refused:
            return refused.response.status_code

    assert answer(additional_headers=bearer) == 101
    assert answer() == 401
    for wrong in ("", "é", serve.token[:-1], serve.token + "x"):
        assert answer(additional_headers={"Authorization": f"Bearer {wrong}"}) == 401
    for origin in ("https://ide.example.org", "null"):
        assert answer(additional_headers=bearer, origin=origin) == 403
    assert answer(origin="https://ide.example") == 401
    assert answer(origin="https://ide.example", subprotocols=["threadhost", f"bearer.{serve.token}"]) == 101
    for path in ("/", "/stop", "/serve", "/mcp", "/lsp?options=[", '/lsp?options={"pathMap":7}'):
        assert answer(path, additional_headers=bearer) == 400
    assert files_holding(host, serve.token) == ["listen.token"]


def test_the_client_says_why_it_cannot_connect(host, listen):
    serve = listen()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        closed = f"ws://127.0.0.1:{unused.getsockname()[1]}"
        for url, token, complaint in [
            (serve.url, "", "set THREADHOST_TOKEN"),
            (serve.url, "wrong-token", "the token was refused"),
            (closed, "wrong-token", f"Cannot connect to {closed}"),
            ("127.0.0.1:1", "wrong-token", "must be an address"),
        ]:
            host.env["THREADHOST_TOKEN"] = token
            result = host.cli("lsp", "--connect", url)
            assert (result.returncode, result.stdout) == (1, "")
            assert complaint in result.stderr
            assert "wrong-token" not in result.stderr


def test_tls_is_verified(host, listen, tmp_path):
    cert, key = certificate(tmp_path)
    serve = listen("--tls-cert", cert, "--tls-key", key)
    assert serve.url.startswith("wss://")
    assert "certificate is not trusted" in host.cli("lsp", *serve.flags()).stderr
    assert "use wss://" in host.cli("lsp", *serve.flags(f"ws://127.0.0.1:{serve.port}")).stderr
    assert host.editor(arguments=[*serve.flags(), "--ca-file", cert]).create().thread["agent"] == "plain"


def test_tls_to_a_plain_listener_is_explained(host, listen):
    serve = listen()
    assert "use ws://" in host.cli("lsp", *serve.flags(f"wss://127.0.0.1:{serve.port}")).stderr


def test_beyond_loopback_it_needs_tls_or_the_override():
    """Only the check runs; nothing is bound."""

    def address(**settings):
        return asyncio.run(checked_address(ListenSettings(host="0.0.0.0", port=0, token="t", **settings)))

    with pytest.raises(HostError, match="--allow-plaintext"):
        address()
    assert address(allow_plaintext=True) == address(tls_cert="cert.pem") == "0.0.0.0"


def test_bad_settings_end_serve_with_the_reason(host, tmp_path):
    (short := tmp_path / "short").write_text("abc")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, exit_status, complaint in [
            (["--listen", "99999"], 2, "HOST:PORT"),
            (["--allow-plaintext"], 2, "needs --listen"),
            (["--listen", "0", "--token-file", str(short)], 1, "under 16 characters"),
            (["--listen", "0", "--tls-cert", str(short)], 1, f"Cannot use {short}"),
            (["--listen", str(taken.getsockname()[1])], 1, "Cannot listen on"),
        ]:
            result = host.cli("serve", *arguments)
            assert result.returncode == exit_status
            assert complaint in result.stderr


@pytest.mark.parametrize("flood", [False, True], ids=["quiet", "with full buffers"])
async def test_pings_notice_a_dead_link_at_both_ends(monkeypatch, flood):
    monkeypatch.setattr(websocket, "PING_EVERY", 0.05)
    monkeypatch.setattr(websocket, "PING_PATIENCE", 1)
    ended = asyncio.Event()

    async def face(name, options, reader, writer):
        await reader.read(1)
        network.flowing.clear()
        writer.write(b"x" * 50_000_000 * flood)
        await asyncio.gather(reader.read(), return_exceptions=True)
        writer.transport.abort()
        ended.set()

    async with listener.listening(ListenSettings(host="127.0.0.1", port=0, token="t"), face) as url:
        network = Proxy(int(url.rpartition(":")[2]))
        link = await connect_async(f"ws://127.0.0.1:{network.port}/lsp", **websocket.connect_options("t", None))
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.send(b"x")
            with pytest.raises(TimeoutError):
                await websocket.carry(link, *await asyncio.open_connection(sock=ours))
        await asyncio.wait_for(ended.wait(), PATIENCE)
        network.close()


def test_the_local_relay_imports_only_the_standard_library(host):
    env = host.env | {"PYTHONPROFILEIMPORTTIME": "1"}
    host.editor()
    command = [host.program, "lsp", "--path-map", "/a=/b"]
    imports = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=PATIENCE).stderr
    assert "threadhost.relay" in imports
    assert not [name for name in ("asyncio", "websockets", "attr", "click") if f" {name}\n" in imports]
