"""What the demo agent says and does."""

import os

from threadhost.demo.link import Json
from threadhost.demo.session import DemoTurn

COMMANDS = [
    {"name": "echo", "description": "Repeat the prompt and name its attachments", "input": {"hint": "text"}},
    {"name": "question", "description": "Ask you a question with a form"},
    {"name": "count", "description": "Count slowly, to try cancelling or closing the editor"},
]

GREETING = """\
I am threadhost's **demo agent**. I have *no model*: whatever you ask, I play this script. \
It reaches you the same way as a real agent's answer, so if you can read it, your set-up works.
"""
STEPS = ["Propose an edit", "Show that the turn outlives its window"]
BEFORE = 'def greet(name):\n    print("Hello " + name)\n'
AFTER = 'def greet(name: str) -> None:\n    print(f"Hello, {name}!")\n'
CLOSING = """\
## Threads outlive their windows

This turn runs in the host, not in the program that shows it. Close that program now, and nothing is lost:

- Every word is **stored first** and shown second.
- A client that comes back asks for what it missed.
- Any editor or terminal can join the same thread.

```sh
threadhost run "explain this project"
```

That command asks a real agent. I only know `/echo`, `/question` and `/count`.
"""
FORM = {
    "type": "object",
    "properties": {
        "editor": {"type": "string", "title": "Editor", "enum": ["VS Code", "Neovim", "Zed", "Another"]},
        "name": {"type": "string", "title": "Your name"},
    },
    "required": ["editor"],
}


def play(turn: DemoTurn, prompt: list[Json]) -> None:
    texts = [block.get("text", "") for block in prompt if block.get("type") == "text"]
    # The host may put context of its own in front of the user's words.
    typed = next((text for text in texts if text.startswith("/")), "")
    match typed.split(maxsplit=1):
        case ["/echo", *words]:
            _echo(turn, "".join(words), [block for block in prompt if block.get("type") != "text"])
        case ["/question", *_]:
            _question(turn)
        case ["/count", *_]:
            for number in range(1, 101):
                turn.say(f"{number} ")
                turn.pause(15)
        case _:
            _tour(turn)


def _echo(turn: DemoTurn, text: str, attachments: list[Json]) -> None:
    names = [block.get("resource", block).get("uri") or block.get("type") for block in attachments]
    turn.say("\n\n".join([text or "There is nothing to repeat.", *(f"Attached: `{name}`" for name in names)]))


def _question(turn: DemoTurn) -> None:
    form = {"mode": "form", "message": "Which editor do you use?", "requestedSchema": FORM}
    answer = turn.ask("elicitation/create", form)
    if answer.get("action") == "accept":
        turn.say("You answered: " + ", ".join(map(str, (answer.get("content") or {}).values())) + ".")
    else:
        turn.say("You did not answer, which is fine.")


def _tour(turn: DemoTurn) -> None:
    turn.think("There is no model here to think with. A real agent's reasoning would show in this place.")
    turn.say(GREETING)
    _plan(turn, done=0)
    if _pretend_to_edit(turn):
        turn.say("That was allowed, so a real agent would have written the file. I touched nothing.\n\n")
    else:
        turn.say("That was refused, so a real agent would look for another way.\n\n")
    turn.say(CLOSING)
    _plan(turn, done=len(STEPS))


def _plan(turn: DemoTurn, done: int) -> None:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(STEPS)
    steps = zip(STEPS, statuses, strict=False)
    turn.update("plan", entries=[{"content": step, "priority": "medium", "status": status} for step, status in steps])


def _pretend_to_edit(turn: DemoTurn) -> bool:
    path = os.path.join(turn.session.cwd, "pretend.py")
    diff = {"type": "diff", "path": path, "oldText": BEFORE, "newText": AFTER}
    call = {"toolCallId": "edit", "title": "Pretend to edit pretend.py", "kind": "edit", "content": [diff]}
    turn.update("tool_call", status="pending", **call)
    allowed = turn.session.mode == "auto" or _permitted(turn, call)
    if allowed:
        turn.update("tool_call_update", toolCallId="edit", status="in_progress")
        turn.pause(15)
    turn.update("tool_call_update", toolCallId="edit", status="completed" if allowed else "failed")
    return allowed


def _permitted(turn: DemoTurn, call: Json) -> bool:
    options = [
        {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
        {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
    ]
    answer = turn.ask("session/request_permission", {"toolCall": call, "options": options})
    return bool(answer.get("outcome", {}).get("optionId") == "allow")
