"""Seeded random files, through the readers and the recorder into a real store."""

import contextlib
import json
import random

import pytest

from support.transcripts import ClaudeFile, CodexFile
from threadhost.acp.catalog import BUILT_IN
from threadhost.features.transcripts.cursor import TranscriptCursor
from threadhost.features.transcripts.formats import directory_for
from threadhost.features.transcripts.lines import Position, read_piece
from threadhost.features.transcripts.listing import list_files
from threadhost.features.transcripts.recorder import Recorder
from threadhost.model.events import StoredState, ThreadEvent
from threadhost.model.prompts import check_prompt, prompt_text
from threadhost.model.state import ThreadState
from threadhost.model.thread import Thread
from threadhost.store import writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader

SEEDS = 60
ODD_VALUES = [None, True, 0, -1.5, 10**30, "", "\ud800\0", "<bash-stdout>", "0001-01-01T00:00:00", [], {}, [[]], [{}]]
ODD_VALUES += [["a"], {"type": {}}, [{"type": "text", "text": 1}], json.loads("[" * 200 + "]" * 200), float("inf")]


class Importer:
    """The part of the host that takes one file into one thread."""

    def __init__(self, database, thread_id, path, parse):
        self.database, self.path, self.parse = database, path, parse
        self.store = Reader(database.query)
        thread = Thread(id=thread_id, agent="a", cwd="/", created_at=0, updated_at=0, last_activity_at=0)
        self.changes = [ThreadEvent(thread)]
        self.state = ThreadState(StoredState(thread=thread), self.changes.append)
        self.cursor, self.position = TranscriptCursor(program="", root="", since=0, imported=True), Position()

    def read(self):
        while True:
            piece = read_piece(self.path, self.position, self.parse)
            Recorder(self.state, self.store, self.cursor).record(piece.items)
            with self.database.transaction() as db:
                writing.write(db, self.state.thread.id, 1, self.changes)
            self.changes.clear()
            self.position = piece.position
            if piece.last:
                return list(self.store.history(self.state.thread.id))


@pytest.fixture
def database(tmp_path):
    with contextlib.closing(Database(tmp_path)) as database:
        yield database


def archive_of(file):
    return directory_for(BUILT_IN[file.agent], {"HOME": str(file.home)}, file.cwd)


def every_claude_record(home):
    file = ClaudeFile(home, "/project").turn("one", "1")
    file.prompt(
        [{"type": "text", "text": "a"}, {"type": "image", "source": {"data": "AA==", "media_type": "image/png"}}]
    )
    file.block({"type": "thinking", "thinking": "hm"})
    file.call("TodoWrite", {"todos": [{"content": "x", "status": "pending"}]})
    file.result(file.call("MultiEdit", {"file_path": "/a", "edits": [{"old_string": "a", "new_string": "b"}]}), "ok")
    file.result(file.call("Write", {"file_path": "/a", "content": "b"}), [{"type": "text", "text": "no"}], failed=True)
    file.record("attachment", attachment={"type": "queued_command", "prompt": "more", "origin": {"kind": "human"}})
    file.record("system", subtype="local_command", content="<local-command-stdout>x</local-command-stdout>")
    file.queue("enqueue", "typed")
    file.queue("remove")
    file.prompt("<task-notification><summary>done</summary></task-notification>")
    file.prompt("/compact", promptId="p", planContent="# Plan")
    file.prompt("a note", isMeta=True)
    file.block({"type": "text", "text": "400"}, isApiErrorMessage=True)
    file.write({"type": "custom-title", "customTitle": "Named", "sessionId": file.id})
    return file


def every_codex_record(home):
    file = CodexFile(home, "/project", history_base={"thread_id": "a", "end_byte_offset": 1}).turn("one", "1")
    file.item("UserMessage", content=[{"image_url": "data:image/png;base64,AA=="}, {"path": "/a", "name": "a"}])
    file.item("Reasoning", summary_text=["hm"])
    file.run("ls", "a")
    file.item("FileChange", changes={"/a": {"type": "update", "unified_diff": "@@\n-a\n+b\n"}, "/b": {"type": "add"}})
    file.item("McpToolCall", server="s", tool="t", arguments={"a": 1}, result={"content": [{"text": "x"}]})
    file.item("WebSearch", query="q")
    file.record("response_item", type="function_call", name="update_plan", arguments='{"plan": [{"step": "x"}]}')
    file.record("event_msg", type="task_complete", turn_id="t", error={"message": "400"})
    return file


def every_legacy_record(home):
    file = CodexFile(home, "/project", history_mode="legacy")
    file.record("event_msg", type="user_message", message="one", images=["data:image/png;base64,AA=="])
    file.record("event_msg", type="agent_reasoning", text="hm")
    file.run("ls", '{"output": "a", "metadata": {"exit_code": 1}}')
    file.record("response_item", type="custom_tool_call", name="apply_patch", input="*** Add File: a\n+b\n")
    file.record("response_item", type="web_search_call", action={"query": "q"})
    file.record("event_msg", type="thread_rolled_back", num_turns=1)
    file.record("event_msg", type="agent_message", message="1")
    return file


def mutated(value, rng, chance):
    if rng.random() < chance:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: mutated(one, rng, chance) for key, one in value.items() if rng.random() > chance / 2}
    return [mutated(one, rng, chance) for one in value] if isinstance(value, list) else value


@pytest.mark.parametrize("make", [every_claude_record, every_codex_record, every_legacy_record])
def test_any_record_can_be_stored_and_costs_no_other(tmp_path, database, make):
    file = make(tmp_path)
    records, parse = file.records(), archive_of(file).identify(file.path).parse
    for seed in range(SEEDS):
        rng = random.Random(seed)
        lines = [json.dumps(mutated(one, rng, rng.choice([0.03, 0.15]))).encode() for one in records * 3]
        lines = [line[: rng.randrange(len(line))] + rng.randbytes(3) if rng.random() < 0.05 else line for line in lines]
        file.path.write_bytes(b"\n".join(lines).replace(b"Infinity", b"1e999") + b"\n")
        if make is every_legacy_record:
            file.record("event_msg", type="user_message", message="the last")
        else:
            file.prompt("the last")

        history = Importer(database, str(seed), file.path, parse).read()
        assert prompt_text(history[-1][0].prompt) == "the last", seed
        assert all(turn.ended for turn, _ in history[:-1]), seed
        for turn, _ in history:
            if turn.prompt:
                check_prompt(turn.prompt)
        assert len(list_files(archive_of(file), file.agent, file.cwd)) <= 1


@pytest.mark.parametrize("seed", range(10))
def test_however_a_file_comes_to_be_it_gives_the_same_thread(tmp_path, database, kind, seed):
    rng, file, expected = random.Random(seed), kind(tmp_path, "/project"), []
    for _ in range(15):
        prompt, replies = rng.choice("yn☃"), [rng.choice(["ok", "k" * 5000]) for _ in range(rng.randint(1, 3))]
        file.prompt(prompt)
        for reply in replies[:-1]:
            file.run(reply, "output")
        file.finish(replies[-1])
        expected.append((prompt, replies))
    whole = file.path.read_bytes()
    importer, size = Importer(database, "t", file.path, archive_of(file).identify(file.path).parse), 0
    while size < len(whole):
        size = rng.randint(0, size) if rng.random() < 0.1 else size + rng.randint(1, 12_000)
        file.path.write_bytes(whole[:size])
        history = importer.read()

    assert expected == [
        (prompt_text(turn.prompt), [entry.text if entry.kind == "message" else entry.title for entry in entries])
        for turn, entries in history
    ]
    assert {turn.status for turn, _ in history} == {"completed"}
