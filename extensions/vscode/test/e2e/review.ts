import assert from "node:assert/strict";
import { until } from "@threadhost/shared/test/scratch";
import type { Scenarios, Workbench } from "./workbench";

/** `second` is in the same hunk as `first`. */
const list = (first: string, second: string, last: string) =>
  `${first}\n${"same\n".repeat(3)}${second}\n${"same\n".repeat(12)}${last}\n`;

const line = (code: Workbench, editor: string, text: string) =>
  code.page.locator(`${editor} .view-line:visible`, { hasText: text }).first();

async function inline(code: Workbench, row: string, action: string): Promise<void> {
  await code.row(row).hover();
  await code.row(row).getByRole("button", { name: action }).click();
}

export const review: Scenarios = {
  async "a turn's changes are reviewed, reverted by line, hunk, file and turn, and restored"(code, scratch) {
    const holds = (path: string, text: string | undefined) =>
      until(`${path} to hold ${text}`, () => scratch.read(path) === text);
    const [before, after] = [list("apple", "bean", "zebra"), list("apricot", "beet", "zucchini")];
    scratch.write("list.txt", before);
    await code.send("Change", ["disk", "list.txt", after], ["disk", "added.txt", "brand new\n"]);
    await code.view.getByText("2 files changed").waitFor();
    await code.button("Review").click();
    await code.contextMenu(line(code, ".multiDiffEditor", "apricot"), "Revert This Change");
    await holds("list.txt", list("apple", "beet", "zucchini"));
    await code.row("list.txt").getByText("partly reverted").waitFor();
    await code.toast("list.txt").getByRole("button", { name: "Undo" }).click();
    await code.row("list.txt").getByText("partly reverted").waitFor({ state: "detached" });
    assert.equal(scratch.read("list.txt"), after);

    await inline(code, "zucchini", "Revert This Change");
    await code.row("zucchini").getByText("reverted").waitFor();
    assert.equal(scratch.read("list.txt"), list("apricot", "beet", "zebra"));
    await inline(code, "added.txt", "Revert File");
    await code.page.locator(".monaco-dialog-box", { hasText: "did not report" }).waitFor();
    await code.confirm("Revert");
    await code.row("added.txt").getByText("reverted").waitFor();
    assert.equal(scratch.read("added.txt"), undefined);
    await code.command("threadhost: Undo the Last Revert");
    await holds("added.txt", "brand new\n");

    await code.clearNotifications();
    await code.button("Revert").click();
    await code.page.locator(".monaco-dialog-box", { hasText: /Remove added\.txt\s*Change list\.txt/ }).waitFor();
    await code.screenshot("confirmation");
    await code.confirm("Revert");
    await holds("added.txt", undefined);
    await holds("list.txt", before);
    await code.clearNotifications();
  },

  async "a review follows a running turn, a comment on it is sent, and a blame leads back"(code, scratch) {
    await code.send(
      "Poem",
      ["disk", "poem.txt", "roses\nviolets\n"],
      ["say", "Begun"],
      ["gate", "poem"],
      ["disk", "more.txt", "sugar\n"],
    );
    await code.answer("Begun");
    await code.page.locator(".part.auxiliarybar").getByRole("button", { name: "Review the Thread's Changes" }).click();
    await line(code, ".monaco-diff-editor", "violets").waitFor();
    scratch.openGate("poem");
    await code.row("more.txt").waitFor();

    await code.comment(line(code, ".monaco-diff-editor", "violets"), "Make them blue");
    await code.view.getByText("1 comment not sent").waitFor();
    await code.screenshot("comment");
    scratch.write("poem.txt", "title\nroses\nviolets\n");
    await inline(code, "poem.txt", "Open File");
    await code.page.locator('.review-widget [aria-label*="lines 3 through 3"]:visible').waitFor();
    await code.button("Send Comments").click();
    await until("the comment to reach the agent", () => scratch.prompts("Make them blue").length);
    assert.match(JSON.stringify(scratch.prompts("Make them blue")), /poem\.txt.*violets/);
    await code.page.locator(".review-widget:visible").waitFor({ state: "detached" });
    await code.button("Stop (Esc)").click();

    await inline(code, "more.txt", "Open File");
    await code.newThread();
    await code.contextMenu(line(code, ".editor-instance", "sugar"), "Go to the Turn That Wrote This Line");
    await code.view.locator(".row.revealed", { hasText: "Poem" }).waitFor();
    await code.closeEditors();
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
    await code.toast("mine.txt is left untouched").waitFor();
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
