import assert from "node:assert/strict";
import { test } from "node:test";
import { WorktreeState } from "../src/controller/worktreeState";
import type { Thread } from "../src/protocol";
import { settled, thread, window } from "./support";

test("a worktree's status is asked for when a turn ends, not as it runs, and is shown for its own thread only", async () => {
  const { host, navigator } = await window("worktree", "t");
  const state = new WorktreeState(navigator);
  const worktree = { path: "/tree", branch: "b", repository: "/project" };
  const becomes = (status: Thread["status"]) =>
    host.emit("events", {
      threadId: "t",
      seq: 8,
      events: [{ type: "thread", thread: thread("t", { status, worktree }) }],
    });
  becomes("running");
  await (await host.next("worktree/status")).reply({ summary: "before" });
  becomes("waiting");
  host.emit("review", "t");
  await settled();
  assert.equal(host.sent("worktree/status").length, 1);
  becomes("idle");
  await (await host.next("worktree/status")).reply({ summary: "after" });
  assert.equal(state.status?.summary, "after");
  void navigator.open("other");
  assert.equal(state.status, undefined);
});
