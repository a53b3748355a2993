import * as vscode from "vscode";
import { Landing, worktreeOffers } from "@threadhost/shared/controller/landing";
import type { Thread } from "@threadhost/shared/protocol";
import { type App, threadCommand } from "../app";
import { commands, dialogs, openInNewWindow, setContext } from "../ui";
import { newWorktreeThread } from "./create";
import { LandingWindows } from "./landing";

export function worktreeCommands(app: App): vscode.Disposable {
  const { connection, review, worktree, navigator } = app;
  const windows = new LandingWindows(app);
  const landing = new Landing(connection, dialogs, windows);

  const actions = {
    ...landing.commands,
    reviewWorktree: ({ id }) => review.open({ threadId: id, base: true }),
    openWorktree: ({ cwd }) => openInNewWindow(cwd),
    worktreeTerminal: ({ cwd, worktree }) => vscode.window.createTerminal({ cwd, name: worktree?.branch }).show(),
    worktreeActions: pickAction,
  } satisfies Record<string, (thread: Thread) => unknown>;

  /** Offers only what can be done now. */
  async function pickAction(thread: Thread): Promise<void> {
    const status = await connection.request("worktree/status", { threadId: thread.id });
    const offers = worktreeOffers(status);
    const here = [
      { name: "openWorktree", icon: "empty-window", label: "Open in a New Window" },
      { name: "worktreeTerminal", icon: "terminal", label: "Open a Terminal" },
    ] as const;
    const items = [...offers.slice(0, -1), ...here, ...offers.slice(-1)].map(({ name, icon, label }) => ({
      name,
      label: `$(${icon}) ${label}`,
    }));
    const chosen = await vscode.window.showQuickPick(items, { title: status.branch, placeHolder: status.summary });
    if (chosen) await actions[chosen.name](thread);
  }

  const onWorktree = (run: (thread: Thread) => unknown) =>
    threadCommand(app, (thread) => {
      if (!thread.worktree) throw new Error("This thread has no worktree.");
      return run(thread);
    });

  worktree.on("change", () => {
    const tree = navigator.current.state?.thread.worktree;
    setContext("hasWorktree", !!tree && !tree.removed);
  });

  return vscode.Disposable.from(
    windows,
    vscode.window.onDidChangeWindowState(({ focused, active }) => focused && active && worktree.refresh()),
    commands({
      newWorktreeThread: () => newWorktreeThread(app),
      ...Object.fromEntries(Object.entries(actions).map(([name, run]) => [name, onWorktree(run)])),
    }),
  );
}
