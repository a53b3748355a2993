"""The standard tools, called by an agent, with a real language server behind them."""

import json

import pytest

from editors.neovim.driver import PLUGIN, ROOT
from editors.neovim.tool_agent import LIBRARY, MAIN


def test_the_definitions_are_the_standard_ones(nvim):
    standard = json.loads((ROOT / "docs" / "standard-tools.json").read_text())
    assert {"tools": nvim.lua("dofile(...)", str(PLUGIN / "lua/threadhost/tools/definitions.lua"))} == standard


def test_lookups(agent, server):
    declaration, use = "library.lua:4:12: function M.greet(name)", "main.lua:2:21: print('é😀', library.greet('you'))"
    assert agent.call("definition", path="main.lua", line=2, symbol="greet") == declaration
    assert agent.call("definition", path="main.lua", line=2, column=21) == declaration
    assert agent.call("references", path="library.lua", line=4, symbol="greet") == f"{declaration}\n{use}"
    assert agent.call("definition", path="library.lua", line=2) == "No definition found."
    outline = agent.call("symbols", path="library.lua").split("\n")
    assert outline[:3] == [
        "library.lua:1:7: object M",
        "library.lua:4:12: function M.greet",
        "library.lua:4:18: constant name in M.greet",
    ]
    assert agent.call("symbols", path="library.lua", query="GREET") == outline[1]
    assert "library.lua:4:12: field greet" in agent.call("symbols", query="greet").split("\n")


def test_rename_and_format_save_all_but_what_the_user_had_changed(host, nvim, agent, server):
    nvim.keys("<C-w>h:edit main.lua<CR>Go-- mine<Esc>")
    renamed = agent.call("rename", path="library.lua", line=4, symbol="greet", newName="hail")
    assert renamed == "Renamed to hail in 2 file(s):\nlibrary.lua\nmain.lua (not saved: it has unsaved changes)"
    assert (host.workspace / "library.lua").read_text() == LIBRARY.replace("greet", "hail")
    assert (host.workspace / "main.lua").read_text() == MAIN
    assert nvim.buffer("main.lua") == MAIN.replace("greet", "hail") + "-- mine"
    (host.workspace / "messy.lua").write_text("print( 1,2 )\n")
    assert agent.call("format", path="messy.lua") == "Formatted messy.lua."
    assert (host.workspace / "messy.lua").read_text() == "print(1, 2)\n"
    assert agent.call("format", path="messy.lua") == "No changes to messy.lua."


def test_rename_refuses_what_is_no_name_and_reports_a_reserved_word(host, agent, server):
    position = {"path": "library.lua", "line": 4, "symbol": "greet"}
    for name in ("bad name", "", "1st", "a-b", "a()", "a\nb"):
        assert "not a valid name" in agent.refused("rename", newName=name, **position)
    assert (host.workspace / "library.lua").read_text() == LIBRARY
    errors = agent.call("rename", newName="end", **position).partition("These files now have errors:\n")[2]
    assert "library.lua:4:12: error: " in errors


def test_a_call_is_shown_with_its_symbol_and_file(nvim, agent):
    agent.refused("references", path="main.lua", line=9, symbol="greet")
    nvim.shows("✗ editor: references greet main.lua:9\n")
    for dialect in ("claude", "codex"):
        nvim.enter(f"new {dialect}")
        agent.refused("rename", path="main.lua", line=9, symbol="greet", newName="hail")
        nvim.shows("✗ editor: rename greet → hail main.lua:9\n")


def test_open_files_has_the_cursor_or_the_selection(nvim, agent):
    assert agent.call("open_files") == "No open files."
    nvim.keys("<C-w>h:edit library.lua<CR>x:edit main.lua<CR>j0f,<C-w>l")
    listed = "library.lua (unsaved)\nmain.lua (active)\n\n"
    assert agent.call("open_files") == listed + "Cursor: main.lua:2:11"
    nvim.keys("<C-w>hF'hvh")
    assert agent.call("open_files") == listed + "Selection: main.lua:2:8-2:10\né😀"


def test_show_location_never_takes_the_keyboard(host, nvim, agent):
    shown = "vim.fn.line('.', vim.fn.bufwinid(...))"
    place = nvim.place()
    assert agent.call("show_location", path="library.lua", line=4, endLine=6) == "Showing library.lua:4."
    assert (nvim.place(), nvim.lua(shown, "library.lua")) == (place, 4)
    nvim.keys("<C-w>hA")
    agent.call("show_location", path="main.lua", line=2)
    assert (nvim.place(), nvim.lua(shown, "main.lua")) == ((str(host.workspace / "library.lua"), 4), 2)


def test_failures_name_their_cause(host, agent):
    (host.root / "outside.txt").write_text("")
    (host.workspace / "link.txt").symlink_to(host.root / "outside.txt")
    assert agent.refused("hover", path="gone.lua", line=1) == "There is no file gone.lua."
    assert "outside the workspace" in agent.refused("format", path="../outside.txt")
    assert "outside the workspace" in agent.refused("show_location", path="link.txt")
    assert "past the end" in agent.refused("hover", path="main.lua", line=3)
    assert "local library = " in agent.refused("hover", path="main.lua", line=1, symbol="greet")
    assert '"line"' in agent.refused("hover", path="main.lua")
    assert '"line"' in agent.refused("hover", path="main.lua", line="2")
    assert '"query"' in agent.refused("symbols")
    assert "No language server" in agent.refused("format", path="main.lua")


HELD_FORMATTER = """
    vim.lsp.start({ name = 'held', cmd = function()
      return {
        request = function(method, _, reply)
          if method == 'initialize' then reply(nil, { capabilities = { documentFormattingProvider = true } }) end
          if method == 'textDocument/formatting' then
            local start = { line = 0, character = 0 }
            local edit = { range = { start = start, ['end'] = start }, newText = '--\\n' }
            _G.release = function() reply(nil, { edit }) end
          end
          return true, 1
        end,
        notify = function() return true end, is_closing = function() return false end, terminate = function() end,
      }
    end })
"""


@pytest.fixture
def held_format(nvim, agent):
    """A `format` call whose language server answers only on `release()`."""
    nvim.keys("<C-w>h:edit main.lua<CR>")
    nvim.lua(HELD_FORMATTER)
    arguments = {"path": "main.lua"}
    nvim.start(["announce", "c", "format", arguments], ["invoke", "c", "format", arguments])
    nvim.wait("_G.release ~= nil")


def test_a_result_finished_while_disconnected_is_handed_in(host, nvim, held_format):
    nvim.lua("vim.lsp.get_clients({ name = 'threadhost' })[1]:stop(true); release()")
    nvim.ended(1)
    assert host.log(invoked="c")[0]["reply"]["result"]["content"][0]["text"] == "Formatted main.lua."
    assert (host.workspace / "main.lua").read_text() == "--\n" + MAIN


def test_a_withdrawn_call_edits_nothing(host, nvim, held_format):
    nvim.command("Threadhost stop")
    nvim.ended(1)
    nvim.lua("release()")
    assert nvim.buffer("main.lua") + "\n" == MAIN


def test_an_edit_for_text_that_the_user_has_changed_since_is_dropped(host, nvim, held_format):
    nvim.keys("x")
    nvim.lua("release()")
    nvim.ended(1)
    assert "changed meanwhile" in host.log(invoked="c")[0]["reply"]["result"]["content"][0]["text"]
    assert nvim.buffer("main.lua") + "\n" == MAIN[1:]
