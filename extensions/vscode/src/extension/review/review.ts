import { dirname, resolve } from "node:path";
import * as vscode from "vscode";
import { baseName, count, escapeLabel, titleOf } from "@threadhost/shared/format";
import type { FileDiff, Changes } from "@threadhost/shared/protocol";
import type { Host } from "@threadhost/shared/controller/host";
import { setContext } from "../ui";
import { digest, reviewUri, type Scope } from "./documents";
import { type PlacedHunk, placeHunks } from "./hunks";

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

export const changesOf = (host: Host, { threadId, turnId }: Scope): Promise<Changes> =>
  turnId ? host.request("turn/changes", { threadId, turnId }) : host.request("thread/changes", { threadId });

/** The Changes view, and the diff editors that it opens. */
export class Review implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  scope?: Scope;
  private rows: Row[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("threadhost.changes", { treeDataProvider: this });

  constructor(private readonly host: Host) {
    host.on("deleted", (threadId) => threadId === this.scope?.threadId && this.close());
  }

  async open(scope: Scope): Promise<void> {
    const [changes, { thread }] = await Promise.all([
      changesOf(this.host, scope),
      this.host.request("thread/get", { threadId: scope.threadId }),
    ]);
    const skipped = changes.skipped.length ? [`Skipped: ${changes.skipped.join(", ")}.`] : [];
    const notes = [...changes.warnings, ...skipped];
    if (!changes.files.length) {
      return void vscode.window.showInformationMessage(
        escapeLabel([`This ${scope.turnId ? "turn" : "thread"} changed no files.`, ...notes].join(" ")),
      );
    }
    this.scope = scope;
    this.rows = changes.files.map((file) => ({ scope, root: changes.root, file }));
    this.view.description = `${scope.turnId ? "One turn" : "All"} of “${titleOf(thread)}”`;
    this.view.message = notes.join(" ");
    this.changed.fire();
    setContext("revertible", changes.revertible);
    await vscode.commands.executeCommand("setContext", "threadhost.reviewing", true);
    await vscode.commands.executeCommand("threadhost.changes.focus");
    const [first, ...more] = this.rows.filter(({ file }) => !file.binary);
    if (first && more.length) {
      const files = [first, ...more].map((row) => [vscode.Uri.file(resolve(row.root, row.file.path)), ...sides(row)]);
      await vscode.commands.executeCommand("vscode.changes", `Changes: ${titleOf(thread)}`, files);
    } else if (first) await openDiff(first);
  }

  close(): void {
    this.scope = undefined;
    this.rows = [];
    setContext("reviewing", false);
  }

  getChildren(parent?: Row): Row[] {
    if (!parent) return this.rows;
    return revertsByHunk(parent) ? placeHunks(parent.file).map((hunk) => ({ ...parent, hunk })) : [];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { file, hunk } = row;
    const command = file.binary
      ? undefined
      : { title: "Show the diff", command: "threadhost.showDiff", arguments: [row] };
    if (hunk) {
      const [first, last] = hunk.lines.after;
      const label = first === last ? `Line ${first}` : `Lines ${first}-${last}`;
      return { label, description: escapeLabel(hunk.preview), contextValue: "hunk", command };
    }
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    return {
      label: escapeLabel(baseName(file.path)),
      description: escapeLabel(
        [dirname(file.path).replace(/^\.$/, ""), file.binary && "binary"].filter(Boolean).join(" · "),
      ),
      tooltip: `${file.path}: ${file.status}, ${count(file.hunks.length, "change")}`,
      iconPath: STATUS_ICONS[file.status],
      collapsibleState: revertsByHunk(row) ? Expanded : None,
      contextValue: "file",
      command,
    };
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }
}

/** Hunks belong to one turn, and a file with only one is reverted whole. */
const revertsByHunk = ({ scope, file, hunk }: Row): boolean =>
  !hunk && scope.turnId !== undefined && file.hunks.length > 1;

function sides({ scope, root, file }: Row): vscode.Uri[] {
  const version = digest(file.diff);
  return (["before", "after"] as const).map((side) => reviewUri(root, { ...scope, path: file.path, side, version }));
}

export async function openDiff(row: Row): Promise<void> {
  const line = row.hunk && row.hunk.lines.after[0] - 1;
  const selection = line === undefined ? undefined : new vscode.Range(line, 0, line, 0);
  const title = `${baseName(row.file.path)} (${row.scope.turnId ? "turn" : "thread"}'s changes)`;
  await vscode.commands.executeCommand("vscode.diff", ...sides(row), title, { selection });
}
