import * as vscode from "vscode";
import { truncateTitle, count, escapeLabel, messageOf, titleOf } from "@threadhost/shared/format";
import { isPendingInput, type History, type Thread } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import { newestTurns } from "@threadhost/shared/controller/host";
import { settings } from "../relay";

/** The status bar item, and notifications about threads that are not on the screen. */
export function threadNotifications(app: App): vscode.Disposable {
  const { connection, log, threads, navigator, panel } = app;
  const item = vscode.window.createStatusBarItem("threadhost.status", vscode.StatusBarAlignment.Right);
  item.name = "threadhost";

  function draw(): void {
    const [waiting, running] = [threads.withStatus("waiting"), threads.withStatus("running")];
    const first = waiting[0] ?? running[0];
    const [icon, label] = !connection.ready
      ? ["debug-disconnect", "threadhost"]
      : waiting.length
        ? ["bell-dot", `${count(waiting.length, "thread")} waiting`]
        : running.length
          ? ["loading~spin", `${count(running.length, "thread")} working`]
          : ["comment-discussion", "threadhost"];
    item.text = `$(${icon}) ${label}`;
    item.tooltip = connection.status.reason ?? "Show the conversation";
    item.accessibilityInformation = { label: connection.ready ? label : "threadhost is not connected", role: "button" };
    item.backgroundColor =
      connection.ready && waiting.length ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = first
      ? { title: "Show", command: "threadhost.showThread", arguments: [first.id] }
      : "threadhost.conversation.focus";
  }

  const onScreen = ({ id }: Thread) => panel.visible && navigator.current.threadId === id;

  async function notify(thread: Thread): Promise<void> {
    const message = describe(thread, await newestTurns(connection, thread.id, 1));
    if (!message || onScreen(thread)) return;
    const show = thread.status === "waiting" ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
    if (await show(escapeLabel(`“${truncateTitle(titleOf(thread))}” ${message}`), "Show"))
      await showThread(app, thread.id);
  }

  connection.on("status", draw);
  threads.on("change", draw);
  threads.on("status", (thread, before) => {
    // After a reload the list is here before the view is, and the notification would cover its composer.
    if (!before && thread.id === navigator.current.threadId) return;
    if (thread.status === "running" || onScreen(thread) || !settings().get("notifications")) return;
    notify(thread).catch((error) => log.warn(messageOf(error)));
  });
  draw();
  item.show();
  return item;
}

function describe(thread: Thread, { turns: [turn], entries }: History): string | undefined {
  if (thread.status === "waiting") {
    const ask = entries.find(isPendingInput);
    return ask ? `needs an answer: ${ask.kind === "permission" ? ask.title : ask.message}` : "needs an answer.";
  }
  if (turn?.status === "cancelled") return undefined;
  return turn?.error ? `stopped: ${turn.error.message}` : "has finished.";
}
