"""Orders that real agents produce, played on the broker alone."""

import itertools

import pytest

from threadhost.features.tools.broker import Broker, Offer, Policy
from threadhost.features.tools.effects import Answer, AskPermission, Record, RunTool

TOOLS = {"peek": True, "poke": False}


def decision(tool, arguments):
    return "allow" if tool == "peek" else "ask"


class Bench:
    def __init__(self, **policy):
        self.effects = []
        rules = Policy(read_only=TOOLS.get, decision=decision, **policy)
        self.broker = Broker("job-", rules, self.effects.append)
        self.broker.editor_arrived("first", Offer("first", TOOLS))

    def all(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]


def merges(one, other):
    """Every interleaving of two lists that keeps the order of each."""
    for places in itertools.combinations(range(len(one) + len(other)), len(one)):
        left, right = iter(one), iter(other)
        yield [next(left if n in places else right) for n in range(len(one) + len(other))]


@pytest.mark.parametrize("invoked", list(itertools.permutations(range(3))))
def test_parallel_calls_with_no_id_end_up_with_their_own_announcements(invoked):
    """OpenCode names each call, and gives the arguments before or after it has made it."""
    acp = [("announced", f"c{n}", "peek", None) for n in range(3)]
    acp += [("announced", f"c{n}", "peek", {"n": n}) for n in range(3)]
    for steps in merges(acp, [("invoked", n, None, "peek", {"n": n}) for n in invoked]):
        bench = Bench()
        for method, *arguments in steps:
            getattr(bench.broker, method)(*arguments)
        assert len(bench.all(RunTool)) == 3, steps
        pairs = sorted((call.agent_id, call.job.invocation) for call in bench.broker.calls.open)
        assert pairs == [("c0", 0), ("c1", 1), ("c2", 2)], steps


def test_equal_calls_pair_oldest_first():
    bench = Bench()
    for key in ("old", "new"):
        bench.broker.announced(key, "peek", {})
    bench.broker.invoked(1, None, "peek", {})
    assert bench.all(Record)[-1].job.call.agent_id == "old"


def test_true_is_not_taken_for_one():
    bench = Bench()
    bench.broker.announced("c", "peek", {"n": 1})
    bench.broker.invoked(1, "c", "peek", {"n": True})
    assert len(bench.all(RunTool)) == 2


@pytest.mark.parametrize(("announced", "runs"), [(None, 1), ({"n": 1}, 1), ({"n": 2}, 0)])
def test_the_agents_approval_covers_one_run_of_what_it_showed(announced, runs):
    bench = Bench()
    bench.broker.announced("c", "poke", announced)
    bench.broker.agent_approval("c", "allowed")
    for invocation in (1, 2):
        bench.broker.invoked(invocation, "c", "poke", {"n": 1})
    assert (len(bench.all(RunTool)), len(bench.all(AskPermission))) == (runs, 2 - runs)


def test_an_early_result_is_thrown_away_by_a_later_edit():
    bench = Bench()
    bench.broker.announced("read", "peek", {})
    bench.broker.result("job-1", "first", {"text": "before"})
    bench.broker.announced("edit", None, None, may_write=True)
    bench.broker.announced("edit", None, None, over=True)
    bench.broker.invoked(1, "read", "peek", {})
    bench.broker.result("job-2", "first", {"text": "after"})
    assert bench.all(Answer) == [Answer(1, {"text": "after"})]


def test_the_agents_own_reads_hold_nothing_back():
    bench = Bench()
    bench.broker.announced("grep", None, None, may_write=False)
    bench.broker.announced("read", "peek", {})
    assert len(bench.all(RunTool)) == 1


@pytest.mark.parametrize(("preferred", "chosen"), [("first", "first"), ("absent", "second")])
def test_the_turns_own_editor_is_preferred_and_then_the_newest(preferred, chosen):
    bench = Bench(preferred_client=preferred)
    bench.broker.editor_arrived("second", Offer("second", TOOLS))
    bench.broker.invoked(1, None, "peek", {})
    assert [run.editor for run in bench.all(RunTool)] == [chosen]


def test_a_read_never_goes_to_an_editor_in_which_that_tool_has_side_effects():
    bench = Bench(preferred_client="second")
    bench.broker.editor_arrived("second", Offer("second", {"peek": False}))
    bench.broker.invoked(1, None, "peek", {})
    assert [run.editor for run in bench.all(RunTool)] == ["first"]
