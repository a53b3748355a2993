import * as vscode from "vscode";
import { count } from "@threadhost/shared/format";
import type { App } from "../app";

/** What the item can count, the most urgent first. */
const STATES = [
  { state: "waiting", icon: "bell-dot", word: "waiting", background: "statusBarItem.warningBackground" },
  { state: "failed", icon: "error", word: "failed", background: "statusBarItem.errorBackground" },
  { state: "completed", icon: "pass-filled", word: "finished" },
  { state: "running", icon: "loading~spin", word: "working" },
];

/** The status bar item. It counts the threads that need the user or are at work, and a click goes to the first. */
export function statusBar({ connection, threads }: App): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("threadhost.status", vscode.StatusBarAlignment.Right);
  item.name = "threadhost";

  function draw(): void {
    const byState = Map.groupBy(connection.ready ? threads.all : [], (one): string => one.attention ?? one.status);
    const present = STATES.filter(({ state }) => byState.has(state));
    const counts = present.map(({ state, word }, at) => {
      const amount = byState.get(state)?.length ?? 0;
      return `${at ? amount : count(amount, "thread")} ${word}`;
    });
    const [urgent] = present;
    const label = counts.join(", ") || "threadhost";
    item.text = `$(${urgent?.icon ?? (connection.ready ? "comment-discussion" : "debug-disconnect")}) ${label}`;
    item.tooltip = connection.status.reason ?? "Show the conversation";
    item.accessibilityInformation = { label: connection.ready ? label : "threadhost is not connected", role: "button" };
    item.backgroundColor = urgent?.background ? new vscode.ThemeColor(urgent.background) : undefined;
    const first = urgent && byState.get(urgent.state)?.[0];
    item.command = first
      ? { title: "Show", command: "threadhost.showThread", arguments: [first.id] }
      : "threadhost.conversation.focus";
  }

  connection.on("status", draw);
  threads.on("change", draw);
  draw();
  item.show();
  return item;
}
