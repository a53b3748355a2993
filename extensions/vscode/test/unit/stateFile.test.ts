import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { StateFile } from "../../src/extension/stateFile";
import { scratch } from "./support";

test("a file of release 0.1.0 opens whole, and a change to it is there after a reload", async () => {
  const path = join(scratch, "state.json");
  const released = {
    threadId: "t",
    agent: "codex",
    drafts: { t: { text: "Half", attachments: [] } },
    outbox: [{ threadId: "t", turnId: "1", prompt: [{ type: "text", text: "Hi" }], interrupt: false }],
    toolResults: [{ callId: "c", content: [] }],
  };
  writeFileSync(path, JSON.stringify(released));
  const file = await StateFile.load(path, assert.ifError);
  file.data.agent = "claude";
  await file.save();
  assert.deepEqual((await StateFile.load(path, assert.ifError)).data, { ...released, agent: "claude" });
});
