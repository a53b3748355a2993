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

test("two tabs keep each other's drafts and unsent prompts, and a sent one does not come back", async () => {
  const open = () => StateFile.load(join(scratch, "tabs.json"), assert.ifError);
  const draft = (text: string) => ({ text, attachments: [] });
  const one = await open();
  one.data.drafts.sent = draft("Sent later");
  await one.save();
  const two = await open();
  delete one.data.drafts.sent;
  one.data.drafts.a = draft("First tab");
  one.data.outbox.push({ threadId: "a", turnId: "1", prompt: [], interrupt: false });
  await one.save();
  two.data.drafts.b = draft("Second tab");
  await two.save();
  const { drafts, outbox } = (await open()).data;
  assert.deepEqual([drafts, outbox], [{ a: draft("First tab"), b: draft("Second tab") }, one.data.outbox]);
});
