"""From the agents' records to items."""

import json

import pytest
from attrs import evolve

from support.transcripts import ClaudeFile, CodexFile
from threadhost.acp.catalog import BUILT_IN
from threadhost.features.transcripts import lines
from threadhost.features.transcripts.formats import directory_for
from threadhost.features.transcripts.items import End, Prompt, QueueChange, Result, Rewind, Wake
from threadhost.features.transcripts.lines import Position, read_piece
from threadhost.features.transcripts.session_files import Source
from threadhost.features.transcripts.values import TOOL_CHARACTERS
from threadhost.model.prompts import prompt_text
from threadhost.model.thread import Notice, Plan, Text, ToolCall


@pytest.fixture
def claude(tmp_path):
    return ClaudeFile(tmp_path, "/project")


@pytest.fixture
def codex(tmp_path):
    return CodexFile(tmp_path, "/project")


def read(file, position=None):
    parse = directory_for(BUILT_IN[file.agent], {"HOME": str(file.home)}, file.cwd).identify(file.path).parse
    piece = read_piece(file.path, position or Position(), parse)
    assert piece.last
    return evolve(piece, items=[item for item in piece.items if not isinstance(item, QueueChange | Rewind | Wake)])


def brief(item):
    if isinstance(item, Prompt):
        return f"> {prompt_text(item.blocks)}"
    if isinstance(item, End):
        return f"{item.status} {item.error.message}" if item.error else item.status
    if isinstance(item, Result):
        return f"{item.status}: {''.join(part['content']['text'] for part in item.content)}"
    match item.entry:
        case Text(kind=kind, text=text) | Notice(code=kind, text=text):
            return kind if kind in ("compacted", "transcriptGap") else f"{kind} {text}"
        case ToolCall():
            return f"{item.entry.tool_kind} {item.entry.title}"
        case Plan():
            return f"plan {[(step['content'], step['status']) for step in item.entry.items]}"


def check(file, *expected):
    assert [brief(item) for item in read(file).items] == list(expected)


def test_a_claude_turn(claude):
    claude.prompt("go")
    claude.block({"type": "thinking", "thinking": "hm"}, "end_turn")
    claude.result(claude.call("Read", {"file_path": "/a"}), "1 a\n\n<system-reminder>\nbe good\n</system-reminder>\n")
    claude.result(claude.call("Bash", {"command": "false"}), [{"type": "text", "text": "no"}], failed=True)
    claude.call("TodoWrite", {"todos": [{"content": "x", "status": "in_progress"}]})
    claude.finish("k")
    steps = ["read Read /a", "completed: 1 a", "execute false", "failed: no", "plan [('x', 'in_progress')]"]
    check(claude, "> go", "thought hm", *steps, "message k", "completed")


def test_what_claude_injects_is_left_out(claude):
    claude.prompt("<local-command-caveat>not a request</local-command-caveat>", isMeta=True)
    claude.prompt("This session is being continued", isCompactSummary=True)
    claude.prompt("a subagent's task", isSidechain=True)
    claude.prompt("<task-notification>done</task-notification>")
    claude.prompt([{"type": "text", "text": "<ide_opened_file>a</ide_opened_file>"}, {"type": "text", "text": "one"}])
    claude.prompt("<system-reminder>x</system-reminder>\n<system-reminder>y</system-reminder>\ntwo")
    claude.record("attachment", attachment={"type": "skill_listing", "content": "skills"})
    claude.block({"type": "text", "text": "No response requested."}, "stop_sequence", model="<synthetic>")
    check(claude, "> one", "> two")


@pytest.mark.parametrize(
    "typed", ["y", "<div>hi</div>", "what is <system-reminder>x</system-reminder>?", "<ide_selection>"]
)
def test_what_the_user_typed_is_kept(claude, typed):
    claude.prompt(typed)
    check(claude, f"> {typed}")


def test_claude_commands_read_as_they_were_typed(claude):
    claude.prompt(
        "<command-name>/compact</command-name>\n<command-message>c</command-message><command-args>a b</command-args>"
    )
    claude.record("system", subtype="compact_boundary")
    claude.record("system", subtype="local_command", content="<local-command-stdout>Done</local-command-stdout>")
    claude.prompt("<bash-input>ls</bash-input>")
    claude.prompt("<bash-stdout>a.txt</bash-stdout><bash-stderr></bash-stderr>")
    check(claude, "> /compact a b", "compacted", "commandOutput Done", "completed", "> !ls", "commandOutput a.txt")


def test_a_message_typed_while_claude_works_is_a_prompt(claude):
    claude.record("attachment", attachment={"type": "queued_command", "prompt": "also this"})
    check(claude, "> also this")


def test_how_claude_turns_end(claude):
    claude.prompt([{"type": "text", "text": "[Request interrupted by user for tool use]"}])
    claude.block({"type": "text", "text": "API Error: 400"}, "stop_sequence", isApiErrorMessage=True)
    claude.record("system", subtype="turn_duration")
    check(claude, "cancelled", "failed API Error: 400", "completed")


def test_images_in_prompts_are_kept(claude, codex):
    claude.prompt([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}}])
    codex.item("UserMessage", content=[{"type": "image", "image_url": "data:image/png;base64,AA=="}])
    for file in (claude, codex):
        assert read(file).items[0].blocks == [{"type": "image", "data": "AA==", "mimeType": "image/png"}]


def test_edits_become_diffs(claude, codex):
    claude.call("Edit", {"file_path": "/a", "old_string": "k\nold\n", "new_string": "k\nnew\n"})
    codex.item("FileChange", changes={"/a": {"type": "update", "unified_diff": "@@ -1,2 +1,2 @@\n k\n-old\n+new\n"}})
    for file in (claude, codex):
        call = read(file).items[0].entry
        assert call.content == [{"type": "diff", "path": "/a", "oldText": "k\nold\n", "newText": "k\nnew\n"}]
        assert (call.tool_kind, call.locations) == ("edit", [{"path": "/a"}])


def test_a_codex_turn_has_each_item_once(codex):
    codex.prompt("# Context from my IDE setup:\n## Open tabs:\na\n## My request for Codex:\ngo\n")
    codex.item("Reasoning", summary_text=["hm"])
    codex.run("echo hi", "hi")
    codex.item("McpToolCall", server="editor", tool="peek", arguments={}, status="failed", error={"message": "no"})
    plan = json.dumps({"plan": [{"step": "x", "status": "pending"}]})
    codex.record("response_item", type="function_call", name="update_plan", call_id="c", arguments=plan)
    codex.item("ContextCompaction")
    codex.finish("k")
    steps = ["execute echo hi", "other editor: peek", "plan [('x', 'pending')]", "compacted"]
    check(codex, "> go", "thought hm", *steps, "message k", "completed")


def test_how_codex_turns_end(codex):
    codex.record("event_msg", type="turn_aborted", turn_id="1")
    codex.record("event_msg", type="task_complete", turn_id="2", error={"message": "400"})
    check(codex, "cancelled", "failed 400")


def test_an_older_codex_rollout(tmp_path):
    codex = CodexFile(tmp_path, "/project", history_mode="legacy")
    codex.for_model("user", "go")
    codex.record("event_msg", type="user_message", message="go", images=[])
    arguments = json.dumps({"command": ["bash", "-lc", "ls"]})
    codex.record("response_item", type="function_call", name="shell", call_id="c", arguments=arguments)
    codex.record("response_item", type="function_call_output", call_id="c", output=json.dumps({"output": "a"}))
    codex.record("event_msg", type="agent_message", message="k")
    codex.for_model("assistant", "k")
    check(codex, "> go", "execute ls", "completed: a", "message k")


@pytest.mark.parametrize(
    ("output", "expected", "code"),
    [
        ("Chunk ID: 1f\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\nno", "failed: no", 3),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1", "completed: Exit code: 1", 0),
        ("Wall time: 9 seconds\nProcess running with session ID 7\nOutput:\nso far", "completed: so far", None),
        ('{"output": "no", "metadata": {"exit_code": 1}}', "failed: no", 1),
        (
            "apply_patch verification failed: no such line",
            "failed: apply_patch verification failed: no such line",
            None,
        ),
        ("aborted by user after 2.0s", "cancelled: aborted by user after 2.0s", None),
        ("3 tests failed", "completed: 3 tests failed", None),
    ],
)
def test_how_a_call_ended_in_an_older_rollout(tmp_path, output, expected, code):
    codex = CodexFile(tmp_path, "/project", history_mode="legacy")
    codex.record("response_item", type="function_call_output", call_id="c", output=output)
    (result,) = read(codex).items
    assert (brief(result), result.exit_code) == (expected, code)


def test_a_codex_command_with_an_exit_code_has_failed(codex):
    codex.item("CommandExecution", command=["false"], status="completed", exit_code=1)
    call = read(codex).items[0].entry
    assert (call.status, call.output) == ("failed", {"exit_code": 1})


def test_patches_searches_and_plans_in_an_older_rollout(tmp_path):
    codex = CodexFile(tmp_path, "/project", history_mode="legacy")
    patch = "*** Begin Patch\n*** Add File: a\n+new\n*** Update File: b\n@@ def f\n k\n-x\n+y\n*** End Patch"
    codex.record("response_item", type="custom_tool_call", name="apply_patch", call_id="c", input=patch)
    codex.record("response_item", type="web_search_call", action={"type": "search", "query": "owls"})
    codex.record("response_item", type="tool_search_call", arguments={"query": "nests"})
    codex.item("Plan", text="First this.")
    check(codex, "edit Edit a, b", "fetch Search the web for owls", "other tool_search", "message First this.")
    assert read(codex).items[0].entry.content == [
        {"type": "diff", "path": "a", "newText": "new\n"},
        {"type": "diff", "path": "b", "oldText": "k\nx\n", "newText": "k\ny\n"},
    ]


def test_what_codex_puts_around_a_prompt_is_left_out(codex):
    codex.prompt("<environment_context>x</environment_context>")
    codex.prompt('<in-app-browser-context source="ui">x</in-app-browser-context>\none')
    codex.prompt("# Files mentioned by the user:\n\n## a.png: /tmp/a b.png\n\n## My request:\ntwo\n")
    codex.prompt("# Notes\n## My request:\nthree")
    check(codex, "> one", "> two\n[file:///tmp/a%20b.png]", "> # Notes\n## My request:\nthree")


@pytest.mark.parametrize(
    ("printed", "plain"),
    [
        ("\x1b[1;31mred\x1b(B\x1b[m\r\nnext", "red\nnext"),
        ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x07", "link"),
        ("1/2\r2/2\rdone\r\n", "done\n"),
        ("\x1b[?25l-\x1b[1G\x1b[0K|\x1b[1G\x1b[0Kok\x1b", "ok"),
    ],
)
def test_output_has_no_terminal_codes(claude, printed, plain):
    claude.result("call", printed)
    claude.prompt(f"<bash-stdout>{printed}</bash-stdout>")
    check(claude, f"completed: {plain}", f"commandOutput {plain}")


def test_unknown_records_are_passed_over_and_damaged_ones_are_marked(claude):
    claude.prompt("go")
    claude.write({"type": "from-the-future", "message": 3})
    claude.write(b'\n{"type": "user", "mess\n')
    claude.finish("k")
    check(claude, "> go", "transcriptGap", "message k", "completed")


def test_a_file_saved_by_an_editor_reads_the_same(codex):
    codex.turn("go", "k")
    codex.path.write_bytes(b"\xef\xbb\xbf" + codex.path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    check(codex, "> go", "message k", "completed")


def test_a_line_is_read_once_wherever_its_writing_pauses(claude):
    claude.prompt("first")
    start = claude.path.read_bytes()
    claude.prompt("naïve ☃")
    line = json.dumps(claude.records()[-1], ensure_ascii=False).encode() + b"\n"
    for cut in range(len(line)):
        claude.path.write_bytes(start + line[:cut])
        early = read(claude)
        claude.write(line[cut:])
        assert list(map(brief, early.items + read(claude, early.position).items)) == ["> first", "> naïve ☃"]


def test_a_line_over_the_limit_is_marked_once_it_is_finished(claude, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 10_000)
    claude.prompt("go")
    claude.write(b'{"type": "user", "x": "' + b"x" * 30_000)
    early = read(claude)
    claude.write(b'"}\n')
    claude.say("k")
    assert list(map(brief, early.items)) == ["> go"]
    assert list(map(brief, read(claude, early.position).items)) == ["transcriptGap", "message k"]


def test_long_tool_output_is_clipped_and_says_so(claude):
    claude.result("call", "x" * (TOOL_CHARACTERS + 7))
    assert brief(read(claude).items[0]).endswith("x\n[7 more characters in the agent's transcript]")


def test_reading_resumes_at_the_offset_only_in_the_same_content(codex):
    position = read(codex.turn("one", "1")).position
    codex.prompt("two")
    assert list(map(brief, read(codex, position).items)) == ["> two"]
    for moved in (evolve(position, check=position.check + 1), evolve(position, offset=10**9)):
        assert brief(read(codex, moved).items[0]) == "> one"


@pytest.mark.parametrize("read_before", [False, True])
def test_a_file_that_is_swapped_between_its_survey_and_its_reading_yields_nothing(tmp_path, kind, read_before):
    file = kind(tmp_path, "/project").turn("one", "1")
    directory = directory_for(BUILT_IN[file.agent], {"HOME": str(tmp_path)}, file.cwd)
    source = Source(directory.identify(file.path))
    start = source.read(directory, Position()).position if read_before else Position()
    kind(tmp_path, "/project").turn("other", "x").path.replace(file.path)
    assert source.read(directory, start) is None
