import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "@threadhost/shared/format";
import { type App, showThread } from "./app";
import { editorCommands } from "./conversation/editorCommands";
import { LastEditor } from "./conversation/editorContext";
import { Navigator } from "@threadhost/shared/controller/navigator";
import { Outbox } from "@threadhost/shared/controller/outbox";
import { ReviewedChanges } from "@threadhost/shared/controller/changes";
import { Comments } from "@threadhost/shared/controller/comments";
import { WorktreeState } from "@threadhost/shared/controller/worktreeState";
import { Reverts } from "@threadhost/shared/controller/revert";
import { ThreadActions } from "@threadhost/shared/controller/threadActions";
import { Panel } from "./conversation/panel";
import { conversationView } from "./conversation/view";
import { Connection } from "./connection";
import { hostFiles } from "./files";
import { StateFile } from "./stateFile";
import { reviewCommands } from "./review/commands";
import { reviewComments } from "./review/comments";
import { reviewDocuments } from "./review/documents";
import { Review } from "./review/review";
import { setupCommands } from "./setup";
import { threadNotifications } from "./threads/notifications";
import { threadCommands } from "./threads/commands";
import { ThreadList } from "@threadhost/shared/controller/threadList";
import { statusBar } from "./threads/statusBar";
import { threadTree } from "./threads/tree";
import { registerTools } from "./tools/register";
import { currentFolder, dialogs, folders, showError } from "./ui";
import { worktreeCommands } from "./worktrees/commands";

let persisted: StateFile | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const clientId = context.workspaceState.get<string>("clientId") ?? randomUUID();
  await context.workspaceState.update("clientId", clientId);
  const log = vscode.window.createOutputChannel("threadhost", { log: true });
  const logError = (error: unknown) => log.error(messageOf(error));
  persisted = await StateFile.load(vscode.Uri.joinPath(context.globalStorageUri, `${clientId}.json`).fsPath, logError);

  const connection = new Connection(clientId, context.secrets, log);
  const outbox = new Outbox(connection, persisted);
  const threads = new ThreadList(connection, folders, logError);
  const reviewed = new ReviewedChanges(connection, persisted);
  const navigator = new Navigator({ host: connection, persisted, outbox, folder: currentFolder, logError }, showError);
  const reverts = new Reverts(connection, dialogs);
  const app: App = {
    connection,
    log,
    persisted,
    outbox,
    navigator,
    worktree: new WorktreeState(navigator),
    panel: new Panel(context.extensionUri),
    threads,
    reviewed,
    reverts,
    threadActions: new ThreadActions(navigator, dialogs, reverts, (threadId) => showThread(app, threadId)),
    review: new Review(connection, reviewed, threads),
    comments: new Comments(connection, reviewed, logError),
    lastEditor: new LastEditor(),
  };
  const features = [
    conversationView,
    editorCommands,
    threadTree,
    threadCommands,
    threadNotifications,
    statusBar,
    reviewDocuments,
    reviewCommands,
    reviewComments,
    worktreeCommands,
    hostFiles,
    registerTools,
  ];
  context.subscriptions.push(
    connection,
    app.review,
    app.lastEditor,
    ...features.map((feature) => feature(app)),
    setupCommands(app, context.secrets),
    log,
  );
  void connection.run();
}

export async function deactivate(): Promise<void> {
  await persisted?.save();
}
