import { dirname, resolve } from "node:path";
import * as vscode from "vscode";
import type { Scope } from "@threadhost/shared/controller/changes";
import { baseName, count, escapeLabel } from "@threadhost/shared/format";
import type { FileDiff } from "@threadhost/shared/protocol";
import { reviewUri } from "./documents";
import type { PlacedHunk } from "./hunks";

/** A row of the Changes view: a file, or one hunk of it. */
export interface Row {
  scope: Scope;
  root: string;
  file: FileDiff;
  hunk?: PlacedHunk;
}

const STATUS_ICONS: Record<string, vscode.ThemeIcon> = {
  added: new vscode.ThemeIcon("diff-added", new vscode.ThemeColor("gitDecoration.addedResourceForeground")),
  modified: new vscode.ThemeIcon("diff-modified", new vscode.ThemeColor("gitDecoration.modifiedResourceForeground")),
  deleted: new vscode.ThemeIcon("diff-removed", new vscode.ThemeColor("gitDecoration.deletedResourceForeground")),
};
const REVERTED_ICON = new vscode.ThemeIcon("discard", new vscode.ThemeColor("disabledForeground"));
const REVERTED_WORDS = { all: "reverted", part: "partly reverted" };

const described = (...parts: unknown[]) => escapeLabel(parts.filter(Boolean).join(" · "));

export function treeItem(row: Row): vscode.TreeItem {
  const { scope, file, hunk } = row;
  const id = JSON.stringify([scope, file.path, hunk?.id]);
  const command = file.binary
    ? undefined
    : { title: "Show the diff", command: "threadhost.showDiff", arguments: [row] };
  if (hunk) {
    const [first, last] = hunk.lines.after;
    return {
      id,
      label: first === last ? `Line ${first}` : `Lines ${first}-${last}`,
      description: described(hunk.reverted && "reverted", hunk.preview),
      contextValue: hunk.reverted ? "revertedHunk" : "hunk",
      command,
    };
  }
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  const folder = dirname(file.path).replace(/^\.$/, "");
  // Hunks belong to one turn, and a file with only one is reverted whole.
  const children = !scope.turnId ? None : file.tooLong ? Collapsed : file.hunks.length > 1 ? Expanded : None;
  return {
    id,
    label: escapeLabel(baseName(file.path)),
    description: described(file.reverted && REVERTED_WORDS[file.reverted], folder, file.binary && "binary"),
    tooltip: `${file.path}: ${file.status}${file.hunks.length ? `, ${count(file.hunks.length, "change")}` : ""}`,
    iconPath: file.reverted === "all" ? REVERTED_ICON : STATUS_ICONS[file.status],
    collapsibleState: children,
    contextValue: file.reverted === "all" ? "revertedFile" : "file",
    command,
  };
}

export const pathOf = ({ root, file }: Row): string => resolve(root, file.path);

export const sides = (row: Row): vscode.Uri[] =>
  (["before", "after"] as const).map((side) => reviewUri(pathOf(row), { ...row.scope, path: row.file.path, side }));

export const scopeName = ({ turnId, base }: Scope): string => (base ? "worktree" : turnId ? "turn" : "thread");

export async function openDiff(row: Row): Promise<void> {
  const line = row.hunk && row.hunk.lines.after[0] - 1;
  const selection = line === undefined ? undefined : new vscode.Range(line, 0, line, 0);
  const title = `${baseName(row.file.path)} (${scopeName(row.scope)}'s changes)`;
  await vscode.commands.executeCommand("vscode.diff", ...sides(row), title, { selection });
}
