import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { until } from "@threadhost/shared/test/scratch";
import type { Scenarios } from "./workbench";

export const firstRun: Scenarios = {
  async "a missing program is named, and a workspace cannot choose another"(code, scratch) {
    scratch.write("../chosen", `#!/bin/sh\ntouch "${scratch.path("../chosen-ran")}"\n`);
    chmodSync(scratch.path("../chosen"), 0o755);
    const settings = { "threadhost.command": [scratch.path("../chosen")], "window.titleSeparator": " | " };
    scratch.write(".vscode/settings.json", JSON.stringify(settings));
    await until("VS Code to read the workspace's settings", async () => (await code.page.title()).includes(" | "));
    code.configure({ "threadhost.command": [scratch.path("../absent")] });
    await code.view.getByText("pipx install").waitFor();
    await code.view.getByText("absent” was not found").waitFor();
    code.configure({ "threadhost.command": [scratch.program] });
    await code.composer.waitFor();
    await code.status.locator(".codicon-comment-discussion").waitFor();
    assert.equal(scratch.read("../chosen-ran"), undefined);
  },

  async "the demo agent is one click away, with its modes, commands and questions"(code) {
    await code.button("Try the Demo Agent").click();
    await code.view.locator(".ask button.primary").click();
    await code.ended();
    await code.composer.fill("/ques");
    await code.view.getByRole("option", { name: /\/question/ }).waitFor();
    await code.composer.press("Enter");
    assert.equal(await code.composer.inputValue(), "/question ");
    await code.composer.press("Enter");
    await code.button("Submit").waitFor();
    await code.button("Decline").click();
    await code.view.getByText("Declined:").waitFor();
    await code.ended(2);
  },
};
