import * as vscode from "vscode";
import type { Dialogs } from "@threadhost/shared/controller/dialogs";
import { HostError } from "@threadhost/shared/controller/host";
import { escapeLabel, messageOf } from "@threadhost/shared/format";

export function showError(error: unknown): void {
  const buttons = error instanceof HostError && error.code === "folderMissing" ? ["Continue in This Folder"] : [];
  void vscode.window
    .showErrorMessage(escapeLabel(messageOf(error)), ...buttons)
    .then((chosen) => chosen && vscode.commands.executeCommand("threadhost.continueMoved"));
}

export const showInfo = (text: string): void => void vscode.window.showInformationMessage(escapeLabel(text));

/** Asks in a dialog. Resolves to the button that was chosen, if any. */
export const confirm = (question: string, detail: string, ...buttons: string[]): Thenable<string | undefined> =>
  vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons);

/** Runs what a user asked for, and tells them if it fails. */
export async function reportErrors(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    showError(error);
  }
}

/** Registers each handler as the command `threadhost.NAME`. */
export function commands(handlers: Record<string, (...args: never[]) => unknown>): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(`threadhost.${name}`, (...args: never[]) =>
        reportErrors(() => {
          // A row's command gets the row and the selection, but loses the row if it is run while the tree is redrawn.
          // It must not then fall back on the cursor or the open thread.
          if (args.length > 1 && !args[0])
            throw new Error("The list changed just then, so nothing was done. Try again.");
          return handler(...args);
        }),
      ),
    ),
  );
}

export const setContext = (key: string, value: boolean): void =>
  void vscode.commands.executeCommand("setContext", `threadhost.${key}`, value);

export const withProgress = <Result>(title: string, work: () => Promise<Result>): Thenable<Result> =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: escapeLabel(title) }, work);

export const dialogs: Dialogs = {
  confirm,
  withProgress,
  choose: (title, placeHolder, items) => vscode.window.showQuickPick(items, { title, placeHolder }),
  tell(level, text, offers = {}) {
    const show = level === "info" ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    void reportErrors(async () => {
      const chosen = await show(escapeLabel(text), ...Object.keys(offers));
      if (chosen) await offers[chosen]?.();
    });
  },
};

export const folders = (): string[] => (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);

/** The folder that a new thread works in: the active file's, or else the first. */
export function currentFolder(): string {
  const uri = vscode.window.activeTextEditor?.document.uri;
  const folder = (uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath) ?? folders()[0];
  if (!folder) throw new Error("Open a folder first: a thread works in one.");
  return folder;
}

export const openInNewWindow = (folder: string): Thenable<unknown> =>
  vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(folder), { forceNewWindow: true });

/** Wraps a tree's redraw so that it runs only when what it would show is different. */
export function whenDifferent(redraw: () => void): (content: unknown) => void {
  let last: string | undefined;
  return (content) => {
    const now = JSON.stringify(content);
    if (now !== last) redraw();
    last = now;
  };
}
