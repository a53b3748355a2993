import assert from "node:assert/strict";
import { test } from "node:test";
import { ThreadList } from "../src/controller/threadList";
import { FakeHost, raise, settled, thread } from "./support";

async function listing() {
  const host = new FakeHost();
  const list = new ThreadList(host, () => ["/project"], raise);
  host.emit("ready");
  return { host, list, asked: await host.next("thread/list") };
}

test("a listing does not undo what was announced while it was on its way", async () => {
  const { host, list, asked } = await listing();
  host.emit("changed", thread("a", { status: "waiting" }));
  host.emit("deleted", "b");
  await asked.reply({ threads: [thread("a"), thread("b")] });
  assert.deepEqual(
    list.all.map(({ id, status }) => [id, status]),
    [["a", "waiting"]],
  );
});

test("a thread of another folder is asked about once, however often its status changes", async () => {
  const { host, list, asked } = await listing();
  await asked.reply({ threads: [thread("a")] });
  for (const status of ["running", "waiting", "running"] as const) host.emit("changed", thread("far", { status }));
  await (await host.next("thread/list")).reply({ threads: [thread("a")] });
  await settled();
  assert.deepEqual([host.requests.length, list.all], [2, [thread("a")]]);
});

test("a turn that ended while the connection was down is reported", async () => {
  const { host, list, asked } = await listing();
  await asked.reply({ threads: [thread("a", { status: "running" }), thread("b")] });
  const seen: string[] = [];
  list.on("attention", ({ id, attention }, atStart) => seen.push(`${id} ${attention} ${atStart}`));
  host.emit("ready");
  await (await host.next("thread/list")).reply({ threads: [thread("a", { attention: "failed" }), thread("b")] });
  assert.deepEqual(seen, ["a failed false"]);
});

test("a burst of changes asks once for the host's order, and the list takes it", async () => {
  const { host, list, asked } = await listing();
  await asked.reply({ threads: [thread("a"), thread("b"), thread("c")] });
  const [b, c] = [thread("b", { attention: "completed" }), thread("c", { attention: "failed" })];
  for (const changed of [b, c]) host.emit("changed", changed);
  await (await host.next("thread/list")).reply({ threads: [c, b, thread("a")] });
  assert.deepEqual([host.requests.length, list.all.map(({ id }) => id)], [2, ["c", "b", "a"]]);
});
