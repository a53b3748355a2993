import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { type Step, until } from "@threadhost/shared/test/scratch";
import type { Scenarios } from "./workbench";

export const threads: Scenarios = {
  async "a hidden thread says that it asks until it is answered, and that it failed until it is seen"(code, scratch) {
    code.configure({ "threadhost.notifications": true });
    const steps: Step[] = [
      ["gate", "hidden"],
      ["ask", "quiet"],
      ["gate", "hidden-end"],
      ["fail", -32603, "It broke"],
    ];
    await code.send("[Hidden](command:noop)", ...steps);
    await scratch.logged("the gate", ({ gate }) => gate === "hidden");
    await code.newThread();
    scratch.openGate("hidden");
    const toast = code.toast("needs an answer");
    await toast.waitFor();
    assert.deepEqual(await toast.locator(".notification-list-item-message a").allTextContents(), ["Show"]);
    await code.page.locator('.activitybar a[aria-label*="waiting for you"]').first().waitFor();
    await code.row("Hidden").and(code.page.locator('[data-index="0"]')).getByText("needs an answer").waitFor();
    await code.screenshot("asks");
    await toast.getByText("Show", { exact: true }).click();
    await toast.waitFor({ state: "detached", timeout: 10_000 });
    await code.button("Reject").click();
    await code.newThread();
    scratch.openGate("hidden-end");
    await code.toast("failed.").waitFor();
    await code.row("Hidden").locator(".codicon-error").waitFor();
    await code.screenshot("failed");
    code.configure({ "threadhost.notifications": false });
    await code.clearNotifications();
    await code.status.getByText(/\d (threads? )?failed/).click();
    await code.row("Hidden").locator(".codicon-comment").waitFor();
  },

  async "a thread is renamed, exported, handed over and deleted"(code, scratch) {
    await code.send("Original", ["say", "The password is mellon"]);
    await code.ended();
    await code.command("threadhost: Rename Thread");
    await code.page.getByText("Rename thread", { exact: true }).waitFor();
    await code.quickInput.fill("Moria");
    await code.quickInput.press("Enter");
    await code.row("Moria").waitFor();

    await code.command("threadhost: Export Thread");
    await code.pick("Markdown");
    await code.page.locator(".view-line", { hasText: "The password is mellon" }).first().waitFor();
    await code.command("View: Revert and Close Editor");

    await code.button(/Hand over/).click();
    await code.pick("second");
    await code.button(/Agent: second/).waitFor();
    await code.send("Carry on", ["say", "Carried"]);
    await code.answer("Carried");
    assert.match(
      await code.view.locator(".rows").innerText(),
      /mellon.*Forked here\. What follows is with second\.\s+You: Carry on/s,
    );
    assert.match(JSON.stringify(scratch.prompts("Carry on")), /mellon/);

    await code.command("threadhost: Delete Thread");
    await code.confirm("Delete");
    await code.view.getByRole("heading", { name: "Start a thread" }).waitFor();
    await until("one thread to be left", async () => (await code.row("Moria").count()) === 1);
  },

  async "a session from the agent's own terminal is imported, and a failed login is offered in a terminal"(
    code,
    scratch,
  ) {
    const sessionId = randomUUID();
    const record = (type: string, message: object) =>
      `${JSON.stringify({ type, uuid: randomUUID(), timestamp: new Date(), cwd: scratch.workspace, sessionId, message })}\n`;
    const reply = { id: "m1", content: [{ type: "text", text: "Said outside" }], stop_reason: "end_turn" };
    const folder = scratch.workspace.replace(/[^a-z\d]/gi, "-");
    scratch.write(
      `../.claude/projects/${folder}/${sessionId}.jsonl`,
      record("user", { role: "user", content: "Asked outside" }) + record("assistant", reply),
    );
    scratch.write(`../agent/session-${sessionId}`, "");
    await code.command("threadhost: Import a Session");
    await code.pick("Asked outside");
    await code.answer("Said outside");
    await code.command("threadhost: Import a Session");
    await code.toast("is a thread already").waitFor();
    await code.clearNotifications();

    await code.send("Expired", ["fail", -32000, "Authentication required"]);
    await code.button("Log In").click();
    await code.page.locator(".xterm-rows", { hasText: "Executing task" }).waitFor();
    await code.command("Terminal: Kill All Terminals");
  },

  async "choosing another agent keeps the draft, and leaves no empty thread behind"(code) {
    await code.composer.fill("A draft");
    await code.view.getByRole("combobox", { name: "Mode" }).waitFor();
    for (const agent of ["second", "scripted"]) {
      await code.chooseAgent(agent);
      await code.view.getByRole("combobox", { name: "Mode" }).waitFor();
    }
    assert.equal(await code.composer.inputValue(), "A draft");
    await code.newThread();
    await code.row("New thread").filter({ hasText: "scripted" }).click();
    await until("the draft", async () => (await code.composer.inputValue()) === "A draft");
    assert.equal(await code.row("New thread").count(), 1);
  },
};
