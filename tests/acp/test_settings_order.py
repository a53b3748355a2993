"""An update that an agent writes together with a reply is the newer of the two."""

import json
import sys

import pytest

AGENT = """
import json, sys

def model(value):
    choices = [{"value": name, "name": name} for name in ("first", "asked", "corrected")]
    return {"configOptions": [{"id": "model", "name": "Model", "currentValue": value, "options": choices}]}

modes = {"currentModeId": "first", "availableModes": [{"id": m, "name": m} for m in ("first", "asked", "corrected")]}
replies = {
    "initialize": {"protocolVersion": 1},
    "session/new": {"sessionId": "s", "modes": modes, **model("first")},
    "session/set_mode": {},
    "session/set_config_option": model("asked"),
}
update = {"sessionUpdate": "config_option_update", "currentModeId": "corrected", **model("corrected")}
for request in map(json.loads, sys.stdin):
    messages = [{"id": request["id"], "result": replies[request["method"]]}]
    if request["method"] == sys.argv[1]:
        messages.append({"method": "session/update", "params": {"sessionId": "s", "update": update}})
    sys.stdout.write("".join(json.dumps({"jsonrpc": "2.0", **message}) + "\\n" for message in messages))
    sys.stdout.flush()
"""


@pytest.mark.parametrize(
    ("method", "choice"),
    [
        ("session/new", {}),
        ("session/set_mode", {"mode": "asked"}),
        ("session/set_config_option", {"options": {"model": "asked"}}),
    ],
)
def test_an_update_right_behind_a_reply_counts(host, editor, method, choice):
    host.configure(f"[agents.hasty]\ncommand = {json.dumps([sys.executable, '-c', AGENT, method])}")
    view = editor.create("hasty")
    editor.ask("thread/prepare", view, wait=True)
    thread = editor.ask("thread/configure", view, **choice)["thread"]
    assert (thread["mode"], thread["options"][0]["currentValue"]) == ("corrected", "corrected")
