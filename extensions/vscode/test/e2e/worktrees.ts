import assert from "node:assert/strict";
import type { Scenarios } from "./workbench";

export const worktrees: Scenarios = {
  async "a worktree's work is reviewed, meets a conflict, lands, is taken back, pushed and discarded"(code, scratch) {
    const bar = code.view.getByRole("region", { name: "Worktree" });
    async function land(mode: string): Promise<void> {
      await code.button("Land…").click();
      await code.pick(mode);
      await code.page.getByText("The commit message").waitFor();
      await code.quickInput.press("Enter");
    }

    const config = scratch.read("../host/config.toml") ?? "";
    scratch.replace("../host/config.toml", `${config}[projects."${scratch.workspace}"]\nsetup = ["false"]\n`);
    const folder = await code.newWorktreeThread();
    await code.send("Apart", ["disk", "apart.txt", "theirs\n"]);
    await code.button("Go On Without Setup").click();
    await bar.getByText("1 uncommitted").waitFor();
    scratch.replace("../host/config.toml", config);
    assert.equal(scratch.read("apart.txt"), undefined);
    await code.button("Review the changes against main").click();
    await code.page.locator(".monaco-diff-editor .view-line", { hasText: "theirs" }).first().waitFor();

    scratch.write("apart.txt", "ours\n");
    scratch.git("add", "apart.txt");
    scratch.git("commit", "-m", "Clash");
    await land("Land");
    await code.toast("apart.txt").getByRole("button", { name: "Hand It to the Agent" }).waitFor();
    await bar.getByText("Hand it to the agent").waitFor();
    await code.screenshot("conflict");
    await code.clearNotifications();

    scratch.git("revert", "--no-edit", "HEAD");
    await land("Squash and Land");
    await bar.getByText("landed").waitFor();
    assert.equal(scratch.read("apart.txt"), "theirs\n");
    await code.toast("").getByRole("button", { name: "Undo" }).click();
    await code.button("Land…").waitFor();
    assert.equal(scratch.read("apart.txt"), undefined);

    scratch.git("init", "--bare", "../origin.git");
    scratch.git("remote", "add", "origin", scratch.path("../origin.git"));
    await code.button("Worktree actions").click();
    await code.pick("Push");
    await code.toast("Pushed").waitFor();
    assert.match(scratch.git("ls-remote", "origin"), /apart/);

    await code.button("Worktree actions").click();
    await code.pick("Discard");
    await code.confirm("Discard");
    await bar.getByText("discarded").waitFor();
    assert.equal(scratch.read(`${folder}/apart.txt`), undefined);
    await code.clearNotifications();
    await code.closeEditors();
  },
};
