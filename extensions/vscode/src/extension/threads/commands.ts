import * as vscode from "vscode";
import { escapeLabel, titleOf } from "@threadhost/shared/format";
import type { Thread } from "@threadhost/shared/protocol";
import { type App, showThread, threadCommand } from "../app";
import { commands, confirm, openInNewWindow, showInfo, withProgress } from "../ui";
import { continueHere, fork } from "./fork";
import { pickAgent, pickSession, pickStranded, pickThread } from "./pickers";

export function threadCommands(app: App): vscode.Disposable {
  const { connection, navigator, review } = app;

  const onThread = (run: (thread: Thread) => unknown) => threadCommand(app, run);

  async function openThread(): Promise<void> {
    const found = await pickThread(connection);
    if (!found) return;
    await showThread(app, found.threadId);
    const place = found.entryId ?? found.turnId;
    if (place) await navigator.reveal(place, found.query);
  }

  async function importSession(): Promise<void> {
    const session = await pickSession(connection);
    if (!session) return;
    const { agent, sessionId, cwd } = session;
    const { thread } = await withProgress("Importing the session…", () =>
      connection.request("session/import", { agent, sessionId, cwd }),
    );
    await showThread(app, thread.id);
  }

  async function continueMoved(): Promise<void> {
    const thread = await pickStranded(connection);
    if (thread) await continueHere(app, thread.id);
  }

  async function rename({ id, title: value }: Thread): Promise<void> {
    const title = (await vscode.window.showInputBox({ title: "Rename thread", value }))?.trim();
    if (title) await connection.request("thread/configure", { threadId: id, title });
  }

  async function remove(thread: Thread): Promise<void> {
    const detail =
      thread.worktree && !thread.worktree.removed
        ? `Its history is lost for good. Its worktree, on ${thread.worktree.branch}, is kept if it holds work that has not landed.`
        : "Its history is lost for good. Your files stay as they are.";
    if (!(await confirm(`Delete “${titleOf(thread)}”?`, detail, "Delete"))) return;
    const { keptWorktree, keptReason } = await connection.request("thread/delete", { threadId: thread.id });
    const buttons = keptWorktree ? ["Open"] : [];
    if (keptReason && (await vscode.window.showWarningMessage(escapeLabel(keptReason), ...buttons)) && keptWorktree)
      await openInNewWindow(keptWorktree);
  }

  async function handOver(thread: Thread): Promise<void> {
    const agent = await pickAgent(connection, "Go on with another agent", thread.agent);
    if (agent) await fork(app, { threadId: thread.id, agent });
  }

  async function exportThread({ id }: Thread): Promise<void> {
    const formats = [
      { label: "Markdown", format: "markdown" },
      { label: "JSON", format: "json" },
    ] as const;
    const format = (await vscode.window.showQuickPick(formats, { title: "Export thread" }))?.format;
    if (!format) return;
    const { text } = await connection.request("thread/export", { threadId: id, format });
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: text, language: format }));
  }

  const stop = ({ id }: Thread) =>
    id === navigator.current.threadId
      ? navigator.current.stop()
      : connection.request("thread/cancel", { threadId: id });

  async function release({ id, background = [] }: Thread): Promise<void> {
    const detail = ["These background jobs end with it:", ...background.map((job) => job.description)].join("\n");
    if (background.length && !(await confirm("Release the agent?", detail, "Release"))) return;
    const { released } = await connection.request("thread/release", { threadId: id });
    showInfo(released ? "The agent has ended. The next prompt starts it again." : "The agent was not running.");
  }

  return commands({
    newThread: () => showThread(app),
    openThread,
    importSession,
    continueMoved,
    rename: onThread(rename),
    delete: onThread(remove),
    fork: onThread(({ id }) => fork(app, { threadId: id })),
    handOver: onThread(handOver),
    export: onThread(exportThread),
    reviewThread: onThread(({ id }) => review.open({ threadId: id })),
    stop: onThread(stop),
    release: onThread(release),
  });
}
