"""Values that an agent nests too deeply to print."""

import json

from threadhost import jsontext


def test_show_prints_a_call_whose_input_is_nested_hundreds_of_levels_deep(host, editor):
    view = editor.create()
    editor.play(view, ["say", "a"])
    update = {"sessionUpdate": "tool_call", "toolCallId": "c", "title": "deep", "rawInput": {"kept": 1, "a": "HERE"}}
    params = {"sessionId": host.prompts()[0]["params"]["sessionId"], "update": update}
    line = json.dumps({"jsonrpc": "2.0", "method": "session/update", "params": params})
    editor.play(view, ["stdout", line.replace('"HERE"', "[" * 900 + "]" * 900)])
    shown = host.cli("show", view.id, "--json")
    assert (shown.returncode, jsontext.TOO_DEEP in shown.stdout, '"kept": 1' in shown.stdout) == (0, True, True)


def test_a_value_at_the_limit_is_whole():
    text = "[" * jsontext.MAX_DEPTH + '"[["' + "]" * jsontext.MAX_DEPTH
    assert jsontext.loads(text) == json.loads(text)
