import { resolve } from "node:path";
import * as vscode from "vscode";
import type { App } from "../app";
import { commands } from "../ui";
import { type Source, sourceOf } from "./documents";
import { hunkAt, placeHunks } from "./hunks";
import { confirmRevert, revertIn, undoRevert } from "./revert";
import { changesOf, openDiff, type Row } from "./review";

/** A row of the Changes view, the document whose menu was used, or nothing when run from the palette. */
type Target = Row | vscode.Uri | undefined;

export function reviewCommands({ connection, review, navigator }: App): vscode.Disposable {
  async function fileOf(target: Target): Promise<Row> {
    if (target && "file" in target) return target;
    const { threadId, turnId, path } = shownSource(target);
    const scope = { threadId, turnId };
    const { root, files } = await changesOf(connection, scope);
    const file = files.find((other) => other.path === path);
    if (!file) throw new Error(`${path} is no longer among the changes.`);
    return { scope, root, file };
  }

  async function revertFile(target: Target): Promise<void> {
    const { scope, file } = await fileOf(target);
    await revertIn(connection, scope, { paths: [file.path] });
  }

  async function revertHunk(target: Target): Promise<void> {
    const row = await fileOf(target);
    if (!row.scope.turnId) throw new Error("Review one turn to revert a single change.");
    const line = (vscode.window.activeTextEditor?.selection.active.line ?? 0) + 1;
    const hunk = row.hunk ?? hunkAt(placeHunks(row.file), shownSource().side, line);
    if (!hunk) throw new Error("Put the cursor on a changed line first.");
    await revertIn(connection, row.scope, { hunks: [hunk.id] });
  }

  async function openChangedFile(target: Target): Promise<void> {
    const { root, file } = await fileOf(target);
    await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(resolve(root, file.path)));
  }

  async function undo(): Promise<void> {
    const threadId = review.scope?.threadId ?? navigator.current.threadId;
    if (!threadId) throw new Error("Open a thread first.");
    await undoRevert(connection, threadId);
  }

  return commands({
    showDiff: openDiff,
    revertAll: () => review.scope && confirmRevert(connection, review.scope),
    revertFile,
    revertHunk,
    openChangedFile,
    undoRevert: undo,
    closeReview: () => review.close(),
  });
}

function shownSource(uri = vscode.window.activeTextEditor?.document.uri): Source {
  const source = sourceOf(uri);
  if (!source) throw new Error("Open a changed file from the Changes view first.");
  return source;
}
