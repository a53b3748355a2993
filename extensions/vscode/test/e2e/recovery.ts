import assert from "node:assert/strict";
import { until, words } from "@threadhost/shared/test/scratch";
import { resultOf, toolCall } from "./tools";
import type { Scenarios, Workbench } from "./workbench";

/** Takes the connection down and keeps it down, while the host runs on. Returns what brings it back. */
async function disconnect(code: Workbench): Promise<() => Promise<void>> {
  code.configure({ "threadhost.command": ["false"] });
  await code.view.getByText("Reconnecting.").waitFor();
  return async () => {
    code.configure({ "threadhost.command": [code.scratch.program] });
    await code.view.getByText("Reconnecting.").waitFor({ state: "detached" });
  };
}

export const recovery: Scenarios = {
  async "after a window reload mid-turn the text is whole and the draft is back"(code, scratch) {
    await code.send(
      "Reload",
      ["say", "Begun. "],
      ["gate", "reload"],
      ["stream", 200, 0.02],
      ["gate", "reloaded"],
      ["say", "Done."],
    );
    await code.answer("Begun.");
    await code.composer.fill("Half a thought");
    scratch.openGate("reload");
    await code.answer("w3 ");
    await code.reload();
    await code.answer(words(200));
    scratch.openGate("reloaded");
    await code.ended();
    assert.equal((await code.view.locator(".markdown").innerText()).trim(), `Begun. ${words(200)} Done.`);
    assert.equal(await code.composer.inputValue(), "Half a thought");
    assert.equal(await code.view.locator(".origin").count(), 0, "the turn is still known as this window's");
    assert.equal(scratch.prompts("Reload\n").length, 1);
  },

  async "after a reload a waiting thread notifies, unless it is the one in the view"(code) {
    await code.send("Behind", ["ask", "behind"]);
    await code.button("Allow").waitFor();
    await code.newThread();
    await code.send("In front", ["ask", "front"]);
    await code.button("Allow").waitFor();
    code.configure({ "threadhost.notifications": true });
    // A view that VS Code has not restored yet looks the same to the extension as a closed one.
    await code.command("View: Toggle Secondary Side Bar Visibility");
    await code.page.locator(".part.auxiliarybar").waitFor({ state: "hidden" });
    await code.page.reload();
    await code.toast("Behind").waitFor();
    assert.equal(await code.toast("In front").count(), 0);
    code.configure({ "threadhost.notifications": false });
    await code.toast("Behind").getByText("Show", { exact: true }).click();
    await code.view.getByRole("heading", { name: "Behind", exact: true }).waitFor();
    await code.button("Allow").click();
    await code.ended();
    await code.openThread("In front");
    await code.button("Allow").click();
    await code.ended();
  },

  async "what happens while the connection is down arrives afterwards, once"(code, scratch) {
    const { id, steps } = toolCall("helper_wait", { path: scratch.path("../release") });
    await code.send("Link", ["say", "Linked. "], ...steps, ["say", "Went on."]);
    await code.view.locator(".ask button.primary").click();
    await until("the other extension's tool to run", () => scratch.read("../release.runs"));
    const restore = await disconnect(code);
    scratch.write("../release", "Finished offline");
    await code.send("Typed offline", ["say", "Delivered"]);
    await code.view.getByLabel("Queued prompts").getByText("Typed offline").waitFor();
    await restore();
    assert.equal(await resultOf(scratch, id), "Finished offline");
    await code.answer("Went on.");
    await code.ended(2);
    assert.equal(scratch.read("../release.runs"), "run\n");
    assert.equal(scratch.prompts("Typed offline").length, 1);
  },

  async "after the host is killed the view resumes by itself"(code, scratch) {
    await code.send("Crash", ["say", "Stored"], ["gate", "never"]);
    await code.answer("Stored");
    process.kill((JSON.parse(await scratch.cli("status", "--json")) as { pid: number }).pid, "SIGKILL");
    await code.view.locator(".turn-end.interrupted").waitFor();
    await code.send("Again", ["say", "Back"]);
    await code.answer("Back");
    await code.answer("Stored");
  },
};
