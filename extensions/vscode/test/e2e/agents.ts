import assert from "node:assert/strict";
import type { Step } from "@threadhost/shared/test/scratch";
import type { Scenarios } from "./workbench";

const shell = (id: string, command: string): Step[] => [
  [
    "update",
    "tool_call",
    { toolCallId: id, title: command, kind: "execute", status: "pending", rawInput: { command } },
  ],
  ["ask", id],
];
const subagent = (state: string): Step => [
  "update",
  "subagent_update",
  { sessionId: "child", title: "Look around", state: { state } },
];

export const agents: Scenarios = {
  async "an agent is steered, refused with a reason, and followed into its subagent, job and own turn"(code, scratch) {
    scratch.replace("../agent/faults.json", '{"steering": true}');
    await code.chooseAgent("claude");
    try {
      await code.send(
        "At work",
        subagent("running"),
        ["child_update", "child", "agent_message_chunk", { content: { type: "text", text: "Found it" } }],
        ...shell("remove", "rm -r build"),
        subagent("idle"),
        ...shell("make", "make docs"),
        ["jobs", "Build the docs"],
        ["after", [["gate", "wake"], ["jobs"], ["work", [["say", "The docs are built"]]]]],
      );
      await code.view.locator(".subagent").getByText("Found it").waitFor();
      await code.send("Also this", ["say", "Steered"]);
      await code.view.locator(".prompt", { hasText: "Sent during the turn" }).waitFor();
      await code.view.getByLabel("Reason for refusing").fill("Use make clean");
      await code.screenshot("steered");
      await code.view.getByLabel("Reason for refusing").press("Enter");
      await code.view.locator(".outcome-note", { hasText: "Use make clean" }).waitFor();
      await code.button(/Always allow: make docs/).click();
      await code.ended();
      assert.match(scratch.read("../host/config.toml") ?? "", /make docs/);

      await code.view.getByLabel("Background jobs").getByText("Build the docs").waitFor();
      scratch.openGate("wake");
      await code.view.getByRole("heading", { name: "The agent went on by itself" }).waitFor();
      await code.answer("The docs are built");
      await code.view.getByLabel("Background jobs").waitFor({ state: "detached" });
      await code.ended(2);
      await code.screenshot("woken");
      await code.command("threadhost: Release the Agent");
      await code.toast("The agent has ended").waitFor();
      await code.clearNotifications();
    } finally {
      scratch.replace("../agent/faults.json", "{}");
      await code.newThread();
      await code.chooseAgent("scripted");
    }
  },

  async "a steer that cannot join is queued, and a usage limit holds the queue until the user goes on"(code, scratch) {
    const refusal = `You've hit your usage limit. Try again at Jan 5th, ${new Date().getFullYear() + 1} 3:45 PM.`;
    await code.send("Limited", ["say", "Busy"], ["gate", "limit"], ["fail", -32603, refusal]);
    await code.answer("Busy");
    await code.send("Afterwards", ["say", "Went on"]);
    await code.view.getByText("it could not join this turn").waitFor();
    scratch.openGate("limit");
    await code.button(/^Go On at /).click();
    await code.row("Limited").getByText("goes on at").waitFor();
    assert.equal(await code.view.locator(".progress").count(), 0);
    await code.screenshot("limit");
    await code.button("Go On Now").click();
    await code.answer("Went on");
  },
};
