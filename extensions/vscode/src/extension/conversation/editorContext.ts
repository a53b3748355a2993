import * as vscode from "vscode";
import { baseName } from "@threadhost/shared/format";
import type { Block } from "@threadhost/shared/protocol";

/** A tracker of the text editor that the user was last in, also while the focus is elsewhere. */
export class LastEditor implements vscode.Disposable {
  private last?: vscode.TextEditor;
  private readonly listener = vscode.window.onDidChangeActiveTextEditor(() => this.get());

  get(): vscode.TextEditor | undefined {
    const active = vscode.window.activeTextEditor;
    if (active && ["file", "untitled"].includes(active.document.uri.scheme)) this.last = active;
    return this.last?.document.isClosed ? undefined : this.last;
  }

  dispose(): void {
    this.listener.dispose();
  }
}

/** The first and last line, from 1. A selection of whole lines ends at the start of the next. */
export function lineSpan({ start, end }: vscode.Range): [number, number] {
  return [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
}

export function selectionLabel(editor: vscode.TextEditor | undefined): string | undefined {
  if (!editor || editor.selection.isEmpty) return undefined;
  return `${baseName(editor.document.uri.path)}:${[...new Set(lineSpan(editor.selection))].join("-")}`;
}

export function excerpt(document: vscode.TextDocument, range: vscode.Range): Block {
  const [first, last] = lineSpan(range);
  return {
    type: "resource",
    resource: { uri: `${document.uri.toString()}#L${first}-L${last}`, text: document.getText(range) },
  };
}

export const fileLink = (uri: vscode.Uri): Block => ({
  type: "resource_link",
  uri: uri.toString(),
  name: baseName(uri.path),
});
