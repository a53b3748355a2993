"""Finding a built-in agent's program, on a PATH that holds only what each test puts there."""

import shlex
import shutil

import pytest

from support.scripts import AGENT
from support.waiting import until


@pytest.fixture
def program(host):
    folder = host.root / "bin"
    folder.mkdir()
    host.env["PATH"] = str(folder)

    def write(name, body):
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return write


def agent_body(host):
    return f"exec {shlex.join([*AGENT, str(host.state)])}"


def listed(editor, name):
    return next(agent for agent in editor.call("threadhost/agent/list", None)["agents"] if agent["name"] == name)


def test_the_program_on_path_is_used(host, program):
    program("gemini", agent_body(host))
    editor = host.editor()
    assert listed(editor, "gemini") == {"name": "gemini", "default": False, "available": True}
    assert editor.play(editor.create("gemini"), ["say", "a"])["status"] == "completed"


@pytest.mark.parametrize(("node", "cause"), [(None, "Node.js is missing"), ("v18.1.0", "is v18.1.0")])
def test_a_missing_or_old_node_is_named(host, program, node, cause):
    if node:
        program("node", f"echo {node}")
        program("npx", "exit 1")
    editor = host.editor()
    error = editor.play(editor.create("gemini"), ["say", "a"])["error"]
    assert (error["code"], cause in error["message"]) == ("agentUnavailable", True)
    assert listed(editor, "gemini")["reason"] == error["message"]
    assert "installing" not in [news["thread"].get("activity") for news in editor.got("threadhost/thread/changed")]


def test_an_old_node_is_named_when_the_program_on_path_dies_of_it(host, program):
    program("node", "echo v18.1.0")
    program("gemini", "echo SyntaxError >&2; exit 1")
    editor = host.editor()
    assert "is v18.1.0" in editor.play(editor.create("gemini"), ["say", "a"])["error"]["message"]


def test_installing_is_shown_and_does_not_count_as_starting(host, program):
    installed = program("in-the-cache", agent_body(host))
    gate = host.state / "gate-npx"
    program("node", "echo v22.0.0")
    program("npx", f"until [ -e {gate} ]; do {shutil.which('sleep')} 0.05; done; echo 'added 3'; echo {installed}")
    host.configure(start=0)
    editor = host.editor()
    view = editor.create("gemini")
    turn = editor.start(view, ["say", "a"])
    until(lambda: view.thread.get("activity") == "installing", "the installing step")
    assert editor.ask("thread/get", view)["thread"]["status"] == "running"
    gate.touch()
    assert view.ended(turn)["error"]["code"] == "agentStartTimeout"
    host.configure()
    assert editor.play(view, ["say", "a"])["status"] == "completed"


def test_an_install_outlasts_the_host_but_not_npms_cache(host, program):
    agent, cached, runs = program("packed", agent_body(host)), host.root / "cached", host.root / "npx-runs"
    program("node", "echo v22.0.0")
    program("npx", f"echo >> {runs}; {shutil.which('cp')} {agent} {cached}; echo {cached}")

    def installs_so_far():
        editor = host.editor()
        assert editor.play(editor.create("gemini"), ["say", "a"])["status"] == "completed"
        host.stop()
        return len(runs.read_text())

    assert [installs_so_far(), installs_so_far()] == [1, 1]
    cached.unlink()
    assert installs_so_far() == 2


def test_a_failed_install_shows_npms_words(host, program):
    program("node", "echo v22.0.0")
    program("npx", "echo 'npm error ENOTFOUND' >&2; exit 1")
    editor = host.editor()
    assert "ENOTFOUND" in editor.play(editor.create("opencode"), ["say", "a"])["error"]["message"]
