import * as vscode from "vscode";
import type { Thread } from "@threadhost/shared/protocol";
import { type App, showThread, threadCommand } from "../app";
import { commands, openInNewWindow, withProgress } from "../ui";
import { continueHere } from "./fork";
import { pickAgent, pickSession, pickStranded, pickThread } from "./pickers";

export function threadCommands(app: App): vscode.Disposable {
  const { connection, navigator, review, threadActions } = app;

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

  async function handOver(thread: Thread): Promise<void> {
    const agent = await pickAgent(connection, "Go on with another agent", thread.agent);
    if (agent) await threadActions.fork({ threadId: thread.id, agent });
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

  return commands({
    newThread: () => showThread(app),
    openThread,
    importSession,
    continueMoved,
    rename: onThread(rename),
    delete: onThread((thread) => threadActions.delete(thread, openInNewWindow)),
    fork: onThread(({ id }) => threadActions.fork({ threadId: id })),
    handOver: onThread(handOver),
    export: onThread(exportThread),
    reviewThread: onThread(({ id }) => review.open({ threadId: id })),
    stop: onThread(stop),
    release: onThread((thread) => threadActions.release(thread)),
  });
}
