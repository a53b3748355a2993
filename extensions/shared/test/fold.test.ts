import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fold, oldestLoaded, type Step } from "../src/fold";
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
    assert.deepEqual(steps.reduce(fold, start), expected);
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

test("the next older page ends at the gap, not at a stray old turn", () => {
  assert.equal(oldestLoaded(state({ turns: [3, 60, 61].map((index) => turn(index)) })), 60);
});
