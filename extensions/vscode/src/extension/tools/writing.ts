import * as vscode from "vscode";
import type { Call } from "./call";
import { capList, checkNewName, optionalText, required } from "./text";

const NOT_SAVED = " (not saved: it has unsaved changes)";

export async function rename(call: Call): Promise<string> {
  const newName = required(optionalText, call.args, "newName");
  checkNewName(newName, (await call.document()).languageId);
  const position = await call.position();
  // The edit must be worked out from the text that it will be applied to.
  await Promise.all(
    vscode.workspace.textDocuments.filter(({ uri }) => call.covers(uri)).map((document) => call.refresh(document)),
  );
  const edit = await vscode.commands.executeCommand<vscode.WorkspaceEdit | undefined>(
    "vscode.executeDocumentRenameProvider",
    ...position,
    newName,
  );
  if (!edit?.size) throw new Error("There is nothing to rename at that position.");
  const paths = await applyAndSave(call, edit);
  return `Renamed to ${newName} in ${paths.length} file(s):\n${capList(paths.sort(), "")}`;
}

export async function format(call: Call): Promise<string> {
  const document = await call.document();
  const { uri, version } = document;
  const config = vscode.workspace.getConfiguration("editor", document);
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document)?.options;
  const options = {
    tabSize: shown?.tabSize ?? config.get("tabSize"),
    insertSpaces: shown?.insertSpaces ?? config.get("insertSpaces"),
  };
  const edits = await vscode.commands.executeCommand<vscode.TextEdit[] | undefined>(
    "vscode.executeFormatDocumentProvider",
    uri,
    options,
  );
  if (document.version !== version) throw new Error(`${call.name(uri)} changed while it was being formatted.`);
  if (!edits?.length) return `No changes to ${call.name(uri)}.`;
  const edit = new vscode.WorkspaceEdit();
  edit.set(uri, edits);
  return `Formatted ${(await applyAndSave(call, edit)).join()}.`;
}

/** Returns each file's path, with a note where it was left unsaved. */
async function applyAndSave(call: Call, edit: vscode.WorkspaceEdit): Promise<string[]> {
  const documents = await Promise.all(edit.entries().map(([uri]) => vscode.workspace.openTextDocument(uri)));
  const unsaved = new Set(documents.filter(({ isDirty }) => isDirty));
  if (call.token.isCancellationRequested) throw new Error("The call was cancelled before anything was changed.");
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error("The editor could not apply the edit.");
  for (const document of documents) {
    if (unsaved.has(document) || !document.isDirty || (await document.save())) continue;
    throw new Error(`${call.name(document.uri)} was edited but could not be saved.`);
  }
  return documents.map((document) => call.name(document.uri) + (unsaved.has(document) ? NOT_SAVED : ""));
}
