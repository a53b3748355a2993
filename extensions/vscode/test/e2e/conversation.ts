import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { script, type Step, until, words } from "@threadhost/shared/test/scratch";
import type { Scenarios } from "./workbench";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

const call = (fields: object): Step => ["update", "tool_call", fields];

export const conversation: Scenarios = {
  async "an answer streams in, and only its last block is drawn again"(code, scratch) {
    await code.send(
      "Stream",
      ["say", "First **paragraph**.\n\n```python\nprint('hi')\n```\n\n"],
      ["stream", 5],
      ["gate", "stream"],
      ["say", "the end"],
    );
    await code.answer(words(5));
    const first = await code.view.locator(".markdown strong").elementHandle();
    scratch.openGate("stream");
    await code.answer(`${words(5)} the end`);
    assert.ok(await first?.evaluate((element) => element.isConnected));
    assert.equal(await code.view.locator(".hljs-string").textContent(), "'hi'");
    await code.button("Copy code").click();
    await until(
      "the code on the clipboard",
      async () => (await code.page.evaluate(() => navigator.clipboard.readText())) === "print('hi')",
    );
    await code.ended();
    assert.match((await code.view.getByRole("status").textContent()) ?? "", /^Turn completed\. First/);
  },

  async "an approval shows its diff, long lines whole, and is given by a click"(code, scratch) {
    const newText = `new line ${words(40)}\n`;
    const diff = { type: "diff", path: scratch.path("notes.txt"), oldText: "old line\n", newText };
    await code.send(
      "Approve",
      call({ toolCallId: "edit", title: "Edit notes", kind: "edit", content: [diff] }),
      ["ask", "edit"],
      ["say", "Thanks"],
    );
    await code.view.locator(".ask .added", { hasText: "new line" }).waitFor();
    assert.ok(
      await code.view.locator(".ask .diff pre").evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth),
    );
    await code.status.getByText("1 thread waiting").waitFor();
    await code.view.locator(".ask .diff-bar").click();
    await code.page.locator(".monaco-diff-editor .view-line", { hasText: "new line" }).first().waitFor();
    await code.button("Allow").click();
    assert.equal(
      (await scratch.logged("the outcome", ({ permission }) => permission === "edit")).outcome?.optionId,
      "yes",
    );
    await code.view.getByText("Allowed: Edit notes").waitFor();
    await code.answer("Thanks");
  },

  async "a command's description is shown once, and a terminal does not hide its output"(code) {
    const rawInput = { command: "npm test", description: "Run the suite" };
    const content = ["Run the suite", "It needs the network"].map((text) => ({
      type: "content",
      content: { type: "text", text },
    }));
    await code.send(
      "Command",
      call({ toolCallId: "run", title: "npm test", kind: "execute", rawInput, content }),
      ["ask", "run"],
      call({
        toolCallId: "run",
        status: "failed",
        content: [{ type: "terminal", terminalId: "1" }],
        rawOutput: "2 failed",
      }),
    );
    await code.button("Allow").waitFor();
    assert.deepEqual(await code.view.locator(".ask .output").allTextContents(), [
      "command: npm test\ndescription: Run the suite",
      "It needs the network",
    ]);
    await code.button("Allow").click();
    await code.view.locator(".call .output", { hasText: "2 failed" }).waitFor();
  },

  async "a question is answered in a form, with the types of its schema"(code, scratch) {
    const properties = {
      colour: { type: "string", enum: ["red", "blue"] },
      size: { type: "integer" },
      sure: { type: "boolean" },
    };
    const question = {
      mode: "form",
      message: "Which one?",
      requestedSchema: { type: "object", properties, required: ["colour"] },
    };
    await code.send("Question", ["request", "elicitation/create", question]);
    await code.view.getByLabel("size").fill("2.5");
    await code.button("Submit").click();
    await code.view.getByText("colour: This needs an answer.").waitFor();
    await code.view.getByText("size: That is not a whole number.").waitFor();
    await code.view.getByLabel("blue").check();
    await code.view.getByLabel("size").fill("3");
    await code.button("Submit").click();
    const { reply } = await scratch.logged("the answer", ({ asked }) => asked === "elicitation/create");
    assert.deepEqual(reply?.result, { action: "accept", content: { colour: "blue", size: 3, sure: false } });
  },

  async "stop cancels the turn and keeps its text"(code) {
    await code.send("Cancel", ["say", "So far"], ["gate", "never"]);
    await code.answer("So far");
    const clock = await code.composer.evaluateHandle(() => {
      const now = Date.now.bind(Date);
      const clock = { aheadMs: 15_000 };
      Date.now = () => now() + clock.aheadMs;
      return clock;
    });
    await code.view.getByText(/quiet for \d+s/).waitFor();
    await clock.evaluate((clock) => (clock.aheadMs = 0));
    await code.button("Stop (Esc)").click();
    await code.view.locator(".turn-end.cancelled", { hasText: "Stopped" }).waitFor();
    await code.answer("So far");
  },

  async "a queued prompt can be withdrawn, and another can interrupt"(code, scratch) {
    await code.send("Long", ["say", "Busy"], ["gate", "never"]);
    await code.answer("Busy");
    await code.send("Second thoughts", ["say", "Unwanted"]);
    await code.button("Withdraw").click();
    await code.view.getByLabel("Queued prompts").waitFor({ state: "detached" });
    await code.composer.fill(script(["say", "Urgent"]));
    await code.composer.press("Control+Enter");
    await code.answer("Urgent");
    assert.equal(scratch.prompts("Second thoughts").length, 0);
  },

  async "a mention, the selection, a pasted image and the mode reach the agent"(code, scratch) {
    await code.openFile("greet.ts");
    await code.page.keyboard.press("Shift+End");
    await code.page.keyboard.press("Control+Alt+A");
    await code.button("Remove greet.ts:1").waitFor();
    await code.composer.pressSequentially("See @mai");
    await code.view.getByRole("option", { name: "main.ts" }).waitFor();
    await code.composer.press("Enter");
    await code.button("Remove main.ts").waitFor();
    await code.composer.evaluate((box, png) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(
        new File([Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0))], "dot.png", { type: "image/png" }),
      );
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, PIXEL);
    await code.button("Remove image").waitFor();
    const mode = code.view.getByRole("combobox", { name: "Mode" });
    for (const key of ["Enter", "ArrowDown", "Enter"]) await mode.press(key);
    await scratch.logged("the mode", ({ params }) => params?.modeId === "plan");
    await code.send("Attached", ["say", "Seen"]);
    await code.ended();
    const sent = JSON.stringify(scratch.log().findLast(({ method }) => method === "session/prompt"));
    assert.match(sent, /greet\.ts#L1-L1.*export function greet/);
    assert.match(sent, /greeter\/main\.ts/);
    await code.view.locator(`.prompt img[src$="${PIXEL}"]`).waitFor();
  },

  async "a picker names its choice, and also itself unless it is the mode or the model"(code) {
    const option = (name: string, category: string) => ({
      id: category,
      name,
      category,
      type: "select",
      currentValue: "d",
      options: [{ value: "d", name: "Default" }],
    });
    const configOptions = [option("Model", "model"), option("Effort", "thought_level")];
    await code.send("Options", ["update", "config_option_update", { configOptions }]);
    const face = (name: string) => code.view.getByRole("combobox", { name }).textContent();
    assert.deepEqual([await face("Model"), await face("Effort")], ["Default", "Effort: Default"]);
  },

  async "a turn started from the terminal appears live"(code, scratch) {
    await scratch.cli(
      "run",
      "--detach",
      `Typed in a shell\n${script(["say", "Before. "], ["gate", "shell"], ["say", "After."])}`,
    );
    await code.row("Typed in a shell").getByText("working").waitFor();
    await code.openThread("Typed in a shell");
    await code.answer("Before.");
    await code.view.getByText("From the terminal").waitFor();
    scratch.openGate("shell");
    await code.answer("Before. After.");
  },

  async "hostile Markdown stays inert"(code, scratch) {
    const hits: unknown[] = [];
    const server = createServer((request, response) => response.end(String(hits.push(request.url)))).listen(
      0,
      "127.0.0.1",
    );
    await once(server.unref(), "listening");
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const hostile = [
      "<script>document.body.dataset.ran = 1</script>",
      `<img src="${url}/tag" onerror="document.body.dataset.ran = 1"><iframe src="${url}/frame"></iframe><style>body { display: none }</style>`,
      `![picture](${url}/image)`,
      "[run a command](command:workbench.action.files.newUntitledFile) [run a script](javascript:document.body.dataset.ran=1)",
      '```"><img src=x>\n</code><img src=x>\n```',
      "[a real file](main.ts:2)",
    ].join("\n\n");
    await code.send("Hostile", ["say", hostile], call({ toolCallId: "c", title: hostile }));
    await code.ended();
    await code.answer("<script>");
    assert.equal(
      await code.view
        .locator(".rows")
        .locator("script, img, iframe, style, [onerror], a[href]:not([href^=http])")
        .count(),
      0,
    );
    for (const name of ["run a command", "run a script", "a real file"])
      await code.view.locator(".markdown a", { hasText: name }).click();
    await code.page.locator(".tab.active", { hasText: "main.ts" }).waitFor();
    assert.equal(await code.page.locator(".tab", { hasText: "Untitled" }).count(), 0);
    assert.equal(await code.view.locator("body").getAttribute("data-ran"), null);
    // The policy holds even for an element that got past the renderer.
    await code.view
      .locator("body")
      .evaluate(
        (_, src) => new Promise((onerror) => Object.assign(new Image(), { onerror, src })).then(() => {}),
        `${url}/policy`,
      );
    assert.deepEqual(hits, []);
    assert.equal(scratch.prompts("Hostile").length, 1);
  },

  async "a thread of 5,000 entries draws few, pages back, and leaves a reader where they are"(code, scratch) {
    const entries = (turn: number, count: number) =>
      Array.from({ length: count / 2 }, (_, at): Step[] => [
        ["say", `Part ${turn}.${at}`],
        call({ toolCallId: `c${at}`, title: "Step", status: "completed" }),
      ]).flat();
    const threadId = await scratch.fill([
      `Very long\n${script(["say", "The aardvark came first"])}`,
      ...Array.from({ length: 50 }, (_, turn) => script(...entries(turn, 100))),
    ]);
    await code.openThread("Very long");
    await code.answer("Part 49.49");
    const rows = code.view.locator(".row");
    assert.ok((await rows.count()) < 200);

    await scratch.cli(
      "run",
      "--detach",
      "--thread",
      threadId,
      script(["say", "Growing. "], ["gate", "long"], ["stream", 300], ["say", "Grown."]),
    );
    await code.answer("Growing.");
    const drawn = await rows.count();
    const oldTop = await rows.first().elementHandle();
    await code.view.locator(".scroller").evaluate((element) => element.scrollTo(0, 0));
    await until("earlier rows", async () => (await rows.count()) > drawn);
    const place = () => oldTop.evaluate((element) => Math.round(element.getBoundingClientRect().top));
    const before = await place();
    assert.ok(before > 0 && before < 100, `the row that was at the top is at ${before}`);
    scratch.openGate("long");
    await code.answer("Grown.");
    assert.equal(await place(), before);

    await code.command("threadhost: Search Threads");
    await code.quickInput.fill("aardvark");
    await code.pick("The aardvark came first");
    await code.view.locator(".row.revealed", { hasText: "aardvark" }).waitFor();
    assert.ok((await rows.count()) < 400);
    await code.view.locator(".scroller").evaluate((element) => element.scrollTo(0, element.scrollHeight));
    await code.answer("Part 2.40");
    await code.button("Go to the end").click();
    await code.answer("Grown.");
  },
};
