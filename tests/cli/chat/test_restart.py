"""A host that goes away."""

import asyncio
from types import SimpleNamespace

import anyio
import pytest

from support.scripts import script
from threadhost.cli.chat.outbox import Message, Outbox
from threadhost.cli.client import HostGone


@pytest.mark.processes
def test_a_message_starts_a_crashed_host_again(host, chat):
    window = chat(script(["say", "ab", 3], ["gate", "never"]))
    window.shows("ababab")
    host.crash()
    window.shows("The host has stopped")
    window.enter(script(["say", "cd", 3]))
    window.shows("cdcdcd")
    assert "cut short" in window.text
    assert (window.text.count("ababab"), len(host.prompts())) == (1, 2)


def test_a_draft_keeps_its_mode_across_a_restart(host, chat):
    window = chat("--mode", "plan")
    window.type("half")
    window.shows("plan mode")
    host.stop()
    window.shows("The host has stopped")
    host.expect_client()
    window.hides("The host has stopped")
    assert window.prompt == "> half"
    window.enter("\x03" + script(["say", "ab", 3]))
    window.shows("ababab")
    assert window.text.endswith("plain · plan mode")


@pytest.mark.parametrize("running", [None, {"id": "t"}])
async def test_a_message_whose_reply_was_lost_is_repeated_exactly(running):
    """The turn has ended by the second attempt, and a steer must not become a prompt of its own."""
    calls = []

    async def call(method, **params):
        calls.append((method, params))
        if len(calls) == 1:
            session.view.running = lambda: None
            raise HostGone
        return {}

    session = SimpleNamespace(
        call=call,
        thread={"cwd": "/", "steerable": True},
        view=SimpleNamespace(running=lambda: running),
        want_host=lambda: None,
        wait_online=lambda: asyncio.sleep(0),
    )
    outbox = Outbox(session, None, pytest.fail)
    outbox.add(message := Message("hello", steers=True))
    with anyio.CancelScope() as scope:
        await outbox.run(scope.cancel)
    first, second = calls
    assert first == second
    assert first[1]["steerId" if running else "turnId"] == message.id
