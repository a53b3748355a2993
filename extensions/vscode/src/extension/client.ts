import type { ChildProcess } from "node:child_process";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import type { Notifications } from "@threadhost/shared/protocol";
import { settings } from "./relay";

/** The language client of one connection. Restarting is left to `Connection`, and showing errors to the views. */
export class Client extends LanguageClient {
  constructor(relay: ChildProcess, clientId: string, log: vscode.LogOutputChannel) {
    super("threadhost", "threadhost", () => Promise.resolve(relay), {
      documentSelector: [{ scheme: "file" }],
      outputChannel: log,
      initializationOptions: { clientId, threadUi: true, pathMap: settings().get("remote.pathMap", []) },
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
      middleware: {
        didOpen: async (document, next) => {
          await next(document);
          this.reportState(document);
        },
        didChange: async (change, next) => {
          await next(change);
          if (!change.document.isDirty) this.reportState(change.document);
        },
        workspace: {
          handleApplyEdit: async (params, next) => {
            const result = await next(params, new vscode.CancellationTokenSource().token);
            if ("applied" in result && result.applied) await saveEdited(params.edit);
            return result;
          },
        },
      },
    });
  }

  /** Under a path map the host cannot compare a buffer with its file, so it is told which ones are modified. */
  reportState({ uri, isDirty: modified }: vscode.TextDocument): void {
    if (uri.scheme !== "file" || !settings().get<unknown[]>("remote.pathMap")?.length) return;
    const params: Notifications["document/state"] = { uri: uri.toString(), modified };
    this.sendNotification("threadhost/document/state", params).catch((error) =>
      this.error("A buffer's state was not sent.", error),
    );
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    // The status bar item shows the same, for every thread.
    params.capabilities.window = { ...params.capabilities.window, workDoneProgress: false };
  }
}

/** The host writes the same text to disk next. A buffer that was still modified then would be in conflict with it. */
async function saveEdited(edit: WorkspaceEdit): Promise<void> {
  const uris = [
    ...Object.keys(edit.changes ?? {}),
    ...(edit.documentChanges ?? []).flatMap((change) => ("textDocument" in change ? [change.textDocument.uri] : [])),
  ];
  for (const uri of uris) await (await vscode.workspace.openTextDocument(vscode.Uri.parse(uri))).save();
}
