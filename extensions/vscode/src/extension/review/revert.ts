import * as vscode from "vscode";
import { count, escapeLabel } from "@threadhost/shared/format";
import type { Requests, Reverted } from "@threadhost/shared/protocol";
import type { Host } from "@threadhost/shared/controller/host";
import { reportErrors } from "../ui";
import type { Scope } from "./documents";

type Part = Pick<Requests["turn/revert"][0], "paths" | "hunks">;

/** Reverts, says what came of it, and offers to undo it. */
export async function revert(host: Host, params: Requests["turn/revert"][0]): Promise<Reverted> {
  const result = await host.request("turn/revert", params);
  const { revertId } = result;
  void reportErrors(async () => {
    if (await report("Reverted", result, revertId ? ["Undo"] : [])) await undoRevert(host, params.threadId, revertId);
  });
  return result;
}

/** A whole thread is reverted from its first turn onward. */
export async function revertIn(host: Host, { threadId, turnId }: Scope, part: Part = {}): Promise<void> {
  const first = turnId ?? (await host.request("thread/history", { threadId, beforeIndex: 1, limit: 1 })).turns[0]?.id;
  if (first) await revert(host, { threadId, turnId: first, onward: !turnId, ...part });
}

export async function confirmRevert(host: Host, scope: Scope): Promise<void> {
  const question = `Revert everything that this ${scope.turnId ? "turn" : "thread"} changed?`;
  const detail = "What you have changed since is kept, and the revert can be undone.";
  if (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Revert")) await revertIn(host, scope);
}

export async function undoRevert(host: Host, threadId: string, revertId?: string): Promise<void> {
  void report("Restored", await host.request("revert/undo", { threadId, revertId }), []);
}

function report(
  verb: string,
  { reverted, conflicts, reasons }: Reverted,
  buttons: string[],
): Thenable<string | undefined> {
  const done = reverted.length
    ? `${verb} ${reverted.length === 1 ? reverted[0] : count(reverted.length, "file")}.`
    : "No file was changed.";
  const left = conflicts.map((path) => `${path} was left untouched. ${reasons[path] ?? ""}`);
  const show = conflicts.length ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  return show(escapeLabel([done, ...left].join(" ")), ...buttons);
}
