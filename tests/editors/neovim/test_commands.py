"""Setup, the command itself, and choosing and managing threads."""

import json
import re

import pytest

from editors.neovim.driver import PLUGIN
from support.waiting import until


def complete(nvim, line):
    return nvim.lua("vim.fn.getcompletion(..., 'cmdline')", line)


def test_nothing_loads_or_starts_before_the_first_command(nvim):
    assert nvim.status() == ""
    loaded = nvim.lua("vim.tbl_keys(package.loaded)")
    assert sorted(name for name in loaded if name.startswith("threadhost")) == ["threadhost", "threadhost.config"]


def test_subcommands_and_their_arguments_complete(nvim):
    assert complete(nvim, "Threadhost re") == ["release", "relocate", "rename", "revert", "review"]
    assert complete(nvim, "Threadhost! review ") == ["thread"]
    until(lambda: complete(nvim, "Threadhost new pl") == ["plain"], "agent names")


def test_the_help_covers_every_subcommand_mapping_and_option(nvim, tmp_path):
    text = (PLUGIN / "doc" / "threadhost.txt").read_text()
    (tmp_path / "threadhost.txt").write_text(text)
    nvim.command(f"helptags {tmp_path}")
    tags = {line.split("\t")[0] for line in (tmp_path / "tags").read_text().splitlines()}
    assert {f":Threadhost-{name}" for name in complete(nvim, "Threadhost ")} <= tags
    assert {
        key["lhs"]
        for key in nvim.lua("vim.fn.map(vim.fn.maplist(), '{\"lhs\": v:val.lhs}')")
        if "threadhost" in key["lhs"]
    } <= tags
    options = re.findall(r"@field (\w+)\?", (PLUGIN / "lua" / "threadhost" / "config.lua").read_text())
    assert options and all(f"{name} = " in text for name in options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"cmd": "threadhost lsp"}, '"cmd" must be a list'), ({"widht": 3}, 'no option "widht"')],
)
def test_a_bad_option_is_named(nvim, options, message):
    assert message in nvim.error("lua", {"code": "require('threadhost').setup(...)", "arguments": [options]})


def test_mistakes_get_a_sentence(nvim):
    for line, notice in [
        ("frobnicate", 'no subcommand "frobnicate"'),
        ("stop now", "takes no argument"),
        ("review", "No thread is open"),
        ("add", "not a file"),
        ("new nobody", "nobody"),
    ]:
        nvim.command(f"Threadhost {line}")
        nvim.notified(notice)


def health(nvim):
    nvim.command("checkhealth threadhost")
    return nvim.buffer("%")


def test_health_lists_the_agents(nvim):
    assert "OK plain (the default)" in health(nvim)


@pytest.mark.parametrize(("cmd", "cause"), [(["no-such-program"], "was not found"), (["false"], "ended with code 1")])
def test_health_says_why_it_cannot_connect(launch, cmd, cause):
    assert re.search(f"ERROR.*{cause}", health(launch(cmd=cmd)))


def test_the_picker_lists_this_folder_and_search_goes_to_the_match(host, editor, nvim):
    view = editor.create()
    editor.play(view, ["stream", 2], ["say", "\nThe zebra is here."])
    editor.call("threadhost/thread/configure", {"threadId": view.id, "title": "Animals"})
    editor.call("threadhost/thread/create", {"cwd": str(host.state), "title": "Elsewhere"})
    other = nvim.enter()
    nvim.command("Threadhost list")
    assert [label.partition(" (")[0] for label in nvim.dialog()["labels"]] == ["[finished] Animals", "New thread"]
    nvim.lua("require('ui').answer()")
    nvim.command("Threadhost! list")
    assert len(nvim.dialog()["labels"]) == 3
    nvim.lua("require('ui').answer()")
    nvim.command("Threadhost search w1")
    assert len(nvim.dialog()["labels"]) == 1
    nvim.choose("zebra")
    assert nvim.entered(other) == view.id
    assert nvim.lua("vim.fn.getline('.')") == "w0 w1 "


def test_a_thread_that_was_only_opened_is_dropped_and_one_with_a_draft_is_kept(editor, nvim):
    unused = nvim.enter("")
    nvim.command("bdelete")
    get = {"threadId": unused}
    until(lambda: "error" in editor.begin("threadhost/thread/get", get).get(), "the host to delete it")
    used = nvim.enter("")
    assert editor.call("threadhost/thread/list", {})["threads"] == []
    nvim.keys("ihalf a thought<Esc>")
    assert [it["id"] for it in until(lambda: editor.call("threadhost/thread/list", {})["threads"], "it")] == [used]


def test_mode_and_options_are_picked(nvim):
    nvim.enter("new demo")
    nvim.keys("i<Esc>")
    until(lambda: nvim.thread()["modes"], "the agent to start, as the user has begun to type")
    nvim.command("Threadhost mode auto")
    until(lambda: "Auto" in nvim.bar("prompt"), "the mode's name")
    nvim.command("Threadhost option")
    nvim.choose("nstant")
    until(lambda: nvim.thread()["options"][0]["currentValue"] == "instant", "the option")


def test_export_never_overwrites_unasked(host, nvim):
    thread = nvim.enter()
    nvim.play(["stream", 2])
    path = host.workspace / "my thread.json"
    path.write_text("precious")
    nvim.command("Threadhost export my\\ thread.json")
    nvim.notified("exists")
    assert path.read_text() == "precious"
    nvim.command("Threadhost! export my thread.json")
    nvim.notified("Wrote")
    assert json.loads(path.read_text())["thread"]["id"] == thread
    nvim.command("Threadhost export")
    nvim.wait("vim.bo.filetype == 'markdown'")
    assert "w0 w1" in nvim.buffer("%")


def test_a_thread_deleted_here_or_elsewhere_leaves_no_buffer(editor, nvim):
    nvim.enter()
    nvim.command("Threadhost delete")
    nvim.choose("Delete")
    nvim.wait("#vim.api.nvim_list_bufs() == 1")
    editor.call("threadhost/thread/delete", {"threadId": nvim.enter()})
    nvim.wait("#vim.api.nvim_list_bufs() == 1 and #vim.api.nvim_list_wins() == 1")
    assert editor.call("threadhost/thread/list", {})["threads"] == []


def test_options_go_by_their_names_and_a_narrow_bar_keeps_its_start(launch):
    values = [{"group": "all", "name": "All", "options": [{"value": "m1", "name": "Middling model of great renown"}]}]
    model = {"id": "model", "name": "Model", "category": "model", "type": "select", "currentValue": "m1"}
    options = [model | {"options": values}, {"id": "fast", "name": "Fast", "type": "boolean", "currentValue": False}]
    nvim = launch(width=30)
    nvim.enter()
    nvim.play(["update", "config_option_update", {"configOptions": options}])
    assert re.fullmatch(r" .*Middling[^…]*… +g\? keys ", nvim.bar("prompt"))
    nvim.command("Threadhost option")
    assert nvim.dialog()["labels"] == ["Model: Middling model of great renown", "Fast: Off"]
