"""Ways to deal with a command while it runs, on a pseudo-terminal or with pipes, and surroundings for it."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import termios

import pyte
import pytest

from support.repository import LINES, Repository
from support.waiting import PATIENCE, until
from support.worktrees import Project

# A shell gives its background jobs an ignored SIGINT, which the program would inherit from a test run started so.
LOG_IN = (
    "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL);"
    " os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
)
BRACKETED_PASTE = 2004 << 5  # pyte shifts the numbers of private modes


class Terminal:
    """A program on a terminal of its own. `text` is what a person would see there, with the scrollback."""

    def __init__(self, command, env, cwd, rows, columns):
        self.master, self.device = os.openpty()
        termios.tcsetwinsize(self.device, (rows, columns))
        self.screen = pyte.HistoryScreen(columns, rows, history=100_000)
        self._emulator = pyte.ByteStream(self.screen)
        self.raw, self._text = b"", ""
        env = {"TERM": "xterm-256color"} | env
        self.process = subprocess.Popen([sys.executable, "-c", LOG_IN, *command], stdin=self.device, env=env, cwd=cwd)

    @property
    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            data = os.read(self.master, 65536)
            self.raw += data
            self._emulator.feed(data)
        if self.screen.dirty:
            self.screen.dirty.clear()
            columns = range(self.screen.columns)
            scrolled = ["".join(row[column].data for column in columns) for row in self.screen.history.top]
            self._text = "\n".join(line.rstrip() for line in [*scrolled, *self.screen.display]).rstrip()
        return self._text

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.master)[3] & termios.ECHO)

    @property
    def marks_pastes(self):
        return (self.text, BRACKETED_PASTE in self.screen.mode)[1]

    def style_of(self, word):
        row = next(number for number, line in enumerate(self.screen.display) if word in line)
        return self.screen.buffer[row][self.screen.display[row].index(word)]

    def shows(self, wanted):
        try:
            until(lambda: wanted in self.text, repr(wanted))
        except AssertionError as error:
            raise AssertionError(f"{error}; the screen is:\n{self.text}") from None

    def type(self, keys):
        os.write(self.master, keys.encode())

    def paste(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~" if self.marks_pastes else text)

    def answer(self, prompt, line):
        """Wait until the cursor stands behind the prompt."""
        until(lambda: self.text.endswith(prompt) or self.process.poll() is not None, f"the prompt {prompt!r}")
        assert self.text.endswith(prompt), self.text
        before = self.text
        self.type(line + "\n")
        until(lambda: self.text != before, "the answer to be taken")

    def status(self):
        until(lambda: (self.text, self.process.poll())[1] is not None, "the command to end")
        assert "Traceback" not in self.text
        return self.process.returncode

    def close(self):
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.device)


@pytest.fixture
def terminal(host):
    """Takes threadhost's arguments. With `shell`, "$@" in that line stands for the whole command."""
    opened = []

    def start(*arguments, shell=None, env=None, rows=40, columns=100):
        host.expect_client()
        command = [*(["bash", "-c", shell, "bash"] if shell else []), host.program, *arguments]
        opened.append(Terminal(command, host.env | (env or {}), host.workspace, rows, columns))
        return opened[-1]

    yield start
    for one in opened:
        one.close()


class Piped(subprocess.Popen):
    seen = b""

    def prints(self, wanted):
        while wanted.encode() not in self.seen:
            assert select.select([self.stdout], [], [], PATIENCE)[0], f"gave up waiting for {wanted!r}"
            data = os.read(self.stdout.fileno(), 65536)
            assert data, f"stdout ended without {wanted!r}: {self.seen!r} {self.stderr.read()!r}"
            self.seen += data

    def finish(self):
        """The exit status, all of stdout, and stderr."""
        out, errors = self.communicate(timeout=PATIENCE)
        assert b"Traceback" not in errors, errors.decode()
        return self.returncode, (self.seen + (out or b"")).decode(), errors.decode()


@pytest.fixture
def piped(host):
    started = []

    def start(*arguments, **streams):
        host.expect_client()
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        started.append(Piped([host.program, *arguments], env=host.env, cwd=host.workspace, **streams))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def repository(host):
    return Repository(host.workspace, host.root).commit({"a.txt": LINES})


@pytest.fixture
def project(host):
    return Project(host)


@pytest.fixture
def no_real_agents(host):
    """A PATH with git alone, so that no built-in agent is found or installed."""
    (programs := host.root / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    host.env["PATH"] = str(programs)
