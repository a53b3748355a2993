"""The commands that find, read and remove threads."""

import json
import signal

import pytest

from support.scripts import script
from support.waiting import until
from threadhost.cli.main import MODULES, RELAYS


def as_json(host, *arguments):
    done = host.cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def create(editor, title, **fields):
    return editor.call("threadhost/thread/create", {"title": title, **fields})["thread"]["id"]


def test_list_shows_this_folder_unless_asked_for_all(host, editor):
    here, _ = create(editor, "Here"), create(editor, "Elsewhere", cwd=str(host.state))
    header, row = host.cli("list").stdout.splitlines()
    assert header.split() == ["THREAD", "STATUS", "AGENT", "UPDATED", "TITLE"]
    assert (row.split()[:3], row.split()[-1]) == ([here[:8], "idle", "plain"], "Here")
    assert [thread["title"] for thread in as_json(host, "list", "--all")["threads"]] == ["Elsewhere", "Here"]


def test_list_goes_past_the_hosts_largest_page(host, editor):
    made = {create(editor, "t") for _ in range(503)}
    assert {thread["id"] for thread in as_json(host, "list", "--limit", "600")["threads"]} == made
    assert as_json(host, "list")["hasMore"]


def test_show_prints_every_turn_of_a_long_thread(host, editor):
    view = editor.create()
    view.ended([editor.start(view, ["say", f"answer{number}"]) for number in range(53)][-1])
    lines = host.cli("show", view.id[:5]).stdout.splitlines()
    assert [line for line in lines if line.startswith("answer")] == [f"answer{number}" for number in range(53)]
    assert [entry["text"] for entry in as_json(host, "show", "--turn", "2")["entries"]] == ["answer1"]
    assert "has 53 turns, and no turn 54" in host.cli("show", "--turn", "54").stderr


def test_show_tells_what_is_still_open(host, editor):
    view = editor.create()
    editor.start(view, ["update", "tool_call", {"toolCallId": "c", "title": "Deploy"}], ["ask", "c"])
    editor.start(view, ["say", "later"])
    view.asking()
    shown = host.cli("show").stdout
    for part in ("? Deploy (waiting for an answer", "Deploy (pending)", "The turn is running.", "The turn is queued."):
        assert part in shown


def test_watch_as_json_gives_the_state_and_then_the_events(host, editor, piped):
    view = editor.create()
    editor.start(view, ["gate", "g"], ["say", "news"])
    watching = piped("watch", "--json")
    watching.prints("\n")
    host.open_gate("g")
    status, out, _ = watching.finish()
    first, *batches = map(json.loads, out.splitlines())
    assert (status, first["thread"]["id"]) == (0, view.id)
    assert "news" in [event["entry"]["text"] for batch in batches for event in batch["events"] if "entry" in event]


def test_interrupting_a_piped_watch_cancels_nothing(host, editor, piped):
    view = editor.create()
    turn = editor.start(view, ["stream", 1], ["gate", "g"])
    watching = piped("watch")
    watching.prints("w0")
    watching.send_signal(signal.SIGINT)
    assert watching.finish()[0] == 130
    host.open_gate("g")
    assert view.ended(turn)["status"] == "completed"


def test_watching_an_idle_thread_ends_with_the_status_of_its_last_turn(host):
    host.cli("run", script(["fail", -32603, "broken"]))
    done = host.cli("watch")
    assert (done.returncode, "--follow" in done.stderr) == (1, True)


def test_cancel_ends_the_running_turn_and_the_queue(host, editor):
    view = editor.create()
    turns = [editor.start(view, ["gate", "g"]) for _ in range(3)]
    host.at_gate("g")
    assert as_json(host, "cancel", view.id)["cancelled"] == turns
    assert [view.ended(turn)["status"] for turn in turns] == ["cancelled"] * 3
    assert len(host.prompts()) == 1
    assert "Nothing is running" in host.cli("cancel").stdout


@pytest.mark.processes
def test_reading_or_cancelling_after_a_crash_starts_no_queued_turn(host, editor):
    view = editor.create()
    _, queued = (editor.start(view, ["gate", "g"]) for _ in range(2))
    host.at_gate("g")
    host.crash()
    assert [turn["status"] for turn in as_json(host, "show")["turns"]] == ["interrupted", "queued"]
    assert as_json(host, "cancel")["cancelled"] == [queued]
    assert "startedAt" not in as_json(host, "show")["turns"][1]


def test_delete_removes_all_or_none(host, editor):
    one, two = create(editor, "One"), create(editor, "Two")
    assert host.cli("delete", one, "no-such-id").returncode == 1
    assert host.cli("delete").returncode == 2
    assert len(as_json(host, "list")["threads"]) == 2
    assert host.cli("delete", one, two[:8], one[:8]).stdout == f"Deleted {one[:8]} One\nDeleted {two[:8]} Two\n"
    assert as_json(host, "list")["threads"] == []


def test_search_shows_the_thread_with_a_snippet(host, editor):
    view = editor.create()
    editor.play(view, ["say", "the marmalade is in the cellar"])
    editor.play(editor.create(), ["say", "something else"])
    found = until(lambda: as_json(host, "search", "marmalade", "cellar")["threads"], "the index")
    assert [thread["id"] for thread in found] == [view.id]
    assert "marmalade" in host.cli("search", "marmalade").stdout.splitlines()[2]
    nothing = host.cli("search", '"quince* OR (')
    assert (nothing.returncode, nothing.stdout, nothing.stderr) == (0, "", "No thread matches.\n")


def test_export_prints_markdown_or_json(host):
    host.cli("run", script(["stream", 2]))
    assert "w0 w1" in host.cli("export").stdout
    assert as_json(host, "export")["entries"][0]["text"] == "w0 w1 "


@pytest.mark.processes
def test_status_and_stop_start_no_host(host):
    assert (host.cli("stop").returncode, host.cli("status").returncode) == (0, 1)
    assert json.loads(host.cli("status", "--json").stdout)["pid"] is None
    host.cli("list")
    assert str(host.pid()) in host.cli("status").stdout
    assert (host.cli("stop").returncode, host.cli("status").returncode) == (0, 1)


@pytest.mark.parametrize("policy", ["ask", "allow", "deny"])
def test_the_demo_runs_with_no_terminal_whatever_the_approval_policy(host, policy):
    host.configure(f'[permissions]\ndefault = "{policy}"')
    done = host.cli("demo")
    assert done.returncode == 0, done.stderr
    assert ("the tour allows it" in done.stdout) == (policy == "ask")
    for part in ("Connected again", "stored first", "/question"):
        assert done.stdout.count(part) == 1
    assert as_json(host, "list", "--all")["threads"] == []


def test_the_help_and_the_manual_name_every_command(host, request):
    shown = host.cli("--help").stdout
    manual = (request.config.rootpath / "docs" / "commands.md").read_text()
    for name in [*MODULES, *dict(RELAYS)]:
        assert f"\n  {name} " in shown
        assert f"| `{name}" in manual or f"| [`{name}" in manual
