"""The [notify] command."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from support.waiting import until
from threadhost.features.notify.feature import LOOK_AGAIN_SECONDS

TEXT = "$(touch x) \"'; <!channel> é"
CALL = ["update", "tool_call", {"toolCallId": "a", "title": TEXT}]


@pytest.fixture
def notes(host):
    """Waits for that many notifications, and gives all that have come."""
    file = host.root / "notes"
    file.touch()
    command = ["sh", "-c", 'cat >>"$0"', str(file)]
    host.configure(f"[notify]\ncommand = {json.dumps(command)}\n")

    def read(count):
        until(lambda: file.read_text().count("\n") >= count, f"{count} notifications")
        return [json.loads(line) for line in file.read_text().splitlines()]

    return read


def look(editor, view, focused):
    editor.send(method="threadhost/view/changed", params={"threadId": view.id, "focused": focused})
    editor.ask("thread/get", view)


def test_each_event_is_told_once(notes, editor):
    view = editor.create()
    other = ["update", "tool_call", {"toolCallId": "b", "title": "another"}]
    turn = editor.start(view, CALL, other, ["ask", "a", "b"], ["say", "Done."])
    notes(1)
    for asked in view.asking(2):
        editor.respond(view, asked, "yes")
    notes(2)
    editor.ask("thread/configure", view, title="Renamed")
    cancelled = editor.start(view, ["gate", "never"])
    editor.cancel(view, cancelled)
    editor.play(view, ["fail", -32603, "no credit"])
    waiting, completed, failed = notes(3)
    assert [waiting[key] for key in ("event", "threadId", "turnId", "text")] == ["waiting", view.id, turn, TEXT]
    assert (completed["event"], completed["text"]) == ("completed", "Done.")
    assert (failed["event"], failed["title"], "no credit" in failed["text"]) == ("failed", "Renamed", True)


def test_a_queue_is_told_of_when_it_is_done(host, notes, editor):
    view = editor.create()
    editor.start(view, ["gate", "g"], ["say", "first"])
    editor.start(view, ["say", "second"])
    host.open_gate("g")
    assert [note["text"] for note in notes(1)] == ["second"]


def test_a_person_who_is_looking_is_told_only_of_a_question_that_they_leave(host, notes, editor):
    view, elsewhere = editor.create(), editor.create()
    look(editor, view, True)
    editor.play(view, ["say", "seen"])
    editor.start(view, CALL, ["ask", "a"])
    view.asking()
    editor.play(elsewhere, ["say", "unseen"])
    assert [note["text"] for note in notes(1)] == ["unseen"]
    look(editor, view, False)
    host.clock.expire(LOOK_AGAIN_SECONDS)
    assert [note["text"] for note in notes(2)] == ["unseen", TEXT]


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        (
            ["sh", "-c", 'echo "cannot reach $HOOK" >&2; exit 7'],
            "7. Its last output:\ncannot reach [redacted]",
        ),
        (["no-such-program"], "Cannot start no-such-program"),
        (["sleep", "1000"], "still running after 77 s"),
    ],
)
def test_a_failing_command_holds_up_nothing_and_is_reported(host, editor, command, problem):
    host.configure(f'[notify]\ncommand = {json.dumps(command)}\ntimeout = 77\nenv.HOOK = "a-secret-address"\n')
    assert editor.play(editor.create(), ["say", "ok"])["status"] == "completed"
    if command[0] == "sleep":
        host.clock.expire(77)
    failure = until(lambda: json.loads(host.cli("status", "--json").stdout)["notify"].get("lastFailure"), "the failure")
    assert problem in failure["message"]


RECIPES = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[3] / "docs/notifications.md").read_text(), re.S)


@pytest.mark.skipif(not shutil.which("jq"), reason="the recipes need jq")
@pytest.mark.parametrize("recipe", RECIPES, ids=["linux", "macos", "ntfy", "slack"])
def test_a_recipe_passes_an_agents_text_on_as_text(tmp_path, recipe):
    for name in ("notify-send", "osascript", "curl"):
        (tmp_path / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@"; cat\n')
        (tmp_path / name).chmod(0o755)
    config = tomllib.loads(recipe)["notify"]
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", **config.get("env", {})}
    note = json.dumps({"event": "failed", "title": "-t x", "text": TEXT})
    said = subprocess.check_output(config["command"], input=note, env=env, cwd=tmp_path, text=True)
    assert "failed: -t x" in said and "$(touch x)" in said and not (tmp_path / "x").exists()
    assert ("<!channel>" in said) == ("osascript" in recipe or "ntfy" in recipe)
