"""The run, its faults and its checks."""

import contextlib
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

import psutil

from soak.clients import Helix, Window
from support.real_agents import start
from support.view import ENDED, View
from support.waiting import PATIENCE, alive, until
from threadhost.features.transcripts.sync import WAKE_SLACK
from threadhost.store.database import FILE_NAME

EDITORS = 3
QUEUE = 2
HOST_KILLS_UNTIL = 0.6  # of the run; one host must then last, or a leak could not show
MEMORY_SLACK_MB = 8
FAULTS = {
    "kill host": 2,
    "kill agent": 12,
    "freeze agent": 6,
    "drop editor": 15,
    "stall editor": 15,
    "cut websocket": 10,
    "cancel": 40,
    "steer": 25,
}


def descriptors(process):
    """Without the store's: SQLite keeps one for each connection that was ever open at once, and reuses it.

    A connection that leaks still shows, by its descriptor of the log.
    """
    return process.num_fds() - sum(file.path.endswith(f"/{FILE_NAME}") for file in process.open_files())


class Soak:
    def __init__(self, host, work, seed, threads):
        self.host, self.work, self.rng = host, work, random.Random(seed)
        self.complaints, self.faults = [], Counter()
        self.accepted, self.open_turns, self.frozen, self.steered = {}, {}, {}, set()
        self.outages = []
        work.configure(host)
        self.helix = Helix()
        host.serve(self.helix.server)
        creator = host.editor()
        self.folders = {}
        for number in range(threads):
            (folder := host.workspace / str(number)).mkdir()
            self.folders[work.create(creator, work.agents[number % len(work.agents)], cwd=str(folder)).id] = str(folder)
        creator.kill()
        self.windows = [Window(host, f"window-{n}", self.folders, self.complaints) for n in range(EDITORS)]
        for window in self.windows:
            window.open()

    def run(self, turns, faults):
        kinds = list(FAULTS) + self.rng.choices(list(FAULTS), list(FAULTS.values()), k=max(0, faults - len(FAULTS)))
        due = [(self.rng.random() * (HOST_KILLS_UNTIL if kind == "kill host" else 1) * turns, kind) for kind in kinds]
        due.sort(reverse=True)
        began = time.monotonic()
        for number in range(turns):
            self.submit(f"turn-{number}", self.wait_for_room())
            while due and due[-1][0] <= number + 1:
                self.faults[kind := due.pop()[1]] += 1
                getattr(self, kind.replace(" ", "_"))()
            if number % 1000 == 999:
                print(f"{number + 1:,} turns in {time.monotonic() - began:.0f} s", file=sys.stderr)
            if number == int(turns * (HOST_KILLS_UNTIL + 0.1)):
                before = self.at_rest()
        after = self.at_rest()
        self.check()
        grown = after["memory MB"] - before["memory MB"]
        if grown > MEMORY_SLACK_MB or any(after[key] > before[key] for key in ("descriptors", "tasks")):
            self.complaints.append(f"the host grew from {before} to {after}")
        faults = {**self.faults, "reused request id": self.helix.reused}
        return {"turns": dict(self.statuses), "faults": faults, "at 70%": before, "at the end": after}

    # Work

    def submit(self, turn, thread_id):
        rng = self.rng
        text = self.work.prompt(rng, self.windows[0].views[thread_id].thread["agent"], turn)
        interrupt = rng.random() < 0.03
        self.accepted[turn] = self.open_turns[turn] = thread_id
        if rng.random() < 0.25:
            return self.helix.chat(turn, thread_id, text, interrupt)
        prompt = [{"type": "text", "text": text}]
        params = {"threadId": thread_id, "turnId": turn, "prompt": prompt, "interrupt": interrupt}
        for _ in range(rng.choice([1, 1, 1, 2])):
            assert self.reading_window().request("turn/start", params).get("result") == {"turnId": turn}
        return None

    def play(self, agent, turn, text):
        """One turn with no fault, for what a short run must hold and chance might leave out. Returns its thread."""
        view = next(view for view in self.windows[0].views.values() if view.thread["agent"] == agent)
        self.accepted[turn] = view.id
        start(self.windows[0].editor, view, text, turnId=turn)
        assert view.ended(turn)["status"] == "completed", view.turns[turn]
        return view

    def reading_window(self):
        return self.rng.choice([window for window in self.windows if not window.stalled])

    def status(self, turn):
        return self.windows[0].views[self.accepted[turn]].turns.get(turn, {}).get("status")

    def tend(self):
        """Silence is not failure, so a frozen agent's turn ends only as a person would end it: by a cancel."""
        self.helix.read()
        self.open_turns = {turn: thread for turn, thread in self.open_turns.items() if self.status(turn) not in ENDED}
        self.frozen = {pid: folder for pid, folder in self.frozen.items() if alive(pid)}
        for turn in self.running(frozen=True) if self.frozen else ():
            self.windows[0].request("turn/cancel", turn)

    def running(self, frozen):
        """The running turns of the frozen agents, or of the others. That includes the turns which they began."""
        return [
            {"threadId": thread_id, "turnId": turn["id"]}
            for thread_id, view in self.windows[0].views.items()
            if (self.folders[thread_id] in self.frozen.values()) == frozen
            for turn in list(view.turns.values())[-20:]
            if turn["status"] == "running"
        ]

    def wait_for_room(self):
        try:
            return until(self.thread_with_room, "room in a queue")
        except AssertionError:
            raise AssertionError(f"every queue is stuck: {self.describe()}") from None

    def describe(self):
        turns = {turn: self.status(turn) for turn in self.open_turns}
        log = (self.host.home / "host.log").read_text()[-2000:]
        return f"turns {turns}, Helix's {list(self.helix.waiting)}, agents {self.agents()}\n{self.host_status()}\n{log}"

    def thread_with_room(self):
        """Not one whose agent is frozen: if it was still starting, every turn left would be cancelled at once."""
        self.tend()
        load = Counter(self.open_turns.values())
        awake = [thread_id for thread_id, folder in self.folders.items() if folder not in self.frozen.values()]
        return self.rng.choice([thread_id for thread_id in awake if load[thread_id] < QUEUE] or [None])

    # Faults

    def kill_host(self):
        (served,) = self.host.served
        killed_at = time.time()
        served.kill()
        served.wait()
        self.host.served.clear()
        for window in self.windows:
            window.close()
        self.host.serve(self.helix.server)
        self.outages.append((killed_at - WAKE_SLACK, time.time()))
        for window in self.windows:
            window.open()

    def agents(self):
        return psutil.Process(self.host.served[0].pid).children()

    def kill_agent(self):
        with contextlib.suppress(psutil.Error, IndexError):
            self.rng.choice(self.agents()).kill()

    def freeze_agent(self):
        with contextlib.suppress(psutil.Error, IndexError):
            # Not one that is still between fork and exec: any parent waits for that, and it is no agent yet.
            agent = self.rng.choice([child for child in self.agents() if self.work.has_started(child)])
            self.frozen[agent.pid] = agent.cwd()
            agent.suspend()

    def drop_editor(self):
        window = self.rng.choice(self.windows)
        window.close()
        window.open()

    def stall_editor(self):
        """Or wake it. The first window always reads, because the run watches through it."""
        reading = self.rng.choice(self.windows[1:]).editor.reading
        reading.clear() if reading.is_set() else reading.set()

    def cut_websocket(self):
        self.helix.cut()

    def cancel(self):
        known = [{"threadId": thread, "turnId": turn} for turn, thread in self.open_turns.items() if self.status(turn)]
        if turns := known + self.running(frozen=False):
            reply = self.reading_window().request("turn/cancel", self.rng.choice(turns))
            assert "result" in reply, reply

    def steer(self):
        """The message joins the turn or becomes one, whichever way its race with the turn's end goes."""
        if turns := self.running(frozen=False):
            turn, name = self.rng.choice(turns), f"turn-0{self.faults['steer']}"
            prompt = [{"type": "text", "text": self.work.message(name)}]
            reply = self.reading_window().request("turn/steer", turn | {"steerId": name, "prompt": prompt})
            if reply["result"]["outcome"] == "steered":
                self.steered.add(prompt[0]["text"])
            else:
                self.accepted[name] = self.open_turns[name] = turn["threadId"]

    # Checks

    def at_rest(self):
        for window in self.windows:
            window.editor.reading.set()
        deadline = time.monotonic() + 2 * PATIENCE
        while self.tend() or self.open_turns or self.helix.waiting or self.agents() or not self.host_is_settled():
            assert time.monotonic() < deadline, f"never came to rest: {self.describe()}"
            time.sleep(0.05)
        # The index opens its files at the first quiet moment, which would look like a leak if it came later.
        assert self.host.cli("search", "turn").returncode == 0
        process = psutil.Process(self.host.served[0].pid)
        return {
            "memory MB": round(process.memory_info().rss / 2**20, 1),
            # The least of several, since the connection of the `status` command may still be closing.
            "descriptors": min(time.sleep(0.05) or descriptors(process) for _ in range(10)),
            "tasks": self.host_status()["tasks"],
        }

    def host_status(self):
        return json.loads(self.host.cli("status", "--json").stdout)

    def host_is_settled(self):
        status = self.host_status()
        return status["agents"] == 0 and status["sync"]["state"] == "connected" and not status["sync"]["backlog"]

    def stored(self, editor, thread_id):
        view = View(thread_id)
        view.load(page := editor.ask("thread/subscribe", view))
        while older := page.get("older"):
            page = editor.ask("thread/history", view, **older, limit=500)
            view.load(page | {"thread": view.thread, "seq": view.seq})
        return view

    def woke_in_an_outage(self, turn):
        """A job can wake the agent of a killed host. Only its transcript has that turn, and Helix is sent none such."""
        unprompted = turn["origin"] == "transcript" and not turn["prompt"]
        return unprompted and any(began <= turn["startedAt"] <= end for began, end in self.outages)

    def side_effects(self):
        return [turn for window in self.windows for turn in window.side_effects]

    def check(self):
        self.helix.read()
        reader, complain = self.host.editor(), self.complaints.append
        self.statuses, steers = Counter(), []
        for thread_id in self.folders:
            stored = self.stored(reader, thread_id)
            steers += [entry["prompt"][0]["text"] for entry in stored.of("steer")]
            live = {turn_id: turn for turn_id, turn in stored.turns.items() if not self.woke_in_an_outage(turn)}
            prompted = {turn_id for turn_id, turn in live.items() if turn["origin"] != "agent"}
            self.statuses["the agent's own"] += len(stored.turns) - len(prompted)
            if unended := [turn for turn in stored.turns.values() if turn["status"] not in ENDED]:
                complain(f"turns never ended: {unended}")
            accepted = {turn for turn, thread in self.accepted.items() if thread == thread_id}
            if lost := accepted - prompted:
                complain(f"thread {thread_id} lost the turns {lost}")
            if invented := [stored.turns[turn] for turn in prompted - accepted]:
                complain(f"thread {thread_id} has turns that nobody sent: {invented}")
            for window in self.windows:
                view = window.views[thread_id]
                until(lambda view=view, seq=stored.seq: view.seq == seq, f"{window.name} to catch up")
                if (view.thread, view.turns, view.entries) != (stored.thread, stored.turns, stored.entries):
                    complain(f"{window.name} differs from the store in thread {thread_id}")
            for turn_id, turn in live.items():
                self.statuses[turn.get("error", {}).get("code", turn["status"])] += 1
                ending = "message_completed" if turn["status"] in ("completed", "cancelled") else "chat_response_error"
                heard = self.helix.endings.get(turn_id, set())
                if heard != {ending} and (heard or "startedAt" in turn or turn["origin"] == "sync"):
                    complain(f"Helix heard {heard} of {turn}")
            for entry in stored.of("message"):
                if entry["turnId"] in live and self.helix.texts.get((thread_id, entry["id"])) != entry["text"]:
                    complain(f"Helix's text differs from the store's in {entry['turnId']}")
        self.statuses["steered"] = len(steers)
        if sorted(steers) != sorted(self.steered):
            complain(f"the store has the messages {steers}, and {self.steered} joined a turn")
        for what, turns in [("prompt", self.work.delivered(self.host)), ("side effect", self.side_effects())]:
            if not turns or (twice := [turn for turn, count in Counter(turns).items() if count > 1]):
                complain(f"a {what} ran twice: {twice}" if turns else f"no {what} ran")
        if left := [pid for pid in psutil.pids() if any(runs_in(pid, folder) for folder in self.folders.values())]:
            complain(f"agents were left running: {left}")
        if "Traceback" in (log := (self.host.home / "host.log").read_text()):
            complain(log[log.index("Traceback") - 200 :][:3000])


def runs_in(pid, folder):
    try:
        return Path(psutil.Process(pid).cwd()).is_relative_to(folder)
    except psutil.Error:
        return False
