"""The fold of events, and drawing it a little at a time. These need no host."""

import json
import random

import pytest

from editors.neovim.driver import ROOT

FIXTURES = sorted((ROOT / "tests" / "fixtures" / "fold").glob("*.json"))

FOLD = """
    local State, case = require('threadhost.state'), ...
    local state = State.new(case.start)
    for _, step in ipairs(case.steps) do
      if step.type == 'events' then state:apply(step.batch)
      elseif step.type == 'history' then state:add_history(step.reply)
      elseif step.afterSeq then state:catch_up(step.reply)
      else state = State.new(step.reply) end
    end
    local entries = vim.tbl_values(state.entries)
    for _, entry in ipairs(entries) do
      entry.text, entry.chunks = entry.text and State.text(entry), nil
    end
    table.sort(entries, function(a, b) return a.index < b.index end)
    require('threadhost.ui.conversation').new(state, 'test')
    local turns = state:turns_where()
    local older, more = state.older, state.older ~= nil
    return { seq = state.seq, thread = state.thread, turns = turns, entries = entries, hasMore = more, older = older }
"""

DRAW = """
    local State, Conversation = require('threadhost.state'), require('threadhost.ui.conversation')
    local start, batches = ...
    local function picture(conversation)
      local lines, marks = vim.api.nvim_buf_get_lines(conversation.buf, 0, -1, true), {}
      local namespace = vim.api.nvim_get_namespaces()['threadhost.conversation']
      for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(conversation.buf, namespace, 0, -1, { details = true })) do
        table.insert(marks, { mark[2], mark[4].end_row, mark[4].end_col, mark[4].hl_group })
      end
      for number, line in ipairs(lines) do
        lines[number] = { line, vim.fn.foldclosed(number), vim.fn.foldclosedend(number) }
      end
      return { lines = lines, marks = marks }
    end
    local state = State.new(start)
    local conversation = Conversation.new(state, 'test')
    vim.api.nvim_win_set_buf(0, conversation.buf)
    for _, events in ipairs(batches) do
      state:apply({ seq = 0, events = events })
      conversation:draw()
    end
    local stepwise = picture(conversation)
    conversation = Conversation.new(state, 'test')
    vim.api.nvim_win_set_buf(0, conversation.buf)
    return { stepwise, picture(conversation) }
"""


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_shared_fixture(nvim, path):
    case = json.loads(path.read_text())
    assert nvim.lua(FOLD, case) == case["expected"]


def random_batches(chance):
    """Two turns at once, one running and one queued behind it, with entries that grow and change."""
    turns = [
        {"id": f"t{index}", "index": index, "prompt": [{"type": "text", "text": "Go"}], "origin": "cli"}
        for index in range(2)
    ]
    yield [{"type": "turn", "turn": turn | {"status": "queued"}} for turn in turns]
    entries = []

    def words():
        return "x" + "".join(chance.choices(["a", " é", "\n", "\r\n", "\n```", "😀", "\0"], k=chance.randrange(5)))

    def call():
        content = [{"type": "content", "content": {"type": "text", "text": words()}}]
        status = chance.choice(["running", "completed"])
        return {"kind": "toolCall", "title": words(), "status": status, "locations": [], "content": content}

    for turn in turns:
        yield [{"type": "turn", "turn": turn | {"status": "running", "startedAt": 1}}]
        for _ in range(25):
            if entries and chance.random() < 0.6:
                entry = chance.choice([entries[-1], entries[-1], chance.choice(entries)])
                grown = {"type": "append", "entryId": entry["id"], "text": words()}
                yield [grown if "text" in entry else {"type": "entry", "entry": entry | call()}]
            else:
                body = chance.choice(
                    [{"kind": "message", "text": words()}, {"kind": "thought", "text": words()}, call()]
                )
                entries.append({"id": f"e{len(entries)}", "index": len(entries), "turnId": turn["id"]} | body)
                yield [{"type": "entry", "entry": entries[-1]}]
        yield [{"type": "turn", "turn": turn | {"status": "cancelled", "startedAt": 1}}]


@pytest.mark.parametrize("keys", ["", "i"], ids=["normal", "insert"])
def test_drawing_step_by_step_gives_the_same_text_folds_and_colours_as_drawing_afresh(nvim, keys):
    nvim.keys(keys)
    start = json.loads(FIXTURES[0].read_text())["start"] | {"turns": [], "entries": []}
    for seed in range(40):
        chance = random.Random(seed)
        batches = list(random_batches(chance))
        stepwise, afresh = nvim.lua(DRAW, start, batches[: chance.randrange(10, len(batches) + 1)])
        assert stepwise["lines"] == afresh["lines"], f"seed {seed}"
        assert stepwise["marks"] == afresh["marks"], f"seed {seed}"


def test_a_malformed_entry_costs_only_itself(nvim):
    start = json.loads(FIXTURES[0].read_text())["start"] | {"turns": [], "entries": []}
    odd = {"kind": "toolCall", "title": "Odd", "status": "failed", "locations": [], "content": [{"type": "diff"}]}
    bodies = [odd, {"kind": "message", "text": "After"}]
    entries = [{"id": f"e{index}", "index": index, "turnId": "t0"} | body for index, body in enumerate(bodies)]
    batches = [next(random_batches(random.Random(0))), [{"type": "entry", "entry": entry} for entry in entries]]
    text = "\n".join(line for line, *_ in nvim.lua(DRAW, start, batches)[0]["lines"])
    assert text.index("could not be shown") < text.index("\nAfter\n")
