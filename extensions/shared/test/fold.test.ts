import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fold, type Step } from "../src/fold";
import type { ThreadState } from "../src/protocol";
import { message, state, turn } from "./support";

const FIXTURES = join(__dirname, "../../../tests/fixtures/fold");
const names = readdirSync(FIXTURES).filter((name) => name.endsWith(".json"));
assert.ok(names.length > 0);

for (const name of names) {
  test(`fold fixture ${name}`, () => {
    const { start, steps, expected } = JSON.parse(readFileSync(join(FIXTURES, name), "utf8")) as {
      start: ThreadState;
      steps: Step[];
      expected: ThreadState;
    };
    const untouched = structuredClone(start);
    assert.deepEqual(JSON.parse(JSON.stringify(steps.reduce(fold, start))), expected);
    assert.deepEqual(start, untouched);
  });
}

test("an append replaces only the entry that grows", () => {
  const before = state({ turns: [turn(0)], entries: [message(0, 0), message(1, 0)] });
  const after = fold(before, {
    type: "events",
    batch: { threadId: "t", seq: 2, events: [{ type: "append", entryId: "e1", text: "!" }] },
  });
  assert.deepEqual(
    after?.entries.map((entry, at) => entry === before.entries[at]),
    [true, false],
  );
  assert.equal(after.turns[0], before.turns[0]);
});

test("a prompt that is here whole stays so when its turn ends abridged", () => {
  const prompt = [{ type: "image" as const, mimeType: "image/png", data: "whole" }];
  const ended = { ...turn(0), prompt: [], omitted: [{ id: "c", path: ["prompt", 0, "data"], length: 5 }] };
  const after = fold(state({ turns: [{ ...turn(0, "running"), prompt }] }), {
    type: "events",
    batch: { threadId: "t", seq: 2, events: [{ type: "turn", turn: ended }] },
  });
  assert.deepEqual(after?.turns, [{ ...turn(0), prompt, omitted: undefined }]);
});
