import * as vscode from "vscode";
import type { Scope } from "@threadhost/shared/controller/changes";
import { type App, showThread } from "../app";
import { lineSpan } from "../conversation/editorContext";
import { openFile } from "../files";
import { commands, showInfo } from "../ui";
import { type Source, sourceOf } from "./documents";
import { openDiff, pathOf, type Row } from "./rows";

/** A row of the Changes view, the document whose menu was used, or nothing when run from the palette. */
type Target = Row | vscode.Uri | undefined;

const isRow = (target: Target): target is Row => !!target && "file" in target;

export function reviewCommands(app: App): vscode.Disposable {
  const { connection, review, reviewed, reverts, navigator } = app;

  function revertFile(target: Target): Promise<void> {
    const source: Scope & { path: string } = isRow(target)
      ? { ...target.scope, path: target.file.path }
      : shown(target).source;
    return reverts.revert(source, { paths: [source.path] });
  }

  async function revertHunk(target: Target): Promise<void> {
    if (isRow(target) && target.hunk) return reverts.revert(target.scope, { hunks: [target.hunk.id] });
    const editor = vscode.window.activeTextEditor;
    const { source } = shown(editor?.document.uri);
    const lines = editor?.selections.map((selection) => {
      const [line, endLine] = lineSpan(selection);
      return { path: source.path, side: source.side, line, endLine };
    });
    await reverts.revert(source, { lines });
  }

  async function openChangedFile(target: Target): Promise<void> {
    const path = isRow(target) ? pathOf(target) : shown(target).uri.fsPath;
    await openFile(connection, path);
  }

  async function blame(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== "file") throw new Error("Put the cursor on a line of a file first.");
    const line = editor.selection.active.line + 1;
    const [span] = (await connection.request("file/blame", { path: editor.document.uri.fsPath, line })).spans;
    if (!span) return showInfo(`No turn wrote line ${line} as it is now.`);
    await showThread(app, span.threadId, false);
    await navigator.reveal(span.turnId);
  }

  return commands({
    showDiff: openDiff,
    openAllChanges: () => review.openAll(),
    revertAll: () => reviewed.scope && reverts.revert(reviewed.scope),
    revertFile,
    revertHunk,
    openChangedFile,
    undoRevert: () => reverts.undoLast(),
    closeReview: () => reviewed.set(undefined),
    blame,
  });
}

/** The side of a diff that a menu was used on. A multi-file diff passes its own URI, so then it is the focused one. */
function shown(given?: vscode.Uri): { uri: vscode.Uri; source: Source } {
  for (const uri of [given, vscode.window.activeTextEditor?.document.uri]) {
    const source = sourceOf(uri);
    if (uri && source) return { uri, source };
  }
  throw new Error("Put the cursor in a changed file of the review first.");
}
