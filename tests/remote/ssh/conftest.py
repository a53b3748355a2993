"""A real sshd on loopback, behind a network that a test can stall or cut."""

import contextlib
import os
import shlex
import socket
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from support.peer import start_process
from support.proxy import Proxy
from support.waiting import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Box:
    """The machine that the host runs on. Its sshd admits one scratch key, to the scratch installation."""

    def __init__(self, host, cleanup):
        self._host, self._cleanup = host, cleanup
        self._programs = Path(os.environ["THREADHOST_TEST_OPENSSH"], "bin")
        (folder := host.root / "ssh").mkdir()
        for key in ("box", "user"):
            subprocess.run([self._programs / "ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
        self.network = Proxy(self._start_sshd(folder))
        cleanup.callback(self.network.close)
        (folder / "known_hosts").write_text(f"box {(folder / 'box.pub').read_text()}")
        self._config = _write_config(
            folder / "ssh_config",
            HostName="127.0.0.1",
            Port=self.network.port,
            HostKeyAlias="box",
            IdentityFile=folder / "user",
            IdentitiesOnly="yes",
            IdentityAgent="none",
            UserKnownHostsFile=folder / "known_hosts",
            GlobalKnownHostsFile="none",
            BatchMode="yes",
        )

    def _start_sshd(self, folder):
        port, log = free_port(), folder / "sshd.log"
        config = _write_config(
            folder / "sshd_config",
            ListenAddress=f"127.0.0.1:{port}",
            HostKey=folder / "box",
            AuthorizedKeysFile=folder / "user.pub",
            AuthenticationMethods="publickey",
            StrictModes="no",
            PermitUserRC="no",
            PidFile="none",
            SetEnv=f'"HOME={self._host.root}" "THREADHOST_HOME={self._host.home}"',
        )
        log.touch()
        sshd = self._run([self._programs / "sshd", "-D", "-f", config, "-E", log])
        until(lambda: "Server listening" in log.read_text() or sshd.poll() is not None, "sshd to listen")
        assert sshd.poll() is None, log.read_text()
        return port

    def _run(self, command):
        process = self._cleanup.enter_context(subprocess.Popen(command, env={}, stdin=subprocess.DEVNULL))
        self._cleanup.callback(process.terminate)
        return process

    def ssh(self, *arguments):
        return [str(self._programs / "ssh"), "-F", str(self._config), *arguments]

    @contextlib.contextmanager
    def reached_by_ssh(self):
        """Editors that the test starts meanwhile run `ssh -T box threadhost ...`."""

        def start(command, env, cwd):
            self._host.expect_client()
            return start_process(self.ssh("-T", "box", shlex.join(command)), {}, cwd)

        with mock.patch.object(self._host, "start", start):
            yield

    def forward(self, port):
        """The local end of a tunnel to that port."""
        near = free_port()
        self._run(self.ssh("-N", "-L", f"127.0.0.1:{near}:127.0.0.1:{port}", "box"))

        def is_open():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", near)) == 0

        until(is_open, "the tunnel")
        return near


def _write_config(path, **settings):
    path.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    return path


@pytest.fixture
def box(host):
    with contextlib.ExitStack() as cleanup:
        yield Box(host, cleanup)
