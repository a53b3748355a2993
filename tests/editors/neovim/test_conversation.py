import pytest

from editors.neovim.driver import finished, tool_call
from support.scripts import script, words
from support.waiting import until
from threadhost.store.paging import SPLIT_ENTRIES


@pytest.mark.processes
def test_a_typed_prompt_streams_its_answer(host, nvim):
    nvim.command("Threadhost")
    nvim.wait("vim.bo.filetype == 'threadhost-prompt' and vim.fn.mode() == 'i'")
    nvim.keys("Hello<CR>" + script(["say", "First half, "], ["gate", "g"], ["say", "second half.\n\nDone"]) + "<C-s>")
    nvim.shows("\nFirst half, ")
    assert "second half" not in nvim.conversation().rpartition("## plain")[2]
    assert (nvim.draft(), nvim.status()) == ("", "plain: running")
    host.open_gate("g")
    nvim.ended(1)
    assert nvim.conversation().endswith("## plain\n\nFirst half, second half.\n\nDone")
    until(lambda: nvim.status() == "plain: idle", "the status")


def test_quitting_and_reopening_mid_turn(host, launch):
    first = launch()
    thread = first.enter()
    first.start(["say", "Before. "], ["gate", "away"], ["say", "While away. "], ["gate", "back"], ["say", "After."])
    first.shows("\nBefore. ")
    first.quit()
    host.open_gate("away")
    host.at_gate("back")
    second = launch()
    assert second.enter("") == thread
    second.shows("\nBefore. While away. ")
    host.open_gate("back")
    assert second.ended(1)["status"] == "completed"
    assert second.conversation().endswith("\nBefore. While away. After.")
    assert len(host.prompts()) == 1


@pytest.mark.processes
def test_it_resumes_from_its_cursor_after_the_host_is_killed(host, nvim):
    nvim.enter()
    nvim.play(["say", "One."])
    nvim.start(["say", "Two."], ["gate", "never"])
    nvim.shows("\nTwo.")
    nvim.point_at("One.")
    place = nvim.place()
    host.crash()
    assert nvim.ended(2)["status"] == "interrupted"
    assert nvim.place() == place
    nvim.play(["say", "Three."])
    lines = nvim.conversation().split("\n")
    assert [lines.count(text) for text in ("One.", "Two.", "Three.")] == [1, 1, 1]


def test_queue_withdraw_interrupt_and_stop(host, nvim):
    nvim.enter()
    nvim.start(["gate", "first"])
    host.at_gate("first")
    nvim.start(["say", "unwanted"])
    nvim.point_at("## You (queued)")
    assert nvim.status() == "plain: running, 1 queued"
    nvim.lua("vim.api.nvim_feedkeys(vim.keycode('<C-c>'), 'm', false)")
    nvim.shows("⊘ Withdrawn")
    assert nvim.turns()[0]["status"] == "running"
    nvim.command(f"Threadhost interrupt {script(['gate', 'third'])}")
    host.at_gate("third")
    nvim.start(["say", "unwanted"])
    nvim.shows("(queued)")
    nvim.command("Threadhost! stop")
    nvim.ended(4)
    assert [turn["status"] for turn in nvim.turns()] == ["cancelled"] * 4
    assert len(host.prompts()) == 2


def test_calls_and_thoughts_fold_while_the_user_types(host, nvim):
    nvim.enter()
    nvim.keys("iMy next prompt")
    output = [{"type": "content", "content": {"type": "text", "text": "line 1\nline 2"}}]
    thought = ["update", "agent_thought_chunk", {"content": {"type": "text", "text": "Hm.\nWell."}}]
    nvim.start(thought, tool_call("c", "Build", content=output), ["gate", "g"], finished("c"), ["say", "Built."])
    nvim.shows("○ Build")
    assert nvim.lua("{ vim.fn.mode(), vim.fn.getline('.') }") == ["i", "My next prompt"]
    nvim.keys("<Esc>")
    for text, closed in (("> Well.", True), ("line 2", True), ("## plain", False)):
        nvim.point_at(text)
        assert nvim.lua("vim.fn.foldclosed('.') > 0") == closed
    nvim.point_at("○ Build")
    nvim.keys("<CR>")
    host.open_gate("g")
    nvim.point_at("✓ Build")
    assert nvim.lua("{ vim.fn.foldlevel('.'), vim.fn.foldclosed('.') }") == [1, -1]


def test_the_view_follows_the_stream_unless_the_user_has_gone_up(host, nvim):
    nvim.enter()
    nvim.start(["say", "line\n", 200], ["say", "Middle"], ["gate", "g"], ["say", "\nmore", 200])
    nvim.shows("\nMiddle")
    window = "require('threadhost.ui.panel').window('conversation')"
    assert nvim.lua(f"vim.fn.line('w$', {window}) == vim.fn.line('$', {window})")
    nvim.point_at("## plain")
    place = nvim.place()
    host.open_gate("g")
    nvim.ended(1)
    assert nvim.place() == place


def test_a_change_that_adds_nothing_leaves_the_cursor_where_it_is_on_the_last_line(editor, nvim):
    view = editor.watch(nvim.enter())
    nvim.play(["say", "First, middle and last."])
    nvim.point_at("middle")
    editor.ask("thread/configure", view, title="Renamed")
    nvim.shows("# Renamed")
    assert nvim.lua("vim.fn.expand('<cword>')") == "middle"


def test_enter_jumps_to_locations_and_to_files_named_in_prose(host, nvim):
    path = host.workspace / "a b.txt"
    path.write_text("1\n2\n3\n4\n")
    (host.workspace / "c.txt").write_text("1\n2\n3\n")
    nvim.enter()
    nvim.play(
        tool_call("c", "Read", locations=[{"path": str(path), "line": 3}]), finished("c"), ["say", "See `c.txt:2`."]
    )
    nvim.point_at("✓ Read")
    nvim.keys("<CR>")
    assert nvim.place() == (str(path), 3)
    nvim.point_at("c.txt:2")
    nvim.keys("<CR>")
    assert nvim.place() == (str(host.workspace / "c.txt"), 2)


def test_older_turns_load_on_request(editor, nvim):
    view = editor.create()
    turns = [editor.start(view, ["say", f"Answer {number}."]) for number in range(52)]
    view.ended(turns[-1])
    nvim.enter(f"open {view.id[:8]}")
    assert "\nAnswer 1." not in nvim.conversation()
    nvim.point_at("↑ Earlier turns")
    nvim.keys("<CR>")
    nvim.shows("\nAnswer 0.")
    answers = [line for line in nvim.conversation().split("\n") if line.startswith(("Answer", "↑"))]
    assert answers == [f"Answer {number}." for number in range(52)]


def test_a_huge_turn_opens_at_its_end_and_a_long_output_loads_on_request(editor, nvim):
    view = editor.create()
    long = {
        "toolCallId": "c",
        "title": "Long",
        "status": "completed",
        "rawOutput": f"{'a' * 20_000}middle{'b' * 20_000}",
    }
    editor.play(view, ["say", "The start."], ["calls", SPLIT_ENTRIES + 10], ["update", "tool_call", long])
    nvim.enter(f"open {view.id[:8]}")
    nvim.point_at("→ Load all of it")
    assert "\nThe start." not in nvim.conversation() and "amiddleb" not in nvim.conversation()
    nvim.keys("<CR>")
    nvim.shows("amiddleb")
    nvim.point_at("↑ Earlier turns")
    nvim.keys("<CR>")
    nvim.shows("\nThe start.")


def test_a_long_stream_arrives_whole(nvim):
    nvim.enter()
    nvim.play(["stream", 5000])
    assert nvim.conversation().endswith("\n" + words(5000).strip())


def test_an_open_fence_does_not_swallow_what_follows_and_a_title_is_not_code(nvim):
    nvim.enter()
    nvim.play(["say", "````py\n```\ncut short"])
    assert nvim.conversation().endswith("cut short\n````")
    nvim.command("Threadhost rename 100%{execute('let g:ran=1')}")
    until(lambda: "100%{execute" in nvim.bar("conversation"), "the title")
    assert nvim.lua("vim.g.ran") is None


def test_a_failed_turn_shows_its_cause(nvim):
    nvim.enter()
    nvim.play(["fail", -32603, "Out of credit"])
    assert "Out of credit" in nvim.conversation().rpartition("✗")[2]


def test_a_login_command_runs_only_once_it_is_confirmed(host, nvim):
    thread = nvim.enter()
    error = {"code": "authRequired", "message": "Log in first", "login": ["touch", str(host.root / "logged in")]}
    turn = {"id": "t", "index": 0, "prompt": [], "origin": "cli", "status": "failed", "error": error}
    batch = {"threadId": thread, "seq": 1, "events": [{"type": "turn", "turn": turn}]}
    nvim.lua("require('threadhost.threads').apply(...)", batch)
    nvim.point_at("→ Log in")
    nvim.keys("<CR>")
    assert "touch" in nvim.dialog()["prompt"] and not (host.root / "logged in").exists()
    nvim.choose("Run it")
    until((host.root / "logged in").exists, "the command to run")


def test_the_panel_closes_as_one_keeps_its_draft_and_keeps_files_out(host, nvim):
    nvim.enter()
    nvim.keys("ihalf a thought<Esc>:quit<CR>")
    nvim.wait("#vim.api.nvim_list_wins() == 1")
    nvim.lua("vim.keymap.set('n', 'Q', '<Plug>(threadhost-toggle)')")
    nvim.keys("Q")
    nvim.wait("vim.fn.getline('.') == 'half a thought'")
    nvim.keys(":edit notes.txt<CR>")
    nvim.wait("vim.fn.winnr() == 1 and vim.fn.expand('%') == 'notes.txt'")
    assert nvim.lua("vim.tbl_map(function(w) return vim.bo[w.bufnr].filetype end, vim.fn.getwininfo())") == [
        "text",
        "threadhost",
        "threadhost-prompt",
    ]
    assert nvim.lua("{ vim.wo.winbar, vim.wo.linebreak }") == ["", False]


def test_a_call_whose_only_content_is_a_terminal_shows_its_output(nvim):
    terminal = [{"type": "terminal", "terminalId": "t"}]
    nvim.enter()
    nvim.play(tool_call("c", "make", content=terminal, rawOutput={"exit_code": 2}), finished("c"))
    nvim.shows("✓ make\n```\nexit_code: 2\n```")


def test_answers_from_before_a_hand_over_are_not_put_down_to_the_new_agent(nvim):
    nvim.enter()
    nvim.play(["say", "Mine."])
    nvim.enter("fork codex")
    nvim.play(["say", "Theirs."])
    nvim.shows("## Agent (before the fork)\n\nMine.")
    nvim.shows("## codex\n\n")
