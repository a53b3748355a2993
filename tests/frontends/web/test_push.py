"""Web Push, against a stand-in for the push service that checks and decrypts what it gets."""

import base64
import contextlib
import http.server
import json
import os
import queue
import ssl
import sys
import threading

import http_ece
import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from support.serving import certificate, files_holding, status
from support.waiting import PATIENCE, until


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decoded(text):
    return base64.urlsafe_b64decode(text + "==")


class PushService(http.server.HTTPServer):
    def __init__(self, cert, key):
        super().__init__(("127.0.0.1", 0), Receiver)
        (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(cert, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url, self.status, self.received = f"https://127.0.0.1:{self.server_port}", 201, queue.Queue()
        self._key, self._secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)

    def subscription(self, path="/secret-path"):
        point = self._key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        return {
            "endpoint": self.url + path,
            "expirationTime": None,
            "keys": {"p256dh": encoded(point), "auth": encoded(self._secret)},
        }

    def next(self):
        """The next push's message. Its path, its sender's key and its claims are left in `last`."""
        path, headers, body = self.received.get(timeout=PATIENCE)
        assert len(body) <= 4096 and headers["Content-Encoding"] == "aes128gcm" and int(headers["TTL"]) > 0
        token, key = (part.strip()[2:] for part in headers["Authorization"].removeprefix("vapid ").split(","))
        signed, _, signature = token.rpartition(".")
        halves = (int.from_bytes(half) for half in (decoded(signature)[:32], decoded(signature)[32:]))
        sender = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decoded(key))
        sender.verify(utils.encode_dss_signature(*halves), signed.encode(), ec.ECDSA(hashes.SHA256()))
        self.last = {"path": path, "key": key, **json.loads(decoded(signed.partition(".")[2]))}
        return json.loads(http_ece.decrypt(body, private_key=self._key, auth_secret=self._secret))


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.put((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Location", "/moved")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def service(host, scratch):
    """Ask for it before the site, since the host reads its trusted certificates once."""
    host.env["SSL_CERT_FILE"] = (files := certificate(scratch))[0]
    with PushService(*files) as server, contextlib.ExitStack() as stack:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        yield server


def test_a_thread_that_waits_finishes_or_fails_is_pushed(service, host, site, phone, editor):
    site.turn_on(url="https://box.example:8443")
    assert phone.post("/push", subscription=service.subscription()).status == 200
    view = editor.create()
    editor.ask("thread/configure", view, title="😀" * 200)
    editor.start(
        view, ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}], ["ask", "c"], ["say", "😀", 5000]
    )
    assert service.next() == {"title": f"Needs you: {'😀' * 80}", "body": "deploy", "threadId": view.id}
    assert (service.last["sub"], service.last["aud"]) == ("https://box.example", service.url)
    assert service.last["key"] == json.load(phone.post("/session"))["pushKey"]
    editor.respond(view, view.asking()[0], "yes")
    assert service.next()["title"].startswith("Finished")
    editor.start(view, ["fail", -32603, "It broke"])
    assert "It broke" in service.next()["body"]


def test_nothing_is_pushed_while_someone_looks_nor_to_a_revoked_device(service, host, site, editor):
    revoked, kept = site.pair(), site.pair()
    for device in (revoked, kept):
        device.post("/push", subscription=service.subscription(f"/{device.id}"))
    host.cli("web", "revoke", revoked.id)
    view = editor.create()
    for focused, words in ((True, "seen"), (False, "unseen")):
        kept.open().send(method="threadhost/view/changed", params={"threadId": view.id, "focused": focused})
        kept.call("thread/list")
        editor.play(view, ["say", words])
        kept.link.close()
        until(lambda: status(host)["clients"] == 1, "the page to have gone")
    assert (service.next()["body"], service.last["path"]) == ("unseen", f"/{kept.id}")
    assert kept.post("/push/test").status == 200 and service.next()["body"] == "Notifications work."


@pytest.mark.parametrize(("answer", "stays"), [(410, False), (404, False), (500, True), (307, True)])
def test_only_a_subscription_that_is_gone_is_dropped(service, host, phone, answer, stays):
    service.status = answer
    phone.post("/push", subscription=service.subscription())
    assert b"push service" in phone.post("/push/test").read()
    assert (json.load(phone.post("/session"))["hasPush"], service.received.qsize()) == (stays, 1)
    assert "push service" in status(host)["web"]["pushProblem"]
    assert [name for name in files_holding(host, "secret-path") if "web.json" not in name] == []


def test_the_key_and_the_subscription_outlive_the_host(service, host, phone):
    phone.post("/push", subscription=service.subscription())
    key = json.load(phone.post("/session"))["pushKey"]
    host.stop()
    host.expect_client()
    phone.post("/push/test")
    assert service.next() and (service.last["key"], service.last["sub"]) == (key, "https://threadhost.invalid")


def test_a_subscription_needs_https_and_real_keys(service, phone):
    good = service.subscription()
    for change in (
        {"endpoint": good["endpoint"].replace("https", "http")},
        {"endpoint": "https://"},
        {"keys": {}},
        {"keys": {"p256dh": "AAAA", "auth": "AA"}},
        {"keys": {"p256dh": "", "auth": ""}},
    ):
        assert phone.post("/push", subscription=good | change).status == 400, change
    assert not json.load(phone.post("/session"))["hasPush"]


def test_the_notify_command_gets_the_threads_link(host, site, editor):
    copy = [sys.executable, "-c", "import os, sys; open('new', 'w').write(sys.stdin.read()); os.rename('new', 'told')"]
    host.configure(f"[notify]\ncommand = {json.dumps(copy)}")
    editor.play(view := editor.create(), ["say", "done"])
    until((host.root / "told").exists, "the command")
    assert json.loads((host.root / "told").read_text())["url"] == f"{site.url}/#/thread/{view.id}"
