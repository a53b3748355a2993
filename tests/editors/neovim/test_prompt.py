import pytest

from support.repository import Repository
from support.scripts import script
from support.waiting import until


def completions(nvim, keys):
    nvim.lua("vim.api.nvim_input(...)", keys)
    code = "vim.fn.pumvisible() == 1 and vim.tbl_map(function(item) return item.word end, vim.fn.complete_info().items)"
    return nvim.wait(code)


def test_files_the_selection_and_commands_complete(host, nvim):
    Repository(host.workspace, host.root).commit(
        {"parser.py": "a\nb\nc\n", "two words.md": "", ".gitignore": "ignored\n"}
    )
    (host.workspace / "ignored").touch()
    nvim.keys(":edit parser.py<CR>jVj<Esc>")
    nvim.enter()
    nvim.play(["update", "available_commands_update", {"availableCommands": [{"name": "compact", "description": "x"}]}])
    assert completions(nvim, "i@") == ["@parser.py:2-3", "@parser.py", "@.gitignore", '@"two words.md"']
    until(lambda: completions(nvim, "") != [] and completions(nvim, "wrd") == ['@"two words.md"'], "a fuzzy match", 5)
    nvim.keys("<C-n><Esc>")
    assert nvim.draft() == '@"two words.md"'
    assert completions(nvim, "S/") == ["/compact"]


def test_mentions_become_attachments(host, nvim):
    for name in ("saved.txt", "two words.txt", "edited.txt"):
        (host.workspace / name).write_text("one\ntwo\nthree\n")
    nvim.keys(":edit edited.txt<CR>Aš<Esc>Vj:Threadhost add<CR>")
    nvim.entered()
    assert nvim.draft() == "@edited.txt:1-2 "
    nvim.lua(
        "vim.api.nvim_buf_set_lines(0, 1, 1, true, {...})",
        '(@saved.txt), @"two words.txt" @edited.txt @nobody a@saved.txt',
        script(),
    )
    nvim.keys("<CR>")
    uri = host.workspace.as_uri()
    assert nvim.ended(1)["prompt"][1:] == [
        {"type": "resource", "resource": {"uri": f"{uri}/edited.txt#L1-2", "text": "oneš\ntwo"}},
        {"type": "resource_link", "uri": f"{uri}/saved.txt", "name": "saved.txt"},
        {"type": "resource_link", "uri": f"{uri}/two%20words.txt", "name": "two words.txt"},
        {"type": "resource_link", "uri": f"{uri}/edited.txt", "name": "edited.txt"},
    ]


@pytest.mark.processes
def test_a_prompt_that_cannot_be_sent_stays_in_the_draft(host, nvim):
    nvim.enter()
    nvim.lua("require('threadhost').setup({ cmd = { 'no-such-program' } })")
    host.crash()
    nvim.wait("require('threadhost').status() == 'plain: reconnecting'")
    nvim.keys(f"i{script(['say', 'Heard.'])}<Esc><CR>")
    nvim.notified("`no-such-program` was not found")
    assert nvim.draft() == script(["say", "Heard."])
    nvim.lua("require('threadhost').setup({ cmd = { ..., 'lsp' } })", host.program)
    nvim.keys("<CR>")
    nvim.shows("\nHeard.")
    assert len(nvim.turns()) == 1
