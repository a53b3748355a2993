"""A tour of the real host, on the built-in agent."""

import contextlib
import os
import shutil
import sys
import tempfile
import textwrap
import time

import click

from threadhost.cli.client import Client
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.live.loop import Left, TerminalLoop
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.live.screen import Screen, open_screen
from threadhost.cli.output import Failure, Json, bold, dim, say
from threadhost.cli.reading import subscribe
from threadhost.cli.turns import exit_status
from threadhost.cli.view import View
from threadhost.platform.connect import ConnectError

PROMPT = "Show me around"
DROP_AFTER = "nothing is lost"  # words of the demo agent's last message
SECONDS_AWAY = 1.0
NEXT_STEPS = {
    "threadhost doctor": "see which real agents are ready",
    'threadhost run "explain this project"': "ask one",
    "threadhost stop": "stop the background host",
}


@click.command()
def demo() -> None:
    """Take a short tour. It needs no account and changes no file."""
    keyboard = Keyboard.find()
    # With nobody at the keyboard, the tour stands in for the person.
    client = Client(attended=True)
    with tempfile.TemporaryDirectory(prefix="threadhost-demo-") as folder:
        thread = client.call("thread/create", agent="demo", cwd=folder, title="The threadhost tour")["thread"]
        try:
            status = _tour(client, keyboard, thread)
        except Left:
            status = 0
        finally:
            # On a new connection, because the tour may have ended while it had dropped its own.
            with contextlib.suppress(ConnectError, Failure):
                Client(start=False).call("thread/delete", threadId=thread["id"])
    if status == 0:
        say(f"\nThat was the tour, and its thread is deleted again. {bold('Next:')}")
        width = max(map(len, NEXT_STEPS))
        for command, purpose in NEXT_STEPS.items():
            say(f"  {command.ljust(width)}  {dim(purpose)}")
    sys.exit(status)


def _tour(client: Client, keyboard: Keyboard | None, thread: Json) -> int:
    view, screen, turn_id = subscribe(client, thread), open_screen(sys.stdout), os.urandom(16).hex()
    printer = ThreadPrinter(view, screen, lambda turn: True, prompts=True)

    def is_over() -> bool:
        return view.has_ended(turn_id)

    with TerminalLoop(client, printer, keyboard, cancels=lambda: turn_id) as loop:
        _guide(screen, "This is a real thread in the real host. Only the agent is pretend: it has no model.")
        client.call("turn/start", threadId=thread["id"], turnId=turn_id, prompt=[{"type": "text", "text": PROMPT}])
        if keyboard is None:
            loop.follow(until=lambda: is_over() or view.unfinished("permission") or DROP_AFTER in _said(view))
            for permission in view.unfinished("permission"):
                printer.put_to_person(permission)
                _guide(screen, "The agent asks before it edits. There is no keyboard here, so the tour allows it.")
                client.call("permission/respond", threadId=thread["id"], entryId=permission["id"], optionId="allow")
        loop.follow(until=lambda: is_over() or DROP_AFTER in _said(view))
        if DROP_AFTER in _said(view) and not loop.interrupted:
            _drop_and_return(client, loop, view, screen)
        loop.follow(until=is_over)
    return exit_status(view.turns[turn_id])


def _drop_and_return(client: Client, loop: TerminalLoop, view: View, screen: Screen) -> None:
    before = len(_said(view))
    client.socket.close()
    _guide(screen, "The tour now drops its connection in mid-turn, as a closed editor would.")
    time.sleep(SECONDS_AWAY)
    loop.reconnect()
    _guide(
        screen, f"Connected again. The agent wrote {len(_said(view)) - before} characters meanwhile, and here they are."
    )


def _said(view: View) -> str:
    return "".join(entry["text"] for entry in view.entries.values() if entry["kind"] == "message")


def _guide(screen: Screen, text: str) -> None:
    screen.gap()
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = textwrap.wrap(text, width, initial_indent="» ", subsequent_indent="  ")
    screen.lines([click.style(line, fg="magenta") for line in lines])
    screen.gap()
    screen.refresh([])
