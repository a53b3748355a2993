import pytest

from soak.clients import StrictView
from soak.run import Soak
from soak.work import ScriptedWork
from support.scripts import script
from support.waiting import PATIENCE, until


def wake(soak, agent, turn):
    """Have an agent begin a turn. In the run every queue is full, so its own work may always join a prompt's turn."""
    soak.work.configure(soak.host, idle=PATIENCE)
    view = soak.play(agent, turn, script(["say", turn], ["after", [["wait", turn], ["work", [["stream", 5, 0.002]]]]]))
    soak.host.open_gate(turn)
    until(lambda: len(view.turns) == 2, f"the turn that {agent} began")
    soak.work.configure(soak.host)


@pytest.mark.timeout(400)
@pytest.mark.processes
def test_nothing_is_lost_under_every_kind_of_fault(host):
    soak = Soak(host, ScriptedWork(), seed=1, threads=6)
    try:
        wake(soak, "claude", "turn-200")
        wake(soak, "codex", "turn-201")
        report = soak.run(turns=200, faults=30)
    finally:
        host.close()
        soak.helix.server.close()
    assert soak.complaints == []
    assert report["turns"]["completed"] > 100
    assert report["turns"]["the agent's own"] >= 2


def test_the_soak_notices_lost_text_and_a_second_ending():
    view = StrictView("t", complaints := [])
    entry = {"id": "e0", "turnId": "a", "kind": "message"}
    for seq, text in enumerate(["shown", "sh"]):
        ended = {"type": "turn", "turn": {"id": "a", "status": "completed"}}
        view.apply({"seq": seq, "events": [{"type": "entry", "entry": entry | {"text": text}}, ended]})
    assert len(complaints) == 2
