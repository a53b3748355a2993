import assert from "node:assert/strict";
import { test } from "node:test";
import { ReviewedChanges } from "../src/controller/changes";
import { Comments } from "../src/controller/comments";
import { HostError } from "../src/controller/host";
import type { Comment, Reverted } from "../src/protocol";
import { describePreview } from "../src/reverts";
import { FakeHost, persistedStateOf, raise, settled } from "./support";

function reviewing(name: string) {
  const host = new FakeHost();
  return { host, reviewed: new ReviewedChanges(host, persistedStateOf(name)) };
}

test("changes that are announced during a fetch cause one more, after it", async () => {
  const { host, reviewed } = reviewing("burst");
  reviewed.set({ threadId: "t" });
  host.emit("review", "t");
  const first = await host.next("thread/changes");
  for (const threadId of ["t", "t", "other"]) host.emit("review", threadId);
  await settled();
  assert.equal(host.requests.length, 1);
  await first.reply({ root: "old" });
  await (await host.next("thread/changes")).reply({ root: "new" });
  assert.deepEqual([host.requests.length, reviewed.changes?.root], [2, "new"]);
});

test("a late answer about an earlier review is dropped", async () => {
  const { host, reviewed } = reviewing("late");
  reviewed.set({ threadId: "a" });
  host.emit("review", "a");
  const late = await host.next("thread/changes");
  reviewed.set({ threadId: "b" });
  await late.reply({ root: "a" });
  assert.equal(reviewed.changes, undefined);
});

test("a review is back after a reload, unless its thread is gone", async () => {
  reviewing("reload").reviewed.set({ threadId: "t", turnId: "turn0" });
  const { host, reviewed } = reviewing("reload");
  host.emit("ready");
  const asked = await host.next("turn/changes");
  assert.equal(asked.params.turnId, "turn0");
  await asked.fail(new HostError("No such thread", "notFound"));
  assert.equal(reviewed.scope, undefined);
});

test("a listing of comments does not undo what was announced while it was on its way", async () => {
  const { host, reviewed } = reviewing("comments");
  const comments = new Comments(host, reviewed, raise);
  const draft = (id: string, threadId: string) => ({ id, threadId, status: "draft" }) as Comment;
  host.emit("comments", "deleted while offline", [draft("0", "deleted while offline")]);
  host.emit("ready");
  const asked = await host.next("comment/list");
  host.emit("comments", "a", []);
  await asked.reply({ comments: [draft("1", "a"), draft("2", "b")] });
  assert.deepEqual(comments.all, [draft("2", "b")]);
});

test("a confirmation with many files still has every kind of warning", () => {
  const text = describePreview({
    files: Array.from({ length: 500 }, (_, at) => ({ path: `f${at}`, action: "removed" })),
    conflicts: ["mine.txt"],
    reasons: { "mine.txt": "You changed it." },
    unrestorable: { "big.bin": "It was too large." },
    warnings: ["HEAD moved."],
  } as Partial<Reverted> as Reverted);
  assert.match(text, /^Remove f0\n.*f11\n… and 488 more\n.*mine\.txt.*You changed it.*big\.bin.*HEAD moved\.$/s);
});
