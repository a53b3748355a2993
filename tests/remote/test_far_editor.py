"""An editor with other paths, and an editor on a bad network."""

import contextlib
import random
import sys
import time

import pytest

from support.proxy import Proxy
from support.waiting import PATIENCE, until


def answer_to(host, call):
    [record] = until(lambda: host.log(invoked=call), f"the result of {call}")
    return record["reply"]["result"]


def asked_for(editor, tool):
    return until(lambda: [run for run in editor.runs if run["name"] == tool], f"a call of {tool}")[0]


def test_the_path_map_covers_documents_edits_locations_and_tool_arguments(host):
    mine = host.root / "mine"
    host.workspace, workspace = mine, host.workspace
    mine.mkdir()
    editor = host.editor(
        pathMap=[{"editor": str(mine), "host": str(workspace)}], capabilities={"workspace": {"applyEdit": True}}
    )
    editor.offer_tools()
    here, there = workspace / "a b.py", mine / "a b.py"
    here.write_text("saved")
    editor.open_file(there, "unsaved")
    editor.send(method="threadhost/document/state", params={"uri": there.as_uri(), "modified": True})
    view = editor.create()
    diff = {"type": "diff", "path": str(here), "newText": str(here)}
    editor.play(
        view,
        [
            "update",
            "tool_call",
            {"toolCallId": "e", "title": "e", "locations": [{"path": str(here)}], "content": [diff]},
        ],
        ["request", "fs/read_text_file", {"path": str(here)}],
        ["invoke", "c", "peek", {"file": str(here)}],
        ["request", "fs/write_text_file", {"path": str(here), "content": "unsaved, and more"}],
    )
    assert view.thread["cwd"] == str(mine)
    assert host.log(method="session/new")[0]["params"]["cwd"] == str(workspace)
    assert host.log(asked="fs/read_text_file")[0]["reply"]["result"]["content"] == "unsaved"
    call = view.of("toolCall")[0]
    assert (call["locations"], call["content"]) == ([{"path": str(there)}], [diff | {"path": str(there)}])
    assert editor.runs[0]["arguments"] == {"file": str(there)}
    assert answer_to(host, "c")["content"][0]["text"] == f'peek {{"file": "{here}"}}'
    assert there.as_uri() in str(editor.got("workspace/applyEdit"))


def test_the_flag_maps_paths_too_and_a_bad_one_is_refused(host):
    editor = host.editor(arguments=["--path-map", f"C:\\a=b={host.workspace}"])
    assert editor.call("threadhost/thread/create", {"cwd": "c:\\a=b"})["thread"]["cwd"] == "C:\\a=b"
    for bad in ("/a", "a=/b", "/a=b"):
        result = host.cli("lsp", "--path-map", bad)
        assert result.returncode == 2
        assert "absolute folders" in result.stderr


@pytest.mark.processes
def test_a_wrapper_with_no_terminal_and_a_bare_environment_serves_as_the_command(host):
    """As `ssh HOST` and `docker exec -i` run it: from another folder, through a pipe that splits messages anywhere."""
    wrapper = host.root / "far"
    wrapper.write_text(f'#!/bin/sh\ncd /\ndd bs=7 2>/dev/null | "{host.program}" "$@" | dd bs=11 2>/dev/null\n')
    wrapper.chmod(0o755)
    host.env["PATH"] = f"{sys.prefix}/bin:/usr/bin:/bin"
    host.program, program = str(wrapper), host.program
    editor = host.editor()
    host.program = program
    view = editor.create()
    editor.play(view, ["say", "héllo"])
    editor.process.stdin.close()
    editor.process.wait(PATIENCE)
    assert host.editor().watch(view.id).text() == "héllo"


def test_client_tools_and_turns_survive_a_slow_link_that_drops(host, listen):
    serve, rng = listen(), random.Random(3)
    host.configure('[permissions]\ndefault = "allow"')
    with contextlib.closing(Proxy(serve.port, delay=0.1)) as network:

        def join(view=None):
            editor = host.editor("window", arguments=serve.flags(f"ws://127.0.0.1:{network.port}"))
            editor.offer_tools()
            return editor, editor.watch(view.id, view) if view else editor.create()

        def drop(editor, view):
            network.cut()
            assert editor.process.wait(PATIENCE) == 1
            return join(view)

        editor, view = join()
        for tool in ("peek", "poke"):
            editor.working.clear()
            turn = editor.start(view, ["announce", tool, tool, {}], ["invoke", tool, tool, {}], ["say", "done"])
            run = asked_for(editor, tool)
            editor, view = drop(editor, view)
            if tool == "poke":  # it may have had its effect, so it is reported, never run again
                result = {"callId": run["callId"], "content": [{"type": "text", "text": "poke {}"}]}
                assert editor.call("threadhost/tool/result", result)["accepted"]
            assert view.ended(turn)["status"] == "completed"
            assert answer_to(host, tool)["content"][0]["text"] == f"{tool} {{}}"
            assert "poke" not in [run["name"] for run in editor.runs]

        for number in range(5):
            call = [str(number), "peek", {"n": number}]
            steps = [["stream", 10, 0.02], ["announce", *call], ["invoke", *call], ["say", "done"]]
            turn = editor.start(view, *steps, turnId=f"t{number}")
            time.sleep(rng.uniform(0, 0.5))
            editor, view = drop(editor, view)
            editor.start(view, *steps, turnId=turn)
            assert view.ended(turn)["status"] == "completed"
            assert answer_to(host, str(number))["content"][0]["text"] == f'peek {{"n": {number}}}'
    assert view.entries == host.editor().watch(view.id).entries
    assert len(host.prompts()) == 7
