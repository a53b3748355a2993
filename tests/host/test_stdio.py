"""A relay works on whatever its editor gives it as stdin and stdout, lent to the host or copied."""

import contextlib
import json
import os
import signal
import socket
import subprocess

import psutil
import pytest

from support.waiting import PATIENCE, until

HELLO = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}\n'


def pipe(_):
    return os.pipe()


def socket_pair(_):
    return tuple(end.detach() for end in socket.socketpair())


def half_shut_socket_pair(_):
    """As Bun makes them."""
    reading, writing = socket.socketpair()
    reading.shutdown(socket.SHUT_WR)
    return reading.detach(), writing.detach()


def two_way_fifo(folder):
    os.mkfifo(path := folder / os.urandom(4).hex())
    both = os.open(path, os.O_RDWR)
    return both, os.dup(both)


@pytest.fixture
def relay(host):
    """Starts `threadhost acp` on two descriptors, which it takes over."""
    with contextlib.ExitStack() as stack:

        def start(stdin, stdout):
            host.expect_client()
            process = subprocess.Popen([host.program, "acp"], stdin=stdin, stdout=stdout, env=host.env)
            stack.enter_context(process)
            stack.callback(process.kill)
            for number in {stdin, stdout}:
                os.close(number)
            return process

        yield start


@pytest.fixture
def attached(host, relay):
    """A relay that has answered one request, with the editor's ends of its stdin and stdout."""
    with contextlib.ExitStack() as stack:

        def attach(channel):
            (stdin, requests), (replies, stdout) = channel(host.root), channel(host.root)
            process = relay(stdin, stdout)
            requests = stack.enter_context(os.fdopen(requests, "wb", 0))
            replies = stack.enter_context(os.fdopen(replies, "rb"))
            requests.write(HELLO)
            assert json.loads(replies.readline())["result"]["protocolVersion"] == 1
            return process, requests, replies

        yield attach


@pytest.mark.parametrize("channel", [pipe, socket_pair, half_shut_socket_pair])
def test_messages_do_not_pass_through_the_relay(attached, channel):
    process, requests, replies = attached(channel)
    process.send_signal(signal.SIGSTOP)
    until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED, "the relay to stop")
    requests.write(b'{"jsonrpc": "2.0", "id": 2, "method": "session/list", "params": {}}\n')
    assert json.loads(replies.readline())["result"]["sessions"] == []


@pytest.mark.parametrize("channel", [pipe, socket_pair])
@pytest.mark.parametrize("ending", ["relay killed", "stdin closed", "stdout closed"])
@pytest.mark.processes
def test_the_host_lets_go_of_everything(host, editor, attached, channel, ending):
    def held():
        return {file for file in os.listdir(f"/proc/{pid}/fd") if os.path.exists(f"/proc/{pid}/fd/{file}")}

    pid = host.pid()
    editor.call("threadhost/thread/list", {})
    before = held()
    process, requests, replies = attached(channel)
    if ending == "relay killed":
        process.kill()
    elif ending == "stdin closed":
        requests.close()
    else:
        replies.close()
        with contextlib.suppress(BrokenPipeError):
            requests.write(HELLO)
    assert process.wait(PATIENCE) == (-signal.SIGKILL if ending == "relay killed" else 0)
    assert replies.closed or replies.read() == b""
    until(lambda: held() <= before, "the host to close its descriptors")


@pytest.mark.processes
def test_an_agent_does_not_inherit_an_editors_pipes(host, editor, attached):
    process, _, replies = attached(pipe)
    editor.start(editor.create(), ["gate", "never"])
    host.at_gate("never")
    process.kill()
    assert replies.read() == b""


def test_the_last_reply_is_whole_before_the_relay_exits(attached):
    process, requests, replies = attached(pipe)
    longer_than_a_pipe = "x" * 200_000
    requests.write(json.dumps({"jsonrpc": "2.0", "id": longer_than_a_pipe, "method": "nothing"}).encode() + b"\n")
    requests.close()
    start = replies.read(1)
    assert process.poll() is None
    assert json.loads(start + replies.read())["id"] == longer_than_a_pipe


def test_a_shell_gets_its_pipe_back_as_it_was(relay):
    (stdin, requests), (replies, stdout) = os.pipe(), os.pipe()
    with os.fdopen(os.dup(stdout), "wb") as shells_end, os.fdopen(replies, "rb"):
        os.close(requests)
        assert relay(stdin, stdout).wait(PATIENCE) == 0
        assert os.get_blocking(shells_end.fileno())


def test_a_fifo_that_is_open_both_ways_works(attached):
    process, _, _ = attached(two_way_fifo)
    assert process.poll() is None


def test_one_socket_works_as_both(relay):
    ours, theirs = socket.socketpair()
    both = theirs.detach()
    relay(both, both)
    with ours, ours.makefile("rb") as replies:
        ours.sendall(HELLO)
        assert json.loads(replies.readline())["id"] == 1


def test_files_work(host, relay):
    (host.root / "in").write_bytes(HELLO)
    process = relay(os.open(host.root / "in", os.O_RDONLY), os.open(host.root / "out", os.O_WRONLY | os.O_CREAT))
    assert process.wait(PATIENCE) == 0
    assert json.loads((host.root / "out").read_bytes())["id"] == 1
