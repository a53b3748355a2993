"""The soak, on real Claude and Codex. THREADHOST_SOAK_TURNS makes it longer."""

import json
import os

import pytest

from soak.run import Soak
from soak.work import RealWork


@pytest.mark.timeout(3600)
def test_nothing_is_lost_or_invented_under_every_kind_of_fault(host):
    turns = int(os.environ.get("THREADHOST_SOAK_TURNS", 40))
    soak = Soak(host, RealWork(), seed=1, threads=2)
    try:
        for number, agent in enumerate(soak.work.agents, turns):
            turn = f"turn-{number}"
            soak.play(agent, turn, "\n".join(soak.work.calls(agent, turn)))
            assert turn in soak.side_effects()
        report = soak.run(turns, faults=turns // 4)
    finally:
        soak.helix.server.close()
    print(json.dumps(report))
    assert not soak.complaints, "\n".join(soak.complaints)
    assert report["turns"]["completed"] > turns / 3
