import * as vscode from "vscode";
import type { Host } from "@threadhost/shared/controller/host";
import type { App } from "./app";
import { resolveInFolders } from "./paths";
import { folders } from "./ui";

const ON_HOST = "threadhost-file";

/** Opens a file, or shows a folder. A file that only the host's machine has is opened read-only. */
export async function openFile(host: Host, path: string, line?: number): Promise<void> {
  let uri = vscode.Uri.file((await resolveInFolders(folders(), path)) ?? path);
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  if (stat && stat.type & vscode.FileType.Directory) return vscode.commands.executeCommand("revealInExplorer", uri);
  if (!stat) {
    // VS Code would show a provider's error in an empty tab, and it keeps a text for as long as the URI is the same.
    await host.request("file/read", { path });
    uri = vscode.Uri.file(path).with({ scheme: ON_HOST, query: String(Date.now()) });
  }
  const selection = line && line > 0 ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}

export const hostFiles = ({ connection }: App): vscode.Disposable =>
  vscode.workspace.registerTextDocumentContentProvider(ON_HOST, {
    provideTextDocumentContent: async ({ fsPath: path }) => (await connection.request("file/read", { path })).text,
  });
