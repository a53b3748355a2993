"""Real Neovim with the plugin, driven by keys and commands."""

import os
from pathlib import Path

from support.peer import Peer
from support.scripts import script
from support.waiting import PATIENCE, until

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
PLUGIN = ROOT / "extensions" / "neovim"
PROGRAM = os.environ.get("NEOVIM", "nvim")


class Neovim(Peer):
    def __init__(self, host, cwd=None, **options):
        self.host = host
        host.expect_client()
        command = [PROGRAM, "--clean", "--headless", "-n", "--cmd", "set columns=160 lines=50"]
        command += ["--cmd", f"lua vim.opt.runtimepath:prepend([[{PLUGIN}]])", "-S", str(HERE / "remote.lua")]
        super().__init__(command, host.env, cwd or host.workspace, headers=False)
        self.lua("require('threadhost').setup(...)", {"cmd": [host.program, "lsp"]} | options)

    def lua(self, code, *arguments):
        return self.call("lua", {"code": code, "arguments": arguments})

    def wait(self, code, *arguments):
        return until(lambda: self.lua(code, *arguments), code)

    def command(self, line):
        self.lua("vim.cmd(...)", line)

    def keys(self, keys):
        """Type, and wait until Neovim has taken every key."""
        self.lua("vim.g.typed = false; vim.api.nvim_input(... .. '<Cmd>let g:typed = v:true<CR>')", keys)
        self.wait("vim.g.typed")

    def quit(self):
        self.begin("lua", {"code": "vim.cmd('qall!')", "arguments": []})
        self.process.wait(PATIENCE)

    def thread(self):
        return self.lua("vim.tbl_get(require('threadhost.threads').current() or {}, 'state', 'thread')")

    def enter(self, command="new"):
        """Run a subcommand that leads to another thread, and return its id."""
        before = (self.thread() or {}).get("id")
        self.command(f"Threadhost {command}")
        return self.entered(before)

    def entered(self, before=None):
        until(lambda: (self.thread() or {}).get("id") not in (None, before), "a thread to open")
        self.keys("<C-\\><C-n>")
        return self.thread()["id"]

    def turns(self):
        return self.lua("require('threadhost.threads').current().state:turns_where()")

    def ended(self, count):
        until(lambda: sum("endedAt" in turn for turn in self.turns()) >= count, f"{count} turn(s) to end")
        return self.turns()[count - 1]

    def start(self, *steps):
        self.command(f"Threadhost send {script(*steps)}")

    def play(self, *steps):
        count = len(self.turns())
        self.start(*steps)
        return self.ended(count + 1)

    def buffer(self, name):
        return self.lua("table.concat(vim.fn.getbufline(vim.fn.bufnr(...), 1, '$'), '\\n')", name)

    def conversation(self):
        return self.buffer(f"^threadhost://{self.thread()['id'][:8]}$")

    def draft(self):
        return self.buffer(f"^threadhost://{self.thread()['id'][:8]}/prompt$")

    def shows(self, text):
        until(lambda: text in self.conversation(), f"the conversation to show {text!r}")

    def point_at(self, text):
        """Put the cursor on the last ``text`` in the conversation."""
        self.shows(text)
        before = self.conversation().rpartition(text)[0].split("\n")
        self.lua("vim.api.nvim_set_current_win(require('threadhost.ui.panel').window('conversation'))")
        self.lua("vim.api.nvim_win_set_cursor(0, {...})", len(before), len(before[-1].encode()))

    def place(self):
        """The current buffer's name and the cursor's line."""
        return tuple(self.lua("{ vim.api.nvim_buf_get_name(0), vim.fn.line('.') }"))

    def bar(self, role):
        code = """
            local win = require('threadhost.ui.panel').window(...)
            local options = { winid = win, use_winbar = true, maxwidth = 200 }
            return vim.api.nvim_eval_statusline(vim.wo[win].winbar, options).str
        """
        return self.lua(code, role)

    def status(self):
        return self.lua("require('threadhost').status()")

    def dialog(self):
        return self.wait("require('ui').dialog")

    def choose(self, text):
        labels = self.dialog()["labels"]
        matching = [position for position, label in enumerate(labels, 1) if text in label]
        assert matching, f"{text!r} is not among {labels}"
        self.lua("require('ui').answer(...)", matching[0])

    def type_answer(self, text):
        self.dialog()
        self.lua("require('ui').answer(...)", text)

    def report(self, text):
        """The report window's text, once it holds ``text``."""
        code = "vim.bo.filetype == 'threadhost-report' and table.concat(vim.fn.getline(1, '$'), '\\n') or ''"
        until(lambda: text in self.lua(code), f"the report to show {text!r}")
        return self.lua(code)

    def take(self, choice):
        """Press the number of a choice in the report window."""
        self.keys(self.report(f". {choice}").rpartition(f". {choice}")[0][-1])

    def composing(self):
        """The text in the floating window, once that is open."""
        self.wait("vim.startswith(vim.fn.bufname(), 'threadhost://text/')")
        return self.buffer("%")

    def notices(self):
        return self.lua("require('ui').notices")

    def notified(self, text):
        return until(lambda: [n["message"] for n in self.notices() if text in n["message"]], f"the notice {text!r}")[-1]

    def errors(self):
        """Lua errors, which in a callback would otherwise pass unseen."""
        messages = self.lua("vim.fn.execute('messages')")
        return [n["message"] for n in self.notices() if n["error"]] + ([messages] if "traceback" in messages else [])


def tool_call(call, title, **fields):
    return ["update", "tool_call", {"toolCallId": call, "title": title, **fields}]


def finished(call):
    return ["update", "tool_call_update", {"toolCallId": call, "status": "completed"}]
