import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "../shared/format";
import type { App } from "./app";
import { editorCommands } from "./conversation/editorCommands";
import { LastEditor } from "./conversation/editorContext";
import { Navigator } from "./conversation/navigator";
import { Outbox } from "./conversation/outbox";
import { Panel } from "./conversation/panel";
import { conversationView } from "./conversation/view";
import { Link } from "./link";
import { Memory } from "./memory";
import { reviewCommands } from "./review/commands";
import { reviewDocuments } from "./review/documents";
import { Review } from "./review/review";
import { setupCommands } from "./setup";
import { attention } from "./threads/attention";
import { threadCommands } from "./threads/commands";
import { ThreadList } from "./threads/list";
import { threadTree } from "./threads/tree";
import { offerTools } from "./tools/offer";
import { currentFolder, folders, showError } from "./ui";

let memory: Memory | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const clientId = context.workspaceState.get<string>("clientId") ?? randomUUID();
  await context.workspaceState.update("clientId", clientId);
  const log = vscode.window.createOutputChannel("threadhost", { log: true });
  const logError = (error: unknown) => log.error(messageOf(error));
  memory = await Memory.load(vscode.Uri.joinPath(context.globalStorageUri, `${clientId}.json`).fsPath, logError);

  const link = new Link(clientId, context.secrets, log);
  const outbox = new Outbox(link, memory);
  const app: App = {
    link,
    log,
    memory,
    outbox,
    navigator: new Navigator({ host: link, memory, outbox, folder: currentFolder }, showError),
    panel: new Panel(context.extensionUri),
    threads: new ThreadList(link, folders, logError),
    review: new Review(link),
    lastEditor: new LastEditor(),
  };
  const features = [
    conversationView,
    editorCommands,
    threadTree,
    threadCommands,
    attention,
    reviewDocuments,
    reviewCommands,
    offerTools,
  ];
  context.subscriptions.push(
    link,
    app.review,
    app.lastEditor,
    ...features.map((feature) => feature(app)),
    setupCommands(app, context.secrets),
    log,
  );
  void link.run();
}

export async function deactivate(): Promise<void> {
  await memory?.save();
}
