import assert from "node:assert/strict";
import { test } from "node:test";
import { actionHandler, type ClientHandlers } from "../src/controller/actions";
import { HostError } from "../src/controller/host";
import { state, thread, turn, window } from "./support";

const text = (words: string) => [{ type: "text", text: words }];

test("a prompt with no answer is repeated after a reload, under its id and before later ones", async () => {
  const first = await window("repeat", "t");
  void first.navigator.current.sendDraft("one", "queue");
  void first.navigator.current.sendDraft("two", "queue");
  const lost = await first.host.next("turn/start");
  await first.persisted.save();

  const { host, outbox } = await window("repeat");
  host.emit("ready");
  const again = await host.next("turn/start");
  assert.deepEqual(again.params, lost.params);
  await again.reply({});
  const second = await host.next("turn/start");
  assert.deepEqual(second.params.prompt, text("two"));
  await second.reply({});
  assert.deepEqual(outbox.of("t"), []);
});

test("a lost connection keeps a prompt; a refusal marks it and lets the next go", async () => {
  const { host, navigator } = await window("refuse", "t");
  void navigator.current.sendDraft("one", "queue");
  await (await host.next("turn/start")).fail(new Error("closed"));
  assert.deepEqual(
    navigator.current.draftState.outgoing.map(({ error }) => error),
    [undefined],
  );
  void navigator.current.sendDraft("two", "queue");
  await (await host.next("turn/start")).fail(new HostError("The disk is full.", "storeFailed"));
  await (await host.next("turn/start")).reply({});
  assert.deepEqual(
    navigator.current.draftState.outgoing.map(({ prompt, error }) => [prompt, error]),
    [[text("one"), "The disk is full."]],
  );
});

test("a new connection subscribes from the cursor", async () => {
  const { host } = await window("cursor", "t");
  host.emit("events", { threadId: "t", seq: 9, events: [] });
  host.emit("events", { threadId: "other", seq: 50, events: [] });
  host.emit("ready");
  assert.deepEqual((await host.next("thread/subscribe")).params, {
    threadId: "t",
    afterSeq: 9,
    splitTurns: true,
    abridge: true,
  });
});

test("typing and sending at once make one thread", async () => {
  const { host, navigator } = await window("once");
  void navigator.current.prepare();
  void navigator.current.sendDraft("hello", "queue");
  await (await host.next("thread/create")).reply({ thread: thread("new") });
  assert.equal((await host.next("turn/start")).params.threadId, "new");
  assert.equal(host.requests.filter(({ method }) => method === "thread/create").length, 1);
});

test("a prompt whose thread cannot be made goes back to the composer", async () => {
  const { host, navigator } = await window("back");
  const refused = assert.rejects(navigator.current.sendDraft("hello", "queue"), /No such agent/);
  await (await host.next("thread/create")).fail(new HostError("No such agent", "notFound"));
  await refused;
  assert.equal(navigator.current.draft.text, "hello");
});

test("a prompt that crosses a change of thread goes to the thread that the user saw", async () => {
  const { host, navigator } = await window("cross", "seen");
  const { viewId } = navigator.current;
  void navigator.open("shown by an orchestrator");
  void navigator.withViewId(viewId)?.sendDraft("hello", "queue");
  assert.equal((await host.next("turn/start")).params.threadId, "seen");
});

test("choosing an agent while the thread is being made keeps the draft, and lets that thread go", async () => {
  const { host, navigator } = await window("choose");
  navigator.current.setDraft({ text: "draft" });
  void navigator.current.prepare();
  void navigator.chooseAgent("codex");
  await (await host.next("thread/create")).reply({ thread: thread("first") });
  const second = await host.next("thread/create");
  await second.reply({ thread: thread("second") });
  assert.deepEqual(
    [second.params.agent, navigator.current.threadId, navigator.current.draft.text],
    ["codex", "second", "draft"],
  );
  assert.deepEqual((await host.next("thread/unsubscribe")).params, { threadId: "first" });
  assert.deepEqual([second.params.draft, host.requests.some(({ method }) => method === "thread/keep")], [true, false]);
});

test("a new thread that is left with text in it is kept, also if it was left while offline", async () => {
  const { host, navigator } = await window("keep", "t");
  navigator.current.setDraft({ text: "draft" });
  host.ready = false;
  await navigator.open();
  host.ready = true;
  host.emit("ready");
  assert.deepEqual(
    host.requests.slice(1).map(({ method }) => method),
    ["thread/keep", "thread/unsubscribe"],
  );
});

test("when the thread is deleted elsewhere, the draft and unsent prompts move to a blank page", async () => {
  const { host, navigator } = await window("deleted", "t");
  void navigator.current.sendDraft("one", "queue");
  void navigator.current.sendDraft("two", "queue");
  navigator.current.setDraft({ text: "draft" });
  host.emit("deleted", "t");
  assert.deepEqual([navigator.current.threadId, navigator.current.draft.text], [undefined, "one\n\ntwo\n\ndraft"]);
});

test("a host that has lost its last writes replaces what the view knew", async () => {
  const { host, navigator } = await window("lost", "t");
  host.emit("events", { threadId: "t", seq: 9, events: [{ type: "turn", turn: turn(0) }] });
  host.emit("ready");
  await (await host.next("thread/subscribe")).reply(state({ seq: 3 }));
  assert.deepEqual(navigator.current.state, state({ seq: 3 }));
});

test("a steer is repeated under its id after a reload, and the view is told if it was queued", async () => {
  const first = await window("steer", "t");
  first.host.emit("events", { threadId: "t", seq: 8, events: [{ type: "turn", turn: turn(0, "running") }] });
  void first.navigator.current.sendDraft("left", "steer");
  const lost = await first.host.next("turn/steer");
  assert.equal(lost.params.turnId, "turn0");

  const { host, navigator } = await window("steer");
  const posted: unknown[] = [];
  navigator.on("post", (message) => message.type === "draftState" && posted.push(message.draftState));
  host.emit("ready");
  const again = await host.next("turn/steer");
  assert.deepEqual(again.params, lost.params);
  await again.reply({ outcome: "queued", turnId: "turn1" });
  assert.deepEqual(posted, [{ outgoing: [] }, { queuedInstead: "turn1" }]);
});

test("with no turn to join, a steer is an ordinary prompt", async () => {
  const { host, navigator } = await window("idle", "t");
  void navigator.current.sendDraft("hello", "steer");
  assert.equal((await host.next("turn/start")).params.interrupt, false);
});

test("an answer that lost to another device says so, and a second click on this one does not", async () => {
  const { host, navigator } = await window("race", "t");
  const handle = actionHandler(navigator, {} as ClientHandlers);
  const approve = (entryId: string) =>
    handle({ name: "approve", details: { entryId, optionId: "allow" }, viewId: navigator.current.viewId });

  const clicks = Promise.all([approve("won"), approve("won")]);
  await (await host.next("permission/respond")).reply({ accepted: true });
  await clicks;
  assert.equal(host.sent("permission/respond").length, 1);

  const cut = assert.rejects(approve("lost"), /cut/);
  await (await host.next("permission/respond")).fail(new Error("cut"));
  await cut;
  const lost = assert.rejects(approve("lost"), /already answered elsewhere/);
  await (await host.next("permission/respond")).reply({ accepted: false });
  await lost;
});

test("an abridged prompt is loaded in its parts, and again if its turn changed meanwhile", async () => {
  const { host, navigator } = await window("abridged", "t");
  const omitted = [{ id: "c", path: ["prompt", 0, "data"], length: 4 }];
  const prompt = [{ type: "image" as const, mimeType: "image/png", data: "cut" }];
  const announce = (seq: number, changedFiles: number) =>
    host.emit("events", {
      threadId: "t",
      seq,
      events: [{ type: "turn", turn: { ...turn(0), prompt, omitted, changedFiles } }],
    });
  announce(8, 1);
  const loaded = navigator.current.loadWhole("turn0");
  const first = await host.next("content/read");
  announce(9, 2);
  await first.reply({ text: "abcd", parts: 1 });
  for (const text of ["ab", "cd"]) await (await host.next("content/read")).reply({ text, parts: 2 });
  await loaded;
  assert.deepEqual(navigator.current.state?.turns, [
    { ...turn(0), prompt: [{ ...prompt[0], data: "abcd" }], changedFiles: 2 },
  ]);
  assert.equal(navigator.current.state.seq, 9);
});
