import assert from "node:assert/strict";
import { until } from "./scratch";
import type { Scenarios, Workbench } from "./workbench";

const list = (first: string, last: string) => `${first}\n${"same\n".repeat(12)}${last}\n`;

async function inline(code: Workbench, row: string, action: string): Promise<void> {
  await code.row(row).hover();
  await code.row(row).getByRole("button", { name: action }).click();
}

export const review: Scenarios = {
  async "a turn's changes are reviewed, reverted by hunk, file and turn, and restored"(code, scratch) {
    const holds = (path: string, text: string | undefined) =>
      until(`${path} to hold ${text}`, () => scratch.read(path) === text);
    scratch.write("list.txt", list("apple", "zebra"));
    await code.send("Change", ["disk", "list.txt", list("apricot", "zucchini")], ["disk", "added.txt", "brand new\n"]);
    await code.view.getByText("2 files changed").waitFor();
    await code.button("Review").click();
    await code.page.locator(".multiDiffEditor .view-line", { hasText: "brand new" }).first().waitFor();

    await code.row("apricot").click();
    await code.page.locator(".tab.active", { hasText: "list.txt" }).waitFor();
    await code.page.locator(".monaco-diff-editor .view-line:visible", { hasText: "apple" }).first().waitFor();
    await code.command("threadhost: Revert This Change");
    await holds("list.txt", list("apple", "zucchini"));
    await code.toast("Reverted list.txt").getByRole("button", { name: "Undo" }).click();
    await holds("list.txt", list("apricot", "zucchini"));

    await inline(code, "zucchini", "Revert This Change");
    await holds("list.txt", list("apricot", "zebra"));
    await inline(code, "added.txt", "Revert File");
    await holds("added.txt", undefined);
    await code.command("threadhost: Undo the Last Revert");
    await holds("added.txt", "brand new\n");

    await code.clearNotifications();
    await code.button("Revert").click();
    await code.confirm("Revert");
    await holds("added.txt", undefined);
    await holds("list.txt", list("apple", "zebra"));
    await code.clearNotifications();
  },

  async "a whole thread is reverted, except a file that the user has changed in the same place"(code, scratch) {
    scratch.write("mine.txt", "start\n");
    await code.send("Once", ["disk", "one.txt", "1\n"]);
    await code.send("Twice", ["disk", "mine.txt", "agent\n"]);
    await code.ended(2);
    scratch.write("mine.txt", "user\n");
    await code.command("threadhost: Review the Thread's Changes");
    await code.row("one.txt").waitFor();
    await code.command("threadhost: Revert All Changes");
    await code.confirm("Revert");
    await code.toast("mine.txt was left untouched").waitFor();
    assert.deepEqual([scratch.read("one.txt"), scratch.read("mine.txt")], [undefined, "user\n"]);
    await code.command("threadhost: Close Review");
    await code.clearNotifications();
  },

  async "editing an earlier prompt forks there, and reverts what came after"(code, scratch) {
    await code.send("Keep", ["say", "Kept answer"]);
    await code.send("Regret", ["disk", "regret.txt", "oops\n"], ["say", "Regretted answer"]);
    await code.view.getByText("1 file changed").waitFor();
    await code.button("Edit this prompt").last().press("Enter");
    await code.view.getByLabel("Edited prompt").fill('@script [["say", "Better answer"]]');
    await code.button("Send in a Fork").click();
    await code.confirm("Revert and Send");
    await code.answer("Better answer");
    assert.deepEqual(
      (await code.view.locator(".markdown").allTextContents()).map((text) => text.trim()),
      ["Kept answer", "Better answer"],
    );
    assert.equal(scratch.read("regret.txt"), undefined);
    await code.clearNotifications();
  },
};
