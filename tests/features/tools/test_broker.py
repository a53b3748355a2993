"""The broker's promises, under every order of events that hypothesis can find."""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from threadhost.features.tools.broker import Broker, Offer, Policy
from threadhost.features.tools.effects import Answer, AskPermission, Deadline, Release, RunTool

TOOLS = {"peek": True, "guarded": True, "poke": False}
ids = st.sampled_from("abc")
tools = st.sampled_from(["peek", "peek", "poke", "guarded"])
inputs = st.sampled_from([{}, {"n": 1}])
editors = st.sampled_from(["left", "right"])
mostly = st.sampled_from([True, True, True, False])
openings = st.lists(st.tuples(tools | st.none(), inputs), min_size=1, max_size=3)


def pick(data, items):
    return data.draw(st.sampled_from(sorted(items)))


def decision(tool, arguments):
    return "allow" if tool == "peek" else "ask"


class AnyOrder(RuleBasedStateMachine):
    """Plays the agent, the editors, the user and the clock, and keeps its own account of what each has done."""

    @initialize(eager=mostly, with_ids=st.booleans(), attached=mostly, opening=openings)
    def begin(self, eager, with_ids, attached, opening):
        policy = Policy(read_only=TOOLS.get, decision=decision, eager=eager)
        self.broker = Broker("job-", policy, self.perform)
        self.eager, self.with_ids, self.ended = eager, with_ids, False
        self.clock = itertools.count()
        self.announced = {}  # agent id: tool, or None for the agent's own edit
        self.complete, self.over, self.denied = {}, set(), set()
        self.agent_approvals = []  # (tool, arguments or None), not yet spent
        self.host_approvals = set()
        self.invocations, self.answers = {}, {}
        self.connected, self.runs, self.started = set(), {}, {}
        self.running, self.asking, self.timers = {}, set(), set()
        self.last_write = -1
        if attached:
            self.editor_arrives("left")
        for key, (tool, arguments) in zip("abc", opening, strict=False):
            self.announce(key, tool, arguments)

    def perform(self, effect):
        match effect:
            case RunTool(job, editor):
                self.check_run(job, editor)
                self.runs[job.id] = job
                self.started[job.id] = next(self.clock)
                self.running[job.id] = editor
            case AskPermission(job):
                assert job.id not in self.asking | self.host_approvals
                self.asking.add(job.id)
            case Deadline(job):
                self.timers.add(job.id)
            case Release(job):
                self.running.pop(job.id, None)
                self.asking.discard(job.id)
                self.timers.discard(job.id)
            case Answer(invocation, result):
                assert invocation not in self.answers
                self.answers[invocation] = result
                assert "job" not in result or self.runs[result["job"]].invocation == invocation

    def check_run(self, job, editor):
        assert editor in self.connected and not self.ended
        assert job.id not in self.running
        if job.tool == "poke":
            assert job.id not in self.runs, "a side effect ran twice"
        if job.tool != "peek" and job.id not in self.runs:
            assert job.invocation is not None
            if job.id not in self.host_approvals:
                covering = [a for a in self.agent_approvals if a in ((job.tool, job.arguments), (job.tool, None))]
                assert covering, "it ran with no approval"
                self.agent_approvals.remove(max(covering, key=lambda approval: approval[1] is not None))
        for number, (tool, _, _) in self.invocations.items():
            if tool == "poke" and (job.invocation is None or number < job.invocation):
                assert number in self.answers, "it overtook an invoked write"
        if job.invocation is None:
            assert self.eager and self.complete[job.call.agent_id] == job.arguments
            for earlier in itertools.takewhile(lambda key: key != job.call.agent_id, self.announced):
                if self.announced[earlier] in (None, "poke") and earlier not in self.over | self.denied:
                    assert self.broker.calls.get(earlier).invoked, "it overtook an announced write"

    @rule(key=ids, tool=tools | st.none(), arguments=inputs | st.none())
    def announce(self, key, tool, arguments):
        tool = self.announced.setdefault(key, tool)
        arguments = arguments if tool else None
        if arguments is not None:
            arguments = self.complete.setdefault(key, arguments)
        self.broker.announced(key, tool, arguments)

    @rule(key=ids, tool=tools, arguments=inputs, faithful=st.booleans())
    def invoke(self, key, tool, arguments, faithful):
        if self.with_ids and self.announced.get(key, tool) is None:
            return
        if faithful:
            tool, arguments = self.announced.get(key) or tool, self.complete.get(key, arguments)
        if self.with_ids and key not in self.announced:
            self.announced[key] = tool
        number = len(self.invocations)
        self.invocations[number] = tool, arguments, self.last_write
        if tool == "poke":
            self.last_write = next(self.clock)
        self.broker.invoked(number, key if self.with_ids else None, tool, arguments)

    @precondition(lambda self: self.announced)
    @rule(data=st.data(), approval=st.sampled_from(["allowed", "allowed", "asked", "denied"]))
    def agent_asks(self, data, approval):
        key = pick(data, self.announced)
        if approval == "allowed":
            self.agent_approvals.append((self.announced[key], self.complete.get(key)))
        (self.denied.add if approval == "denied" else self.denied.discard)(key)
        self.broker.agent_approval(key, approval)

    @precondition(lambda self: self.announced)
    @rule(data=st.data())
    def agent_finishes(self, data):
        key = pick(data, self.announced)
        if self.announced[key] is None and key not in self.over:
            self.last_write = next(self.clock)
        self.over.add(key)
        self.broker.announced(key, None, None, over=True)

    @precondition(lambda self: self.invocations)
    @rule(data=st.data())
    def agent_withdraws(self, data):
        self.broker.withdrawn(number := pick(data, self.invocations))
        assert number in self.answers

    @precondition(lambda self: self.asking)
    @rule(data=st.data(), allowed=mostly)
    def user_decides(self, data, allowed):
        job = pick(data, self.asking)
        if allowed:
            self.host_approvals.add(job)
        self.broker.decided(job, allowed)

    @precondition(lambda self: self.runs)
    @rule(data=st.data(), editor=editors)
    def editor_answers(self, data, editor):
        job = pick(data, self.runs)
        expected = self.running.get(job) == editor
        assert self.broker.result(job, editor, {"job": job}) or not expected
        assert not self.broker.result(job, editor, {"job": job})

    @rule(editor=editors)
    def editor_arrives(self, editor):
        self.connected.add(editor)
        self.broker.editor_arrived(editor, Offer(editor, TOOLS))

    @rule(editor=editors)
    def editor_leaves(self, editor):
        self.connected.discard(editor)
        self.broker.editor_left(editor)

    @precondition(lambda self: self.timers)
    @rule(data=st.data())
    def time_passes(self, data):
        self.broker.expired(pick(data, self.timers), 1)

    @precondition(lambda self: len(self.invocations) > 3)
    @rule(cancelled=st.booleans())
    def turn_ends(self, cancelled):
        self.ended = True
        self.broker.end(cancelled)

    @invariant()
    def whatever_waits_has_a_deadline_or_a_person_to_wait_for(self):
        assert set(self.running) <= self.timers
        if self.invocations.keys() - self.answers.keys():
            agent_is_asking = any(job.call.approval == "asked" for job in self.broker.jobs.values())
            assert self.timers or self.asking or agent_is_asking

    @invariant()
    def an_invocation_gets_a_run_of_its_own_arguments_made_since_the_last_write(self):
        for job in self.runs.values():
            if job.invocation is not None:
                tool, arguments, last_write = self.invocations[job.invocation]
                assert (job.tool, job.arguments) == (tool, arguments)
                assert self.started[job.id] > last_write

    @invariant()
    def nothing_is_held_after_the_turn(self):
        if self.ended:
            assert self.answers.keys() == self.invocations.keys()
            assert not (self.running or self.asking or self.timers or self.broker.jobs or self.broker.calls.open)

    def teardown(self):
        if hasattr(self, "broker"):
            self.turn_ends(cancelled=False)
            self.nothing_is_held_after_the_turn()


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=300, stateful_step_count=40)
