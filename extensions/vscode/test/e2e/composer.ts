import assert from "node:assert/strict";
import { script, until } from "@threadhost/shared/test/scratch";
import type { Scenarios, Workbench } from "./workbench";

async function queue(code: Workbench, ...prompts: string[]): Promise<void> {
  for (const prompt of prompts) {
    await code.composer.fill(prompt);
    await code.composer.press("Alt+Enter");
  }
  await code
    .button("Withdraw")
    .and(code.view.locator(":enabled"))
    .nth(prompts.length - 1)
    .waitFor();
}

const composerHolds = (code: Workbench, text: string) =>
  until(`the composer to hold ${text}`, async () => (await code.composer.inputValue()) === text);

export const composer: Scenarios = {
  async "Esc stops the queue too, and gives it back"(code, scratch) {
    await code.send("Halted", ["say", "Busy"], ["gate", "never"]);
    await code.answer("Busy");
    await queue(code, "Later one", "Later two");
    await code.composer.press("Escape");
    await composerHolds(code, "Later one\n\nLater two");
    await code.button("Withdrawn: Later two").waitFor();
    assert.equal(scratch.prompts("Later ").length, 0);
  },

  async "an interrupting prompt runs next, and the queue goes back to the composer"(code, scratch) {
    await code.send("Overtaken", ["say", "Busy"], ["gate", "never"]);
    await code.answer("Busy");
    await queue(code, "Older one", "Older two");
    await code.composer.fill(script(["say", "Urgent"]));
    await code.composer.press("Control+Enter");
    await code.answer("Urgent");
    await composerHolds(code, "Older one\n\nOlder two");
    assert.equal(scratch.prompts("Older ").length, 0);
  },

  async "a prompt taken back by a double click returns once, folds, and leaves Try Again on a failure"(code, scratch) {
    await code.send("Doomed", ["gate", "doomed"], ["fail", -32603, "It broke"]);
    await queue(code, "Wanted back");
    await code.button("Take back to edit").dblclick();
    await composerHolds(code, "Wanted back");
    scratch.openGate("doomed");
    await code.button("Try Again").waitFor();
    await code.button("Withdrawn: Wanted back").waitFor();
    assert.equal(await code.view.locator(".prompt").count(), 1);
    assert.equal(await code.composer.inputValue(), "Wanted back");
  },

  async "a paste keeps the text beside an image, and names a file that it cannot attach"(code) {
    await code.page.evaluate(async () => {
      const canvas = new OffscreenCanvas(1, 1);
      canvas.getContext("2d");
      const item = new ClipboardItem({ "text/plain": "A caption", "image/png": canvas.convertToBlob() });
      await navigator.clipboard.write([item]);
    });
    await code.composer.press("Control+V");
    await code.button("Remove image").waitFor();
    await composerHolds(code, "A caption");
    await code.composer.evaluate((box) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File(["%PDF"], "paper.pdf", { type: "application/pdf" }));
      clipboardData.items.add(new File(["<svg/>"], "logo.svg", { type: "image/svg+xml" }));
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    });
    await code.view.getByText(/paper\.pdf was not attached.*logo\.svg was not attached/).waitFor();
    await code.button("Remove image").click();
    await code.composer.fill("");
  },

  async "a mention offers no file that git ignores"(code, scratch) {
    const folder = await code.newWorktreeThread();
    const files = ["zoo.txt", "zoo.log", "out/zoo.js", "o t/zoo.js"];
    scratch.write(`${folder}/.gitignore`, "*.log\nout/\no t/\n");
    for (const file of files) scratch.write(`${folder}/${file}`, "");
    await code.composer.pressSequentially("@zoo");
    await code.view.getByRole("option", { name: "zoo.txt" }).waitFor();
    assert.deepEqual(await code.view.getByRole("option", { name: "zoo" }).allTextContents(), ["zoo.txt"]);
  },

  async "many pickers fold to two rows at most, and a task list has boxes"(code) {
    const option = (name: string, category: string, choice: string) => ({
      id: name,
      name,
      category,
      type: "select",
      currentValue: "d",
      options: [{ value: "d", name: choice, description: "A description that is too long for one line of the menu" }],
    });
    const configOptions = [
      option("Mode", "mode", "Accept Edits"),
      option("Model", "model", "Default (recommended)"),
      ...["Effort", "Fast mode", "Ultracode"].map((name) => option(name, "other", "Default")),
    ];
    await code.send("Many", ["update", "config_option_update", { configOptions }], ["say", "- [x] One\n- [ ] Two"]);
    await code.ended();
    assert.deepEqual(await code.view.locator(".markdown li").allTextContents(), ["One", "Two"]);
    await code.view.getByRole("img", { name: "To do" }).waitFor();
    assert.ok((await code.view.locator(".settings").evaluate(({ clientHeight }) => clientHeight)) <= 48);
    await code.button("Show Effort, Fast mode, Ultracode").click();
    await code.view.getByRole("combobox", { name: "Ultracode" }).click();
    await code.view.getByRole("option").waitFor();
    const clipped = await code.view
      .locator(".settings .clip")
      .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length);
    assert.equal(clipped, 0);
  },
};
