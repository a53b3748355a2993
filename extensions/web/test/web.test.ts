import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { script, type Step, until, words } from "@threadhost/shared/test/scratch";
import { type Device, GREETER, type Kind, World } from "./device";

const world = new World();
const { scratch, network } = world;
before(() => world.start());
after(() => world.stop());

const EDITED = GREETER.replace('"Hello " + name', 'f"Hello, {name}!"').replace("'you'", "'world'");
const editCall = (id: string): Step => [
  "update",
  "tool_call",
  {
    toolCallId: id,
    title: "Edit greet.py",
    kind: "edit",
    content: [{ type: "diff", path: scratch.path("greet.py"), oldText: GREETER, newText: EDITED }],
  },
];

function scenario(name: string, kind: Kind, run: (device: Device) => Promise<void>): void {
  test(`${kind}: ${name}`, async () => {
    const device = await world.paired(kind, `${kind} ${name}`.slice(0, 60).trim());
    try {
      await run(device);
      assert.deepEqual(device.faults, []);
    } catch (error) {
      await device.look(`failed ${name}`).catch(() => undefined);
      throw error;
    } finally {
      network.mend();
      await device.page.context().close();
      scratch.write("greet.py", GREETER);
    }
  });
}

test("pairing takes a typed code, and the first screen is within its budget", async (context) => {
  const phone = await world.device("phone");
  const { page } = phone;
  await page.goto(phone.url);
  const sizes = await page.evaluate(async () => {
    await document.fonts.load("1em codicon");
    return performance
      .getEntries()
      .flatMap((entry) => (entry instanceof PerformanceResourceTiming ? [entry.encodedBodySize] : []));
  });
  const total = sizes.reduce((sum, size) => sum + size);
  context.diagnostic(`The first screen takes ${total} bytes.`);
  assert.ok(100_000 < total && total <= 200_000);
  await page.getByLabel("Code").fill("WRONG");
  await phone.press("Pair");
  await phone.sees("That is not the code");
  await phone.look("pairing");
  await page.getByLabel("Code").fill((await world.web()).code.toLowerCase());
  await phone.press("Pair");
  await phone.sees("There are no threads yet.");
  const [cookie] = await page.context().cookies();
  assert.deepEqual([cookie?.secure, cookie?.httpOnly, cookie?.sameSite], [true, true, "Strict"]);
  await page.context().close();
});

for (const kind of ["phone", "desktop"] as const)
  describe(kind, () => {
    scenario("approves from the inbox with the diff in sight, and denies with a reason", kind, async (device) => {
      const [prompt, title] = [`Use an f-string in the greeting, on the ${kind}.`, `Tidy the greeting (${kind})`];
      const command: Step = [
        "update",
        "tool_call",
        { toolCallId: "push", title: "git push", kind: "execute", rawInput: { command: "git push --force" } },
      ];
      const options = [
        { optionId: "yes", name: "Allow", kind: "allow_once" },
        { optionId: "no", name: "Reject", kind: "reject_once" },
      ];
      scratch.aliasScript(
        prompt,
        ["say", "`greet` joins its strings by hand. I will use an **f-string** there."],
        editCall("edit"),
        [
          "request",
          "session/request_permission",
          { options, toolCall: { toolCallId: "edit", content: (editCall("edit")[2] as { content: object }).content } },
        ],
        command,
        ["ask", "push"],
        ["gate", `denied-${kind}`],
      );
      await world.run(title, prompt);
      const row = device.page.locator("section", { hasText: "Needs you" }).getByRole("link", { name: title });
      await row.getByText("needs an answer").waitFor();
      await device.look("inbox");
      await row.click();
      await device.page.locator(".ask .diff", { hasText: 'f"Hello, {name}!"' }).waitFor();
      await device.look("approval");
      await device.press("Allow");
      await device.page.locator(".ask", { hasText: "git push --force" }).waitFor();
      await device.page.getByLabel("Reason for refusing").fill(`Never force, says the ${kind}`);
      await device.press("Reject");
      await scratch.logged("the reason", ({ params }) =>
        JSON.stringify(params ?? "").includes(`Never force, says the ${kind}`),
      );
      await device.press("Stop (Esc)");
      await device.sees("Stopped");
      await device.page.goBack();
      await device.page.getByRole("link", { name: title }).waitFor();
    });

    scenario("starts a thread, steers it and sends a photo", kind, async (device) => {
      await device.press("New Thread");
      await device.look("new thread");
      await device.send(["say", "Working. "], ["gate", `steer-${kind}`]);
      await device.hears("Working.");
      await device.send(["say", "Steered."]);
      await device.sees("Sent during the turn");
      await device.look("steer");
      scratch.openGate(`steer-${kind}`);
      await device.hears("Steered.");
      const photo = await device.page.screenshot();
      await device.page
        .locator("input[type=file]")
        .setInputFiles({ name: "photo.png", mimeType: "image/png", buffer: photo });
      await device.button("Remove image").waitFor();
      await device.send(["say", `Seen on the ${kind}.`]);
      await device.hears("Seen on the");
      await scratch.logged("the photo", ({ params }) =>
        params?.prompt?.some(({ data }) => data === photo.toString("base64")),
      );
      await device.page.reload();
      await device.page.locator(".prompt .chip img").waitFor();
    });

    scenario("reviews a turn, comments, and reverts one change", kind, async (device) => {
      await device.open(await world.run("Reword the greeting", script(["disk", "greet.py", EDITED], ["say", "Done."])));
      await device.press("Review");
      await device.press("Line 1");
      await device.press("Line 2");
      await device.press("Comment on greet.py:1-2");
      await device.page.getByRole("dialog").getByRole("textbox").fill(`Add a docstring, says the ${kind}`);
      await device.look("comment");
      await device.press("Add the Comment");
      await device.button("Send 1 comment").waitFor();
      await device.look("review");
      await device.press("Revert This Change", true);
      await until("the revert", () => scratch.read("greet.py") === EDITED.replace("'world'", "'you'"));
      await device.button("Undo").waitFor();
      await device.look("reverted");
      await device.press("Undo");
      await until("the undo", () => scratch.read("greet.py") === EDITED);
      await device.press("Send 1 comment");
      await until("the comment", () => scratch.prompts(`Add a docstring, says the ${kind}`).length);
      await device.prompt.waitFor();
    });

    scenario("works in a worktree and lands", kind, async (device) => {
      await device.press("New Thread");
      await device.page.getByLabel("In a worktree").check();
      await device.send(["disk", `${kind}.txt`, "landed\n"], ["say", "Written."]);
      await device.button("Land…").waitFor();
      await device.look("worktree");
      assert.equal(scratch.read(`${kind}.txt`), undefined);
      await device.press("Land…");
      await device.sees("Squash and Land");
      await device.look("land");
      await device.press(/^Squash and Land/);
      await device.page.getByRole("dialog").getByRole("textbox").fill(`Add ${kind}.txt`);
      await device.press("Go On");
      await device.button("Undo").waitFor();
      assert.equal(scratch.git("log", "-1", "--format=%s"), `Add ${kind}.txt\n`);
      assert.equal(scratch.read(`${kind}.txt`), "landed\n");
    });

    scenario("comes back to a host that was killed, with its draft", kind, async (device) => {
      await device.open(await world.run("Cut short", script(["say", "Before the crash."], ["gate", "never"])));
      await device.hears("Before the crash.");
      await device.prompt.fill("Half a thought");
      process.kill((JSON.parse(await scratch.cli("status", "--json")) as { pid: number }).pid, "SIGKILL");
      await device.sees("What you send waits here");
      await device.look("offline");
      await device.page.evaluate(() => navigator.serviceWorker.ready);
      await device.page.reload();
      await device.sees("What you send waits here");
      await scratch.cli("list");
      await device.button("Try Again").waitFor();
      await device.hears("Before the crash.");
      assert.equal(await device.prompt.inputValue(), "Half a thought");
    });

    scenario("is revoked", kind, async (device) => {
      await device.press("This device");
      await device.sees("Agents that a device starts get");
      await device.look("device");
      const { devices } = JSON.parse(await scratch.cli("web", "devices", "--json")) as {
        devices: { id: string; name: string }[];
      };
      await scratch.cli("web", "revoke", devices.find(({ name }) => name === `${kind} is revoked`)!.id);
      await device.sees("Pair this device");
      assert.equal(await device.page.getByText("Tidy the greeting").count(), 0);
    });
  });

scenario("starts a thread whose prompt was sent before the projects had loaded", "phone", async (phone) => {
  const sent = Promise.withResolvers<void>();
  let asked = false;
  await phone.page.routeWebSocket(/./, (page) => {
    const host = page.connectToServer();
    page.onMessage(async (message) => {
      if (message.includes("project/list")) {
        asked = true;
        await sent.promise;
      }
      host.send(message);
    });
  });
  await phone.page.reload();
  await until("the request for the projects", () => asked);
  await phone.press("New Thread");
  await phone.send(["say", "In good time."]);
  sent.resolve();
  await phone.hears("In good time.");
});

scenario("says that a new thread needs a connection, and keeps its prompt", "phone", async (phone) => {
  await phone.press("New Thread");
  network.cut();
  await phone.sees("Nothing can be sent from here");
  await phone.send(["say", "Once it is back."]);
  await phone.sees("There is no connection to the host");
  await until("the prompt to come back", async () => (await phone.prompt.inputValue()).includes("Once it is back."));
  await phone.look("new thread offline");
  network.mend();
  await phone.page.locator(".conversation .offline").waitFor({ state: "detached" });
  await phone.press(/^Send \(Enter/);
  await phone.hears("Once it is back.");
});

scenario("catches up after a cut, and sends a prompt whose reply was lost only once", "phone", async (phone) => {
  await phone.open(await world.run("Over a bad link", script(["say", "Start "], ["gate", "cut"], ["stream", 50])));
  await phone.hears("Start");
  network.cut();
  await phone.sees("What you send waits here");
  scratch.openGate("cut");
  await phone.send(["say", "Typed offline."]);
  network.mend();
  await phone.hears("Typed offline.");
  assert.ok((await phone.page.locator(".markdown").first().innerText()).startsWith(`Start ${words(50)}`));
  await phone.button("Stop (Esc)").waitFor({ state: "detached" });

  network.losesReplies = true;
  await phone.send(["say", "Only once."]);
  await until("the prompt to arrive", () => scratch.prompts("Only once.").length);
  network.cut();
  network.mend();
  await phone.hears("Only once.");
  await phone.send(["say", "The last."]);
  await phone.hears("The last.");
  assert.equal(await phone.page.locator(".markdown", { hasText: "Only once." }).count(), 1);
});

scenario("says that another device answered first", "phone", async (phone) => {
  const desktop = await world.paired("desktop");
  const threadId = await world.run("A race", script(editCall("race"), ["ask", "race"]));
  // The host's news is held back, so that the phone still shows the question.
  let held: (() => void)[] | undefined;
  await phone.page.routeWebSocket(/lsp/, (page) =>
    page.connectToServer().onMessage((data) => (held ? held.push(() => page.send(data)) : page.send(data))),
  );
  await phone.page.reload();
  for (const device of [phone, desktop]) await device.open(threadId);
  await phone.button("Allow").waitFor();
  held = [];
  await desktop.press("Reject");
  await desktop.sees("Rejected");
  await phone.press("Allow");
  for (const pass of held.splice(0)) pass();
  held = undefined;
  await phone.sees("Your answer was not used");
  await desktop.page.context().close();
});

scenario("keeps an agent's text as text, and finds it", "phone", async (phone) => {
  const text =
    '<img src=x onerror="document.title=1"> ![beacon](https://elsewhere.invalid/a.png) [run](javascript:alert(1)) zebrafish';
  await world.run("<b>Markup</b>", script(["say", text]));
  await phone.page.getByRole("link", { name: "<b>Markup</b>" }).getByText("finished").waitFor();
  await phone.page.getByRole("searchbox").fill("zebrafish");
  await phone.page.getByRole("region", { name: "Search results" }).getByRole("link").click();
  await phone.hears("<img src=x");
  assert.equal(await phone.page.locator('.markdown img, a[href^="javascript"]').count(), 0);
  await phone.press("Back to the threads");
  await phone.page.getByRole("searchbox").fill("");
  await phone.page.getByRole("link", { name: "<b>Markup</b>" }).getByText("just now").waitFor();
});

scenario("renames and deletes a thread, and is back in the inbox", "phone", async (phone) => {
  await phone.open(await world.run("Old name", script(["say", "Short-lived."])));
  await phone.press("Thread actions");
  await phone.press("Rename…");
  await phone.page.getByRole("dialog").getByRole("textbox").fill("New name");
  await phone.press("Rename");
  await phone.page.getByRole("heading", { name: "New name" }).waitFor();
  await phone.press("Thread actions");
  await phone.press("Delete…");
  await phone.press("Delete");
  await phone.button("New Thread").waitFor();
  assert.ok(!(await scratch.cli("list")).includes("New name"));
});

scenario("keeps the composer above a keyboard that covers the page", "phone", async (phone) => {
  await phone.press("New Thread");
  await phone.page.evaluate(() => {
    Object.defineProperty(visualViewport!, "height", { value: 400 });
    visualViewport!.dispatchEvent(new Event("resize"));
  });
  const { y, height } = (await phone.button("Send (Enter)").boundingBox())!;
  assert.ok(y + height <= 400, `${y + height}`);
});

scenario("draws a bounded window of 10,000 entries, and loads large content on demand", "phone", async (phone) => {
  const large: Step = [
    "update",
    "tool_call",
    { toolCallId: "large", title: "Large", status: "completed", rawOutput: `${"x".repeat(40_000)} the end` },
  ];
  const threadId = await world.run("A long thread", script(["calls", 10_000], large, ["say", "Finished."]));
  await phone.open(threadId);
  await phone.hears("Finished.");
  await phone.page.reload();
  await phone.press("Large");
  await phone.page.locator(".output", { hasText: /x{19000} the end/ }).waitFor();
  const scroller = phone.page.getByRole("region", { name: "Conversation" });
  await until("an earlier page", async () => {
    await scroller.evaluate((element) => element.scrollBy(0, -1500));
    return phone.page.getByText("call 8900", { exact: true }).count();
  });
  assert.ok((await phone.page.locator(".row").count()) <= 240);
});

scenario("shows a push, whose tap opens its thread", "desktop", async ({ page, url }) => {
  const threadId = await world.run("Pushed", script(["say", "Pushed to you."]));
  await page.context().grantPermissions(["notifications"]);
  await page.evaluate(() => navigator.serviceWorker.ready);
  const browser = await page.context().newCDPSession(page);
  const registered = new Promise<string>((resolve) =>
    browser.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [first] }) => first && resolve(first.registrationId),
    ),
  );
  await browser.send("ServiceWorker.enable");
  const data = JSON.stringify({ title: "Finished: Pushed", body: "Done", threadId });
  const worker = await until("the worker", () => page.context().serviceWorkers()[0]);
  // Chromium forgets a notification if it is asked for the list while it is still showing that one.
  await worker.evaluate(`{
    const show = registration.showNotification.bind(registration);
    registration.showNotification = (...given) => show(...given).then(() => (self.shown = true));
  }`);
  await browser.send("ServiceWorker.deliverPushMessage", { origin: url, registrationId: await registered, data });
  await until("the push to be shown", () => worker.evaluate("self.shown"));
  const tap = `registration.getNotifications().then(([notification]) =>
    notification && dispatchEvent(new NotificationEvent("notificationclick", { notification })) && notification.title)`;
  assert.equal(await until("the notification", () => worker.evaluate(tap)), "Finished: Pushed");
  await page.locator(".markdown", { hasText: "Pushed to you." }).waitFor();
});
