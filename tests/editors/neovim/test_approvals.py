"""Approvals and questions."""

import pytest

from editors.neovim.driver import finished, tool_call
from support.waiting import until


def edit_call(host):
    (host.workspace / "a.txt").write_text("same\nold\n")
    change = {"type": "diff", "path": str(host.workspace / "a.txt"), "oldText": "same\nold\n", "newText": "same\nnew\n"}
    return tool_call("c", "Edit a.txt", kind="edit", content=[change])


def outcome(host):
    return until(lambda: host.log(permission="c"), "the agent's answer")[0]["outcome"]["optionId"]


def test_an_approval_shows_its_diff_and_leaves_the_keyboard_alone(host, nvim):
    nvim.enter()
    nvim.keys("<C-w>h:edit notes.txt<CR>ityping")
    nvim.start(edit_call(host), ["ask", "c"], ["say", "Edited."])
    nvim.shows("? Edit a.txt\n```diff\na.txt\n@@ -1,2 +1,2 @@\n same\n-old\n+new\n```\n1. Allow\n2. Reject")
    nvim.keys(" ga on")
    assert nvim.lua("{ vim.fn.mode(), vim.fn.getline('.'), require('ui').dialog }") == ["i", "typing ga on"]
    assert (nvim.status(), host.log(permission="c")) == ("plain: waiting", [])
    nvim.keys("<Esc><C-w>lga")
    assert outcome(host) == "yes"
    nvim.shows("» Allow: Edit a.txt")


def test_a_diff_of_part_of_a_file_has_its_true_lines_and_context(host, nvim):
    lines = [f"line {number};" for number in range(1, 41)]
    (host.workspace / "a.txt").write_text("\r\n".join(lines) + "\r\n")

    def edit(call, old, new, **fields):
        return tool_call(
            call, "Edit", content=[{"type": "diff", "path": "a.txt", "oldText": old, "newText": new}], **fields
        )

    hunk = "@@ -31,6 +31,7 @@\n line 31;\n line 32;\n line 33;\n+added\n line 34;\n line 35;\n line 36;\n```"
    made = ["disk", "a.txt", "\n".join([*lines[:33], "added", *lines[33:]])]
    nvim.enter()
    nvim.start(edit("c", "33;", "33;\nadded"), ["ask", "c"], made, finished("c"))
    nvim.shows(f"? Edit\n```diff\na.txt\n{hunk}")
    nvim.keys("ga")
    nvim.shows(f"✓ Edit\n```diff\na.txt\n{hunk}")
    nvim.ended(1)
    nvim.start(
        edit("twice", "0;", "0!"), edit("all", "0;", "0?", rawInput={"replace_all": True}), ["ask", "twice", "all"]
    )
    nvim.shows("? Edit\n```diff\na.txt\n@@ line unknown @@\n-0;\n+0!\n```")
    nvim.shows("? Edit\n```diff\na.txt\n@@ -7,7 +7,7 @@")
    assert nvim.conversation().rpartition("@@ -7,7")[2].count("\n+line") == 4


@pytest.mark.parametrize("places", [["content"], ["rawInput"], ["content", "rawInput"]], ids="+".join)
def test_a_plan_is_shown_once_as_markdown(nvim, places):
    plan = "# Plan\n\n- Read `a.py`"
    fields = {"content": [{"type": "content", "content": {"type": "text", "text": plan}}], "rawInput": {"plan": plan}}
    nvim.enter()
    nvim.start(tool_call("c", "Ready?", kind="switch_mode", **{place: fields[place] for place in places}), ["ask", "c"])
    nvim.shows(f"? Ready?\n\n{plan}\n\n1. Allow")


def test_enter_takes_the_option_under_the_cursor(host, nvim):
    nvim.enter()
    nvim.start(tool_call("c", "Run", kind="execute", rawInput={"command": "rm *a*\nls"}), ["ask", "c"])
    nvim.shows("? Run\n```\ncommand: rm *a*\nls\n```")
    nvim.point_at("2. Reject")
    nvim.keys("<CR>")
    assert outcome(host) == "no"


def test_a_description_that_is_also_in_the_input_is_shown_once(nvim):
    content = [{"type": "content", "content": {"type": "text", "text": text}} for text in ("List it", "A warning")]
    nvim.enter()
    nvim.start(tool_call("c", "ls", rawInput={"description": "List it"}, content=content), ["ask", "c"])
    nvim.shows("? ls\n```\ndescription: List it\n```\n```\nA warning\n```\n1. Allow")


def test_what_is_off_the_screen_is_announced_and_shown_before_it_is_allowed(host, nvim):
    nvim.enter()
    nvim.start(["gate", "g"], edit_call(host), ["ask", "c"])
    host.at_gate("g")
    nvim.command("Threadhost toggle")
    host.open_gate("g")
    nvim.notified("plain asks: Edit a.txt")
    nvim.command("Threadhost allow")
    assert nvim.dialog()["labels"] == ["Allow", "Reject", "Reject, and say why"]
    assert nvim.lua("#vim.api.nvim_list_wins()") == 3
    nvim.choose("Allow")
    assert outcome(host) == "yes"


def test_of_two_approvals_the_one_on_the_screen_is_allowed_and_the_other_is_shown_first(host, nvim):
    def command(call):
        return tool_call(call, f"Run {call}", kind="execute", rawInput={"command": f"{call}\n" * 80})

    def answers():
        code = "vim.tbl_values(require('threadhost.threads').current().state.entries)"
        return {entry["title"]: entry["optionId"] for entry in nvim.lua(code) if "optionId" in entry}

    nvim.enter()
    nvim.start(command("above"), command("below"), ["ask", "above", "below"])
    nvim.shows("? Run below")
    nvim.keys("ga")
    assert until(answers, "an answer") == {"Run below": "yes"}
    nvim.shows("» Allow: Run below")
    nvim.point_at("## You")
    nvim.keys("<C-w>j")
    nvim.command("call win_execute(win_getid(winnr('k')), 'resize 5 | normal! gg')")
    nvim.keys("ga")
    assert nvim.dialog()["prompt"] == "Run above"
    top = "vim.fn.line('w0', require('threadhost.ui.panel').window('conversation'))"
    assert nvim.conversation().split("\n")[nvim.lua(top) - 1] == "? Run above"


def test_a_thread_that_is_not_open_can_be_answered_and_the_first_answer_wins(host, editor, nvim):
    nvim.enter()
    view = editor.create()
    editor.start(view, edit_call(host), ["ask", "c"])
    nvim.notified("is waiting")
    assert nvim.status() == "plain: idle; 1 thread waiting"
    nvim.command("Threadhost answer")
    nvim.dialog()
    assert editor.respond(view, view.asking()[0], "no")
    nvim.shows("» Reject: Edit a.txt")
    nvim.choose("Allow")
    nvim.notified("no longer open")
    assert outcome(host) == "no"


def question(**fields):
    return ["request", "elicitation/create", {"message": "A few details", **fields}]


def answer(host):
    return until(lambda: host.log(asked="elicitation/create"), "the answer")[0]["reply"]["result"]


def test_a_form_is_filled_in_field_by_field(host, nvim):
    properties = {
        "count": {"type": "integer", "minimum": 2, "title": None},
        "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
        "fast": {"type": "boolean"},
        "note": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string", "enum": ["red", "blue"]}, "minItems": 1},
    }
    nvim.enter()
    nvim.start(question(mode="form", requestedSchema={"properties": properties, "required": ["count", "size", "tags"]}))
    nvim.point_at("1. Answer")
    nvim.keys("<CR>")
    nvim.type_answer("1")
    assert "at least 2" in nvim.dialog()["prompt"]
    nvim.type_answer("3")
    nvim.choose("Large")
    nvim.choose("No")
    nvim.type_answer("")
    nvim.choose("Done")
    assert "at least 1" in nvim.dialog()["prompt"]
    nvim.choose("[ ] blue")
    nvim.choose("Done")
    assert answer(host) == {"action": "accept", "content": {"count": 3, "size": "l", "fast": False, "tags": ["blue"]}}
    nvim.shows("» Answered: A few details")


def test_a_secret_field_is_typed_hidden(host, nvim):
    schema = {"properties": {"word": {"type": "string", "_meta": {"codex": {"isSecret": True}}}}}
    nvim.enter()
    nvim.start(question(mode="form", requestedSchema=schema))
    nvim.shows("1. Answer")
    nvim.lua("vim.api.nvim_input(...)", "gasesame<CR>")
    assert answer(host)["content"] == {"word": "sesame"}
    assert nvim.lua("vim.fn.histget('input')") == ""


def test_keys_typed_while_the_host_checks_a_field_wait_for_the_next_one(host, nvim):
    fields = {"name": {"type": "string"}, "word": {"type": "string", "_meta": {"codex": {"isSecret": True}}}}
    nvim.lua("""(function()
      local connection = require('threadhost.connection')
      local request = connection.request
      connection.request = function(method, ...)
        if method == 'question/check' then
          connection.request = request
          vim.api.nvim_input('sesame<CR>')
        end
        return request(method, ...)
      end
    end)()""")
    nvim.enter()
    nvim.start(question(mode="form", requestedSchema={"properties": fields}))
    nvim.shows("1. Answer")
    nvim.keys("ga")
    nvim.type_answer("Ada")
    assert answer(host)["content"] == {"name": "Ada", "word": "sesame"}


def test_a_link_is_opened_only_on_request_and_a_question_can_be_declined(host, nvim):
    nvim.lua("vim.ui.open = function(url) vim.g.opened = url end")
    nvim.enter()
    nvim.start(question(mode="url", url="https://example.invalid/login", elicitationId="q"), ["say", "Next."])
    nvim.shows("1. Open the link")
    assert nvim.lua("vim.g.opened") is None
    nvim.keys("ga")
    assert (answer(host)["action"], nvim.lua("vim.g.opened")) == ("accept", "https://example.invalid/login")
    nvim.ended(1)
    nvim.start(question(mode="form", requestedSchema={"properties": {}}))
    nvim.shows("1. Answer")
    nvim.keys("gd")
    nvim.shows("» Declined")
