"""A thread as Markdown and as JSON."""

import json

from markdown_it import MarkdownIt

from threadhost.model.export import export
from threadhost.model.thread import Notice, Permission, Plan, Text, Thread, ToolCall, Turn, TurnError


def thread(title):
    return Thread(id="id", agent="claude", cwd="/work", title=title, created_at=0, updated_at=0, last_activity_at=0)


def turn(index, text, **fields):
    prompt = [{"type": "text", "text": text}]
    return Turn(
        id=str(index), index=index, prompt=prompt, origin="cli", created_at=0, **{"status": "completed"} | fields
    )


def test_markdown():
    diff = {"type": "diff", "path": "/work/a.py", "oldText": "a\nb\nc\n", "newText": "a\nB\nc\n"}
    entries = [
        Text(kind="thought", text="Hm."),
        Plan(items=[{"content": "Read", "status": "completed"}, {"content": "Edit", "status": "pending"}]),
        ToolCall(title="Edit", status="completed", content=[diff]),
        Permission(title="Edit", tool_call_id="e2", options=[{"optionId": "y", "name": "Allow"}], option_id="y"),
        Text(text="**Done.**"),
    ]
    failed = turn(1, "More", status="failed", error=TurnError(code="agentError", message="No credit"))
    assert export(thread("Fix"), [(turn(0, "Fix\nit"), entries), (failed, [])], "markdown").split("\n\n") == [
        "# Fix",
        "- Thread: id\n- Agent: claude\n- Folder: /work\n- Created: 1970-01-01 00:00 UTC",
        "## Turn 1",
        "> Fix\n> it",
        "> *Thinking*\n> \n> Hm.",
        "- [x] Read\n- [ ] Edit",
        "**Tool** (completed): Edit",
        "/work/a.py",
        "```diff\n-b\n+B\n```",
        "**Approval** (Allow): Edit",
        "**Done.**",
        "## Turn 2",
        "> More",
        "**Turn failed**: No credit\n",
    ]


def test_no_text_breaks_out_of_its_place():
    hostile = "<b>x</b>\n```\n## Turn 9\n\x1b[2J"
    entries = [ToolCall(title=hostile, output=hostile), Notice(code="c", text=hostile), Text(text="````py\ncut off")]
    text = export(thread(hostile), [(turn(0, "```\nopen"), entries), (turn(1, "next"), [])], "markdown")
    page = MarkdownIt().render(text)
    assert [line for line in page.splitlines() if "<h2>" in line] == ["<h2>Turn 1</h2>", "<h2>Turn 2</h2>"]
    assert "<b>" not in page
    assert "\x1b" not in text


def test_an_export_holds_what_an_editor_shows(editor):
    view = editor.create()
    editor.play(view, ["say", "é", 3])
    whole = json.loads(editor.call("threadhost/thread/export", {"threadId": view.id, "format": "json"})["text"])
    assert whole == {"thread": view.thread, "turns": [*view.turns.values()], "entries": [*view.entries.values()]}
    assert editor.call("threadhost/thread/export", {"threadId": view.id})["text"].endswith("\n\nééé\n")
    assert "format" in editor.error("threadhost/thread/export", {"threadId": view.id, "format": "pdf"})["message"]
