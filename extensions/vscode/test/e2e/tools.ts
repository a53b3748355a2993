import assert from "node:assert/strict";
import { type Scratch, type Step, until } from "@threadhost/shared/test/scratch";
import type { Scenarios, Workbench } from "./workbench";

export const WORKSPACE = {
  "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }\n',
  "greet.ts": "export function greet(name: string): string {\n  return `Hello, ${name}!`;\n}\n",
  "main.ts": 'import { greet } from "./greet";\n\nexport const size: number = greet("you");\n',
  "messy.ts": "export const   total=1+2;\nexport const twice = total * 2;\n",
  // Quick Open can miss a file that was made a moment ago.
  "live.ts": "export const before = 1;\n",
  "open.txt": "first\n",
};

const WRONG_TYPE = "main.ts:3:14: error: Type 'string' is not assignable to type 'number'. [ts 2322]";

let calls = 0;

export function toolCall(name: string, args: object): { id: string; steps: Step[] } {
  const id = `call-${++calls}`;
  return {
    id,
    steps: [
      ["announce", id, name, args],
      ["invoke", id, name, args],
    ],
  };
}

export async function resultOf(scratch: Scratch, id: string): Promise<string> {
  const result = (await scratch.logged(`the result of ${id}`, ({ invoked }) => invoked === id)).reply?.result;
  return `${result?.isError ? "ERROR " : ""}${result?.content.map(({ text }) => text).join()}`;
}

/** What the agent gets back from a tool. */
async function use(code: Workbench, name: string, args: object = {}): Promise<string> {
  const { id, steps } = toolCall(name, args);
  await code.send(`Use ${name}`, ...steps);
  if (name === "rename" || name === "format") await code.view.locator(".ask button.primary").click();
  return resultOf(code.scratch, id);
}

async function openChecked(code: Workbench): Promise<void> {
  await code.closeEditors();
  await code.openFile("main.ts", 3);
  await code.page.locator(".squiggly-error").waitFor();
}

export const tools: Scenarios = {
  async "diagnostics waits for a server that is not up yet, and covers the files that the turn wrote"(code, scratch) {
    const { id, steps } = toolCall("diagnostics", {});
    const broken = "export const a: string = 1;\nexport const b: number = '';\n";
    await code.send("Write, then check", ["disk", "written.ts", broken], ["disk", "notes.txt", "Words\n"], ...steps);
    assert.match(
      await resultOf(scratch, id),
      /^written\.ts:1:14: error: .*\nwritten\.ts:2:14: error: .*\nNot checked: notes\.txt \(.*$/,
    );
    scratch.write("written.ts", "export const a = 1;\n");
    assert.equal(await use(code, "diagnostics", { path: "written.ts" }), "No diagnostics.");
  },

  async "diagnostics does not call a file clean before a slow server has reported on it"(code, scratch) {
    scratch.write("a.slow", "broken\n");
    await code.closeEditors();
    assert.match(await use(code, "diagnostics", { path: "a.slow" }), /^Not checked: a\.slow \(/);
    scratch.write("a.slow.ready", "");
    assert.equal(await use(code, "diagnostics", { path: "a.slow" }), "a.slow:1:1: error: broken");
    scratch.write("a.slow", "");
    assert.equal(await use(code, "diagnostics", { path: "a.slow" }), "No diagnostics.");
  },

  async "the agent receives a real diagnostic"(code, scratch) {
    await openChecked(code);
    assert.equal(await use(code, "diagnostics"), WRONG_TYPE);
    scratch.write("fresh.ts", "/* 🙂 */ export const wrong: string = 1;\n");
    assert.match(await use(code, "diagnostics", { path: "fresh.ts" }), /^fresh\.ts:1:22: error: Type 'number'/);
    await code.page.locator(".tab", { hasText: "fresh.ts" }).waitFor({ state: "detached" });
  },

  async "the tools that read answer from the language server"(code) {
    await openChecked(code);
    const at = { path: "main.ts", line: 3, symbol: "greet" };
    assert.equal(await use(code, "open_files"), "main.ts (active)\n\nCursor: main.ts:3:1");
    assert.equal(await use(code, "definition", at), "greet.ts:1:17: export function greet(name: string): string {");
    assert.match(await use(code, "references", at), /^greet\.ts:1:17: .*\nmain\.ts:1:10: .*\nmain\.ts:3:29: .*$/);
    assert.match(await use(code, "hover", at), /greet\(name: string\): string/);
    assert.equal(await use(code, "symbols", { path: "greet.ts" }), "greet.ts:1:17: function greet");
    assert.match(await use(code, "symbols", { query: "twice" }), /^messy\.ts:2:\d+: \w+ twice/);
    assert.equal(await use(code, "show_location", { path: "greet.ts", line: 2 }), "Showing greet.ts:2.");
    await code.page.locator(".tab.active", { hasText: "greet.ts" }).waitFor();
    assert.equal(await use(code, "hover", { path: "main.ts", line: 99 }), "ERROR Line 99 is past the end of main.ts.");
    assert.match(await use(code, "hover", { path: "../.gitconfig", line: 1 }), /^ERROR .* is outside/);
  },

  async "format and rename edit and save"(code, scratch) {
    await openChecked(code);
    assert.equal(await use(code, "format", { path: "messy.ts" }), "Formatted messy.ts.");
    assert.match(
      await use(code, "rename", { path: "messy.ts", line: 1, symbol: "total", newName: "bad name" }),
      /^ERROR "bad name" is not a valid name/,
    );
    assert.equal(
      await use(code, "rename", { path: "messy.ts", line: 1, symbol: "total", newName: "sum" }),
      "Renamed to sum in 1 file(s):\nmessy.ts",
    );
    assert.equal(scratch.read("messy.ts"), "export const sum = 1 + 2;\nexport const twice = sum * 2;\n");
  },

  async "a tool sees an edit just made on disk, and does not save the user's unsaved text"(code, scratch) {
    await code.openFile("live.ts");
    const { id, steps } = toolCall("symbols", { path: "live.ts" });
    await code.send("Edit, then look", ["disk", "live.ts", "export function   after() {}\n"], ...steps);
    assert.equal(await resultOf(scratch, id), "live.ts:1:19: function after");

    await code.openFile("live.ts", 2);
    await code.page.keyboard.insertText("// mine");
    assert.equal(
      await use(code, "format", { path: "live.ts" }),
      "Formatted live.ts (not saved: it has unsaved changes).",
    );
    assert.equal(scratch.read("live.ts"), "export function   after() {}\n");
    await code.command("View: Revert and Close Editor");
  },

  async "an agent's write to an open file leaves the buffer saved and equal to the disk"(code, scratch) {
    await code.openFile("open.txt");
    await code.send("Write", [
      "request",
      "fs/write_text_file",
      { path: scratch.path("open.txt"), content: "second\n" },
    ]);
    await code.ended();
    await code.page.locator(".view-line", { hasText: "second" }).waitFor();
    await code.page.locator(".tab.active:not(.dirty)", { hasText: "open.txt" }).waitFor();
    assert.equal(scratch.read("open.txt"), "second\n");
  },

  async "a key sends the diagnostic at the cursor to be fixed"(code, scratch) {
    await openChecked(code);
    await code.page.keyboard.press("Control+Alt+X");
    await until("the prompt", () => JSON.stringify(scratch.log()).includes(`Fix this problem:\\n${WRONG_TYPE}`));
    await code.view.locator(".prompt .chip", { hasText: "main.ts:1-3" }).waitFor();
  },
};
