"""The `diagnostics` tool never takes a report on earlier text, or no report, for a clean file."""

import pytest

from editors.neovim.driver import HERE
from editors.neovim.tool_agent import MAIN
from support.repository import Repository

SILENT = (
    "Not checked: a.txt (held has not reported on the present text; it may be slow, or silent when nothing changes)"
)
PYRIGHT = """
    local capabilities = { textDocument = { diagnostic = { dynamicRegistration = ... } } }
    vim.lsp.config('pyright', { cmd = { 'basedpyright-langserver', '--stdio' }, filetypes = { 'python' },
                                root_dir = vim.fn.getcwd(), capabilities = capabilities })
    vim.lsp.enable('pyright')
"""


def limits(nvim, **milliseconds):
    code = "local check = require('threadhost.tools.check'); check.limits = vim.tbl_extend('force', check.limits, ...)"
    nvim.lua(code, milliseconds)


class HeldCall:
    """A call for a.txt, which had the error "old" until it changed on disk. Its server reports when told to."""

    def __init__(self, host, nvim, **capabilities):
        self.host, self.nvim = host, nvim
        (host.workspace / "a.txt").write_text("before\n")
        limits(nvim, report=60000, busy=60000, quiet=0)
        nvim.lua(
            "local path, capabilities = ...; loadfile(path)(capabilities)", str(HERE / "held_server.lua"), capabilities
        )
        nvim.keys("<C-w>h:edit a.txt<CR>")
        nvim.wait("#require('held').opened == 1")
        if not capabilities:
            self.server("publish", 1, ["old"], True)
        call = ["c", "diagnostics", {"path": "a.txt"}]
        # Written before the turn, so that Neovim cannot also reload it half-written.
        (host.workspace / "a.txt").write_text("afterwards\n")
        nvim.start(["announce", *call], ["invoke", *call])
        nvim.wait("#require('held').opened == 2")

    def server(self, function, *arguments):
        """Act as the server, then let the tool look at the result twice."""
        self.nvim.lua(f"require('held').{function}(...)", *arguments)
        if not self.host.log(invoked="c"):
            self.nvim.lua("vim.g.polled = false; vim.defer_fn(function() vim.g.polled = true end, 60)")
            self.nvim.wait("vim.g.polled")

    def answer(self):
        self.nvim.ended(1)
        return self.host.log(invoked="c")[0]["reply"]["result"]["content"][0]["text"]


@pytest.mark.parametrize("versioned", [True, False], ids=["versioned", "unversioned"])
def test_a_slow_server_is_waited_for(host, nvim, agent, versioned):
    call = HeldCall(host, nvim)
    call.server("publish", 1, [], False)  # Its answer to the reload's `didClose`.
    call.server("publish", 1, ["late, on the old text"], True)
    call.server("progress", "begin")
    call.server("publish", 2, [], versioned)
    call.server("publish", 2, ["new"], versioned)
    call.server("progress", "end")
    assert call.answer() == "a.txt:1:1: error: new"


def test_a_server_that_does_not_report_in_time_is_named_and_its_later_report_is_used(host, nvim, agent):
    call = HeldCall(host, nvim)
    limits(nvim, report=0)
    assert call.answer() == f"a.txt:1:1: error: old (may be out of date)\n\n{SILENT}"
    call.server("publish", 1, [], False)
    assert agent.call("diagnostics", path="a.txt") == SILENT
    call.server("publish", 2, [], True)
    assert agent.call("diagnostics", path="a.txt") == "No diagnostics."


@pytest.mark.parametrize(
    ("reply", "expected"),
    [([["new"]], "a.txt:1:1: error: new"), ([[], -32603], "Not checked: a.txt (held failed: No luck)")],
    ids=["answers", "fails"],
)
def test_a_server_that_can_be_pulled_is_asked_and_asked_again_if_it_cancels(host, nvim, agent, reply, expected):
    call = HeldCall(host, nvim, diagnosticProvider={"interFileDependencies": False})
    for arguments in ([[], -32802], reply):
        nvim.wait("#require('held').pulls > 0")
        call.server("answer", *arguments)
    assert call.answer() == expected


def test_a_build_that_a_server_runs_on_save_is_started_and_waited_for(host, nvim, agent):
    call = HeldCall(host, nvim, diagnosticProvider={"interFileDependencies": False})
    nvim.wait("#require('held').pulls > 0 and require('held').saves > 0")
    call.server("progress", "begin")
    call.server("answer", [])
    call.server("publish", 2, ["from the build"], True)
    call.server("progress", "end")
    assert (call.answer(), nvim.lua("require('held').saves")) == ("a.txt:1:1: error: from the build", 1)


@pytest.mark.parametrize("pull", [True, False], ids=["pulled", "published"])
def test_basedpyright_on_a_file_that_already_has_a_warning(host, nvim, agent, pull):
    if pull and not nvim.lua("vim.fn.has('nvim-0.12')"):
        pytest.skip("basedpyright offers pulls only by dynamic registration, which Neovim 0.11 lacks")
    clean, broken = "import os\n\ncount: int = 1\n", 'import os\n\ncount: int = "one"\n'
    Repository(host.workspace, host.root).commit({"a.py": clean})
    limits(nvim, report=60000, busy=60000)
    nvim.lua(PYRIGHT, pull)
    nvim.keys("<C-w>h:edit a.py<CR>")

    def found(*before, **arguments):
        return [line.split(": ")[:2] for line in agent.call("diagnostics", *before, **arguments).split("\n")]

    warning = ["a.py:1:8", "warning"]
    assert found(path="a.py") == [warning]
    assert found(["disk", "a.py", broken], path="a.py") == [["a.py:3:14", "error"], warning]
    assert found(["disk", "a.py", clean], path="a.py") == [warning]
    assert found(["disk", "new.py", broken], severity="error") == [["new.py:3:14", "error"]]


def test_what_has_no_server_is_not_called_clean(host, nvim, agent):
    Repository(host.workspace, host.root).commit({"a.txt": ""})
    limits(nvim, attach=0)
    assert agent.call("diagnostics").startswith("Nothing was checked")
    written = [["disk", name, "x"] for name in ("b.txt", "a.txt")]
    assert agent.call("diagnostics", *written) == "Not checked: a.txt, b.txt (no language server is attached)"
    nvim.lua(
        "vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), vim.fn.bufnr('a.txt'), {...})",
        {"lnum": 0, "col": 0, "message": "old"},
    )
    assert agent.call("diagnostics", ["disk", "a.txt", "fixed"]).startswith(
        "a.txt:1:1: error: old (may be out of date)"
    )
    many = [["disk", f"{number}.txt", "x"] for number in range(51)]
    assert "changed files after the first 50" in agent.call("diagnostics", *many)


def test_diagnostics_describe_the_file_as_the_agent_left_it(agent, server):
    broken = ["disk", "main.lua", "print('é😀', missing)\n"]
    expected = "main.lua:1:13: warning: Undefined global `missing`. [Lua Diagnostics. undefined-global]"
    assert agent.call("diagnostics", broken, path="main.lua") == expected
    assert agent.call("diagnostics", severity="error") == "No diagnostics."
    assert agent.call("diagnostics", ["disk", "main.lua", MAIN]) == "No diagnostics."


def test_diagnostics_from_any_source_are_sorted_and_capped(nvim, agent):
    nvim.keys("<C-w>h:edit main.lua<CR>")
    found = [{"lnum": 0, "col": 0, "severity": 2, "message": f"w{number:03}"} for number in range(202)]
    found += [{"lnum": 1, "col": 0, "severity": 1, "message": "two\nlines", "source": "lint", "code": 7}] * 2
    nvim.lua("vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), 0, ...)", found)
    lines = agent.call("diagnostics").split("\n")
    assert lines[:2] == ["main.lua:2:1: error: two lines [lint 7]", "main.lua:1:1: warning: w000"]
    assert lines[200:] == ["... and 3 more"]
