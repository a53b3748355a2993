"""Real Zed on a virtual screen, driven by the keyboard and read by OCR."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.waiting import until

EXTENSION = Path(__file__).parents[3] / "extensions" / "zed"
SCALE = 2  # OCR needs large letters
SLOW = 90

SETTINGS = {
    "telemetry": {"diagnostics": False, "metrics": False},
    "auto_update": False,
    "auto_install_extensions": {"html": False},
    "server_url": "http://127.0.0.1:9",
    "edit_predictions": {"provider": "none"},
    "session": {"trust_all_worktrees": True},
    "languages": {"Markdown": {"prettier": {"allowed": False}}},
    "theme": "One Light",
    "cursor_blink": False,
    "agent": {"default_width": 560},
    "global_lsp_settings": {"notifications": {"dismiss_timeout_ms": 1}},  # a message that would vanish is never seen
    "project_panel": {"starts_open": False},
}
KEYS = {
    "f6": ["agent::NewExternalAgentThread", {"agent": {"custom": {"name": "threadhost"}}}],
    "f7": "agent::OpenHistory",
}


class Zed:
    def __init__(self, host):
        self.host = host
        self.prefix = Path(os.environ["THREADHOST_TEST_ZED"])
        self.log = host.root / "zed.log"
        self.process = None
        # With -r keys do not repeat. On a busy machine one can stay down long enough, and garble what a test types.
        xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset", "-r"]
        self.screen = subprocess.Popen(xvfb, stdout=subprocess.PIPE)
        self.env = host.env | {
            "DISPLAY": f":{self.screen.stdout.readline().decode().strip()}",
            "SHELL": "/bin/sh",
            "XDG_RUNTIME_DIR": str(host.root),
            "ZED_ALLOW_ROOT": "true",
            "ZED_ALLOW_EMULATED_GPU": "1",
            "VK_ICD_FILENAMES": str(next(self.prefix.glob("share/vulkan/icd.d/lvp_icd*.json"))),
            "OMP_THREAD_LIMIT": "1",
        }

    def install(self, settings, on_path=True, by_setup=False):
        config = self.host.root / ".config/zed"
        config.mkdir(parents=True)
        (config / "settings.json").write_text(json.dumps(SETTINGS | settings))
        (config / "keymap.json").write_text(json.dumps([{"bindings": KEYS}]))
        if by_setup:
            assert "Installed the extension" in self.host.cli("setup", "zed", "--install").stdout
        else:
            (installed := self.host.root / ".local/share/zed/extensions/installed/threadhost").mkdir(parents=True)
            for name in ("extension.toml", "extension.wasm"):
                shutil.copy(EXTENSION / name, installed)
        # Zed takes PATH from a login shell.
        self.env["PATH"] = f"{Path(self.host.program).parent}:/usr/bin:/bin" if on_path else "/usr/bin:/bin"
        (self.host.root / ".profile").write_text(f"export PATH={shlex.quote(self.env['PATH'])}\n")

    def open(self, file):
        command = [self.prefix / "lib/zed/zed-editor", self.host.workspace, file]
        for attempts_left in (1, 0):  # Now and then Zed draws nothing under Xvfb.
            with open(self.log, "wb") as log:
                self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, start_new_session=True)
            try:
                until(lambda: "Rendered first frame" in self.log.read_text(), "Zed's first frame", SLOW)
                window = self.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "dev.zed.Zed").split()[0]
                self.run("xdotool", "windowmove", window, "0", "0", "windowsize", window, "1280", "800")
                self.run("xdotool", "windowfocus", window, "mousemove", "300", "400")
                self.sees(file.name)
                return
            except (subprocess.TimeoutExpired, AssertionError):
                self.quit()
                if not attempts_left:
                    raise

    def reopen_until(self, condition, what):
        """A file that Zed opened before it had compiled the extension gets no language server."""

        def attempt():
            self.press("ctrl+w")
            self.loses("Plain")
            self.press("ctrl+shift+t")
            self.sees("Plain")
            return condition()

        return until(lambda: condition() or attempt(), what, SLOW)

    def run(self, *command, stdin=None):
        return subprocess.run(command, env=self.env, input=stdin, capture_output=True, check=True, timeout=SLOW).stdout

    def press(self, *keys):
        self.run("xdotool", "key", "--delay", "200", *keys)

    def type(self, text):
        self.run("xdotool", "type", "--delay", "30", text)

    def screenshot(self, path):
        self.run("import", "-window", "root", path)

    def words(self):
        """Each word on the screen, with its centre."""
        black_on_white = ["-resize", f"{SCALE * 100}%", "-colorspace", "Gray", "-threshold", "70%", "-depth", "8"]
        picture = self.run("convert", "x:root", *black_on_white, "pgm:-")
        table = self.run("tesseract", "-", "-", "--psm", "11", "tsv", stdin=picture).decode()
        rows = [row.split("\t")[6:] for row in table.splitlines()[1:]]
        return [
            (text, (int(x) + int(width) // 2) // SCALE, (int(y) + int(height) // 2) // SCALE)
            for x, y, width, height, _, text in rows
            if text.strip()
        ]

    def find(self, phrase):
        # With no window manager, Zed may draw nothing until an event reaches it.
        self.run("xdotool", "mousemove_relative", "1", "0", "sleep", "0.2", "mousemove_relative", "--", "-1", "0")
        words, wanted = self.words(), phrase.split()
        for start, (_, x, y) in enumerate(words):
            found = words[start : start + len(wanted)]
            if phrase in " ".join(word for word, _, _ in found) and wanted[0] in found[0][0]:
                return x, y
        return None

    def sees(self, phrase):
        return until(lambda: self.find(phrase), f"'{phrase}' on the screen", SLOW)

    def loses(self, phrase):
        until(lambda: not self.find(phrase), f"'{phrase}' to leave the screen", SLOW)

    def click(self, phrase):
        x, y = self.sees(phrase)
        self.run("xdotool", "mousemove", str(x), str(y), "sleep", "0.5", "click", "1")

    def expand(self, title):
        """A call's card opens only by the arrow at its right end."""
        _, y = self.sees(title)
        self.run("xdotool", "mousemove", "1250", str(y), "sleep", "0.5", "click", "1")

    def code_action(self, phrase):
        """Of the whole file. The menu opens only once the server has answered."""
        self.press("ctrl+a")
        until(lambda: self.press("ctrl+period") or self.find(phrase) or self.find(phrase), "the code action", SLOW)
        self.press("Return")

    def quit(self):
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


@pytest.fixture
def zed(host, request):
    """Leaves the logs of Zed, the host and the agent, and the last screen, in the cache folder, under zed-runs."""
    zed = Zed(host)
    yield zed
    evidence = zed.prefix.parent / "zed-runs" / request.node.name
    evidence.mkdir(parents=True, exist_ok=True)
    for log in filter(Path.exists, (zed.log, host.home / "host.log", host.state / "log.jsonl")):
        shutil.copy(log, evidence)
    zed.screenshot(evidence / "screen.png")
    zed.quit()
    zed.screen.terminate()
    zed.screen.wait()
