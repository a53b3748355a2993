import assert from "node:assert/strict";
import { test } from "node:test";
import { Presence } from "../src/controller/presence";
import type { Thread } from "../src/protocol";
import { thread, window } from "./support";

async function looking(name: string) {
  const { host, navigator } = await window(name, "t");
  const becomes = (attention: Thread["attention"]) =>
    host.emit("events", { threadId: "t", seq: 8, events: [{ type: "thread", thread: thread("t", { attention }) }] });
  return { host, becomes, presence: new Presence(navigator) };
}

test("a thread is seen only once it is on the screen of a window with the focus", async () => {
  const { host, becomes, presence } = await looking("seen");
  becomes("failed");
  presence.set(true, false);
  presence.set(false, true);
  assert.equal(host.sent("thread/seen").length, 0);
  presence.set(true, true);
  assert.equal(host.sent("thread/seen").length, 1);
  assert.deepEqual(host.notified, [
    { method: "view/changed", threadId: "t", focused: false },
    { method: "view/changed", threadId: undefined, focused: false },
    { method: "view/changed", threadId: "t", focused: true },
  ]);
});

test("a turn that ends while the one before is being marked is marked too", async () => {
  const { host, becomes, presence } = await looking("again");
  presence.set(true, true);
  becomes("completed");
  becomes(undefined);
  becomes("failed");
  await (await host.next("thread/seen")).reply({});
  assert.equal(host.sent("thread/seen").length, 2);
});
