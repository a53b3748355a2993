import * as vscode from "vscode";
import type { Scope } from "@threadhost/shared/controller/changes";
import { type Host } from "@threadhost/shared/controller/host";
import { count, escapeLabel, truncateTitle } from "@threadhost/shared/format";
import type { Params, Reverted } from "@threadhost/shared/protocol";
import { describePreview, leftOut } from "@threadhost/shared/reverts";
import { confirm, reportErrors, showInfo } from "../ui";

type Part = Pick<Params<"turn/revert">, "paths" | "hunks" | "lines" | "onward" | "force">;

/** Reverts a part of the scope, or all of it. It asks first for all of it, and for whatever the host warns about. */
export async function revert(host: Host, scope: Scope, part: Part = {}): Promise<void> {
  const { threadId, turnId, base } = scope;
  if (base)
    throw new Error("These are the worktree's changes against its base. Review a turn or the thread to revert.");
  const whole = !part.paths && !part.hunks && !part.lines;
  const preview = await host.request("revert/preview", { threadId, turnId, all: !turnId, ...part });
  if (!preview.files.length) return reportRevert(host, scope, preview);
  // Who wrote a change is no news to someone who is pointing at it.
  const warned = part.paths && preview.warnings.length > 0;
  if (whole || part.force || warned || leftOut(preview).length) {
    const question = `Revert ${count(preview.files.length, "file")}${whole ? ` of this ${turnId ? "turn" : "thread"}` : ""}?`;
    if (!(await confirm(question, describePreview(preview), "Revert"))) return;
  }
  // Only the files that were shown. The conflicts go along, so that the result names them too.
  const params = { threadId, ...part, ...(whole && { paths: [...preview.reverted, ...preview.conflicts] }) };
  const result = turnId
    ? await host.request("turn/revert", { ...params, turnId })
    : await host.request("thread/revert", params);
  reportRevert(host, scope, result, part.onward);
}

/** Says what came of a revert, and offers to undo it, or to go on with the files that were kept. */
export function reportRevert(host: Host, scope: Scope, result: Reverted, onward?: boolean): void {
  const { revertId, kept } = result;
  const buttons = [...(revertId ? ["Undo"] : []), ...(kept.length ? ["Revert Anyway"] : [])];
  void reportErrors(async () => {
    const chosen = await report("", result, buttons);
    if (chosen === "Undo") await undo(host, scope.threadId, revertId, "Undone. ");
    else if (chosen) await revert(host, scope, { paths: kept, force: true, onward });
  });
}

export async function undoLastRevert(host: Host): Promise<void> {
  const { revert: last } = await host.request("revert/last", {});
  if (!last) return showInfo("There is no revert to undo in this workspace.");
  await undo(host, last.threadId, last.revertId, `Undid the revert in “${truncateTitle(last.title)}”. `);
}

async function undo(host: Host, threadId: string, revertId: string | undefined, done: string): Promise<void> {
  const result = await host.request("revert/undo", { threadId, revertId });
  void report(result.files.length ? done : "", result, []);
}

function report(lead: string, result: Reverted, buttons: string[]): Thenable<string | undefined> {
  const problems = leftOut(result);
  const show = problems.length ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  return show(escapeLabel([lead + result.summary, ...problems].join(" ")), ...buttons);
}
