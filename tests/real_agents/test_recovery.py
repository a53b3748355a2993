"""Claude and Codex go on with their history, whatever happens to their processes or their files."""

import json

import psutil
import pytest

from support.real_agents import PATIENCE, ended, say, start
from support.waiting import alive, until

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex"])


def processes(host, agent):
    """The adapter, and the engines that it started: Claude runs a second one to title the session."""
    (adapter,) = [child for child in psutil.Process(host.pid()).children() if agent in " ".join(child.cmdline())]
    engines = [child for child in adapter.children(recursive=True) if child.name() == agent]
    assert engines
    return {"adapter": [adapter], "engine": engines}


def mid_turn(editor, agent):
    view = editor.create(agent)
    say(editor, view, "@say the code word is zebra")
    turn = start(editor, view, "@stream 2000 100")
    until(lambda: "w1 " in view.text(turn), "the stream", PATIENCE)
    return view, turn


def goes_on(host, editor, view):
    """Returns the notices of its recovery."""
    assert "going on" in say(editor, view, "@say going on")
    assert "zebra" in json.dumps(host.model.requests()[-1])
    assert view.text().count("zebra") == 1
    return {notice["code"] for notice in view.of("notice")}


@pytest.mark.parametrize("victim", ["adapter", "engine"])
def test_after_a_kill(host, editor, agent, victim):
    view, turn = mid_turn(editor, agent)
    before = processes(host, agent)
    for process in before[victim]:
        process.kill()
    assert ended(view, turn)["status"] == "failed"
    assert "sessionReplaced" not in goes_on(host, editor, view)
    assert not any(alive(engine.pid) for engine in before["engine"])
    assert len(view.turns) == 3


def test_after_the_engine_freezes(host, editor, agent):
    view, turn = mid_turn(editor, agent)
    engines = processes(host, agent)["engine"]
    for engine in engines:
        engine.suspend()
    editor.cancel(view, turn)
    assert ended(view, turn)["status"] == "cancelled"
    notices = goes_on(host, editor, view)
    assert ("agentKilled" in notices, "sessionReplaced" in notices) == (True, False)
    assert not any(alive(engine.pid) for engine in engines)


def test_after_the_session_file_is_deleted(host, editor, agent):
    view = editor.create(agent)
    say(editor, view, "@say the code word is zebra")
    host.cli("stop")
    files = [*host.root.glob(".claude/projects/**/*.jsonl"), *host.root.glob(".codex/sessions/**/*.jsonl")]
    assert files
    for file in files:
        file.unlink()
    again = host.editor()
    assert "sessionReplaced" in goes_on(host, again, again.watch(view.id))
