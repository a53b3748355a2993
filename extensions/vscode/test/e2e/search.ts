import assert from "node:assert/strict";
import { script, until, words } from "@threadhost/shared/test/scratch";
import type { Scenarios, Workbench } from "./workbench";

/** Waits until the marked match is this text, in an element of this class, and nothing covers or clips it. */
const marked = (code: Workbench, text: string, within: string) =>
  until(`${text} to be marked in ${within}`, () =>
    code.composer.evaluate(
      (_, [text, within]) => {
        const [range] = CSS.highlights.get("current-match") ?? [];
        if (!(range instanceof Range) || range.toString() !== text) return false;
        const { x, y, height } = range.getClientRects()[0] ?? new DOMRect();
        const shown = document.elementFromPoint(x + 2, y + height / 2);
        return shown === range.startContainer.parentElement && !!shown?.closest(within);
      },
      [text, within] as const,
    ),
  );

export const search: Scenarios = {
  async "a search opens at the marked match, also on an early Enter, and Ctrl+F reaches folded output"(code, scratch) {
    const filler = `${words(12)}\n\n`.repeat(40);
    const text = `${filler}a purple wombat\n${filler}`;
    const output = { toolCallId: "c", title: "List", status: "completed", rawOutput: text };
    scratch.aliasScript(
      "Tell me all.",
      ["say", `The purple numbat\n\n${filler}${filler}`],
      ["update", "tool_call", output],
    );
    await scratch.fill(["Tell me all."]);
    await scratch.fill([`A newer thread\n${script()}`]);
    await code.command("threadhost: Search Threads");
    await code.page.locator(".quick-input-list .monaco-list-row", { hasText: "A newer thread" }).waitFor();
    await code.page.keyboard.insertText("purple numbat");
    await code.page.keyboard.press("Enter");
    await marked(code, "purple numbat", ".markdown");

    await code.composer.press("Control+f");
    const find = code.view.getByLabel("Find in this thread");
    await find.fill("PURPLE");
    await code.view.getByText("1 of 2").waitFor();
    await find.press("Enter");
    await marked(code, "purple", ".output");
  },

  async "forks of one thread have rows that differ at their start"(code) {
    await code.send("Trunk", ["say", "Grown"]);
    for (const fork of [1, 2]) {
      await code.button("Fork from here").click();
      await code.row(`Fork ${fork}: Trunk`).and(code.page.locator(".selected")).waitFor();
    }
    assert.equal(await code.row("Trunk").count(), 3);
  },
};
