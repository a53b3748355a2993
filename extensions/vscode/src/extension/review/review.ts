import * as vscode from "vscode";
import { changesOf, type ReviewedChanges, type Scope } from "@threadhost/shared/controller/changes";
import type { Host } from "@threadhost/shared/controller/host";
import type { ThreadList } from "@threadhost/shared/controller/threadList";
import { titleOf, truncateTitle } from "@threadhost/shared/format";
import { notesOn } from "@threadhost/shared/reverts";
import { setContext, showInfo, whenDifferent } from "../ui";
import { placeHunks } from "./hunks";
import { openDiff, pathOf, type Row, scopeName, sides, treeItem } from "./rows";

/** VS Code loads both sides of every file in a multi-file diff at once. */
const MAX_FILES_IN_ONE_EDITOR = 100;

/** The Changes view, and the diff editors that it opens. */
export class Review implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  rows: Row[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly redraw = whenDifferent(() => this.changed.fire());
  readonly getTreeItem = treeItem;
  private readonly view = vscode.window.createTreeView("threadhost.changes", { treeDataProvider: this });

  constructor(
    private readonly host: Host,
    private readonly reviewed: ReviewedChanges,
    private readonly threads: ThreadList,
  ) {
    reviewed.on("change", () => this.draw());
    threads.on("change", () => this.drawTitle());
  }

  async open(scope: Scope): Promise<void> {
    const changes = await changesOf(this.host, scope);
    if (!changes.files.length && !changes.running)
      return showInfo([`This ${scopeName(scope)} changed no files.`, ...notesOn(changes)].join(" "));
    this.reviewed.set(scope, changes);
    await vscode.commands.executeCommand("setContext", "threadhost.reviewing", true);
    await vscode.commands.executeCommand("threadhost.changes.focus");
    await this.openAll();
  }

  async openAll(): Promise<void> {
    const rows = this.rows.filter(({ file }) => !file.binary);
    if (rows.length > MAX_FILES_IN_ONE_EDITOR)
      showInfo(`The first ${MAX_FILES_IN_ONE_EDITOR} of ${rows.length} files are open. The Changes view has them all.`);
    if (rows.length < 2) return rows[0] && openDiff(rows[0]);
    const files = rows.slice(0, MAX_FILES_IN_ONE_EDITOR).map((row) => [vscode.Uri.file(pathOf(row)), ...sides(row)]);
    await vscode.commands.executeCommand("vscode.changes", `Changes: ${this.title}`, files);
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    if (!parent) return this.rows;
    const { scope, file } = parent;
    const [whole = file] = file.tooLong ? (await changesOf(this.host, scope, [file.path])).files : [];
    return placeHunks(whole).map((hunk) => ({ ...parent, hunk }));
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }

  private get title(): string {
    const thread = this.threads.get(this.reviewed.scope?.threadId);
    return thread ? truncateTitle(titleOf(thread)) : "a thread";
  }

  private draw(): void {
    const { scope, changes, error } = this.reviewed;
    this.rows = scope && changes ? changes.files.map((file) => ({ scope, root: changes.root, file })) : [];
    this.view.message = error ?? (changes && notesOn(changes).join(" "));
    this.drawTitle();
    this.redraw([scope, changes?.files]);
    setContext("reviewing", !!scope);
    setContext("revertible", !!changes?.revertible);
  }

  private drawTitle(): void {
    const { scope, changes } = this.reviewed;
    const part =
      changes?.turnIndex !== undefined && scope?.turnId
        ? `Turn ${changes.turnIndex + 1}`
        : scope?.base
          ? "Worktree"
          : "All";
    this.view.description = scope && `${part} of “${this.title}”`;
  }
}
