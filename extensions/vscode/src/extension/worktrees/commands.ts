import * as vscode from "vscode";
import type { Thread } from "@threadhost/shared/protocol";
import { type App, threadCommand } from "../app";
import { commands, confirm, openInNewWindow, setContext, showInfo, withProgress } from "../ui";
import { newWorktreeThread } from "./create";
import { Landing } from "./landing";

export function worktreeCommands(app: App): vscode.Disposable {
  const { connection, review, worktree, navigator } = app;
  const landing = new Landing(app);

  async function discard({ id: threadId, worktree: tree }: Thread): Promise<void> {
    const { keepReason } = await connection.request("worktree/status", { threadId });
    const ask = (reason = "") =>
      confirm(
        `Discard ${tree?.branch}?`,
        `${reason} Its folder and its branch go for good. The thread stays.`.trim(),
        "Discard",
      );
    const run = (force: boolean) =>
      withProgress("Discarding…", () => connection.request("worktree/discard", { threadId, force }));
    if (!(await ask(keepReason))) return;
    let result = await run(!!keepReason);
    if (!result.removed && !keepReason && (await ask(result.text))) result = await run(true);
    showInfo(result.text);
  }

  const actions = {
    land: (thread) => landing.land(thread),
    reviewWorktree: ({ id }) => review.open({ threadId: id, base: true }),
    updateWorktree: (thread) => landing.update(thread),
    fixWorktree: ({ id }) => landing.fix(id),
    undoLanding: ({ id }) => landing.undo(id),
    pushWorktree: (thread) => landing.push(thread, false),
    openPullRequest: (thread) => landing.push(thread, true),
    openWorktree: ({ cwd }) => openInNewWindow(cwd),
    worktreeTerminal: ({ cwd, worktree }) => vscode.window.createTerminal({ cwd, name: worktree?.branch }).show(),
    discardWorktree: discard,
    worktreeActions: pickAction,
  } satisfies Record<string, (thread: Thread) => unknown>;

  /** Offers only what can be done now. */
  async function pickAction(thread: Thread): Promise<void> {
    const status = await connection.request("worktree/status", { threadId: thread.id });
    const base = status.base ?? "the Base";
    const all: [keyof typeof actions, label: string, offered?: boolean][] = [
      ["fixWorktree", "$(hubot) Hand the Problem to the Agent", !!status.problem],
      ["land", `$(git-merge) Land on ${base}…`],
      ["reviewWorktree", `$(diff-multiple) Review the Changes Against ${base}`],
      ["updateWorktree", `$(sync) Update from ${base}`, status.behind > 0],
      ["undoLanding", "$(discard) Undo the Landing", status.canUndo],
      ["pushWorktree", "$(repo-push) Push", status.canPush],
      ["openPullRequest", "$(git-pull-request) Push and Open a Pull Request", status.canOpenPullRequest],
      ["openWorktree", "$(empty-window) Open in a New Window"],
      ["worktreeTerminal", "$(terminal) Open a Terminal"],
      ["discardWorktree", "$(trash) Discard…"],
    ];
    const items = all.flatMap(([name, label, offered = true]) => (offered ? [{ name, label }] : []));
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
    landing,
    vscode.window.onDidChangeWindowState(({ focused, active }) => focused && active && worktree.refresh()),
    commands({
      newWorktreeThread: () => newWorktreeThread(app),
      ...Object.fromEntries(Object.entries(actions).map(([name, run]) => [name, onWorktree(run)])),
    }),
  );
}
