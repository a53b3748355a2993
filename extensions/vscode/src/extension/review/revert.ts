import * as vscode from "vscode";
import { count, escapeLabel } from "@threadhost/shared/format";
import type { Params, Reverted } from "@threadhost/shared/protocol";
import type { Host } from "@threadhost/shared/controller/host";
import { reportErrors } from "../ui";
import type { Scope } from "./documents";

type Part = Pick<Params<"turn/revert">, "paths" | "hunks">;

/** Says what came of a revert, and offers to undo it. */
export function reportRevert(host: Host, threadId: string, result: Reverted): void {
  const { revertId } = result;
  void reportErrors(async () => {
    if (await report("Reverted", result, revertId ? ["Undo"] : [])) await undoRevert(host, threadId, revertId);
  });
}

export async function revertIn(host: Host, { threadId, turnId }: Scope, part: Part = {}): Promise<void> {
  const result = turnId
    ? await host.request("turn/revert", { threadId, turnId, ...part })
    : await host.request("thread/revert", { threadId, paths: part.paths });
  reportRevert(host, threadId, result);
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
