import * as vscode from "vscode";
import type { App } from "../app";
import { diagnosticLine } from "../tools/diagnostics";
import { commands, currentFolder } from "../ui";
import { excerpt, fileLink } from "./editorContext";

const CONTEXT_LINES = 5;

/** The commands that send a file, a selection or a diagnostic to the conversation. */
export function editorCommands({ navigator, panel, lastEditor }: App): vscode.Disposable {
  async function askAboutSelection(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor && !editor.selection.isEmpty) navigator.current.attach(excerpt(editor.document, editor.selection));
    await panel.show();
  }

  async function attachFile(clicked?: vscode.Uri, selected?: vscode.Uri[]): Promise<void> {
    for (const uri of selected?.length ? selected : [clicked ?? lastEditor.get()?.document.uri]) {
      if (uri) navigator.current.attach(fileLink(uri));
    }
    await panel.show();
  }

  async function fixDiagnostic(from?: vscode.TextDocument, given?: vscode.Diagnostic[]): Promise<void> {
    const editor = lastEditor.get();
    const document = given ? from : editor?.document;
    const diagnostics = given ?? (editor ? onSelectedLines(editor) : []);
    if (!document || !diagnostics.length) {
      return void vscode.window.showInformationMessage("There is no diagnostic on this line.");
    }
    const { start, end } = diagnostics.map(({ range }) => range).reduce((all, range) => all.union(range));
    const around = new vscode.Range(Math.max(0, start.line - CONTEXT_LINES), 0, end.line + CONTEXT_LINES + 1, 0);
    const cwd = navigator.current.state?.thread.cwd ?? currentFolder();
    const problems = diagnostics.map((diagnostic) => diagnosticLine(cwd, document, diagnostic));
    const text = [problems.length > 1 ? "Fix these problems:" : "Fix this problem:", ...problems].join("\n");
    await panel.show(false);
    await navigator.current.send([{ type: "text", text }, excerpt(document, document.validateRange(around))]);
  }

  const quickFix: vscode.CodeActionProvider = {
    provideCodeActions(document, _range, context) {
      const diagnostics = context.diagnostics.filter(({ severity }) => severity !== vscode.DiagnosticSeverity.Hint);
      if (!diagnostics.length) return [];
      const action = new vscode.CodeAction("Fix with an agent", vscode.CodeActionKind.QuickFix);
      action.diagnostics = diagnostics;
      action.command = { title: action.title, command: "threadhost.fixDiagnostic", arguments: [document, diagnostics] };
      return [action];
    },
  };

  return vscode.Disposable.from(
    commands({ askAboutSelection, attachFile, fixDiagnostic }),
    vscode.languages.registerCodeActionsProvider({ scheme: "file" }, quickFix, {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
  );
}

function onSelectedLines({ document, selection }: vscode.TextEditor): vscode.Diagnostic[] {
  return vscode.languages
    .getDiagnostics(document.uri)
    .filter(({ range }) => range.start.line <= selection.end.line && selection.start.line <= range.end.line);
}
