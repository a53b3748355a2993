import * as vscode from "vscode";
import type { Actions, ViewMessage, ViewContext } from "../../shared/messages";
import type { Agent } from "../../shared/protocol";
import { type App, showThread } from "../app";
import { reportErrors, folders, setContext } from "../ui";
import { type Handlers, viewActions } from "./actions";
import type { Conversation } from "./conversation";
import { selectionLabel } from "./editorContext";

const RECENT_THREADS = 4;
/** A double click must not make two threads or turns. */
const ONE_AT_A_TIME = new Set<keyof Actions>(["tryDemo", "retry", "fork", "editPrompt"]);

/** Connects the webview to the controller: posts state to it, and handles its actions. */
export function conversationView(app: App): vscode.Disposable {
  const { connection, navigator, panel, threads, lastEditor } = app;
  let agents: Agent[] = [];
  let lastPosted = "";
  const inProgress = new Set<keyof Actions>();

  function postContext(): void {
    const context: ViewContext = {
      connection: connection.status,
      clientId: connection.clientId,
      hasFolder: folders().length > 0,
      agents,
      recent: threads.all.filter(({ title }) => title).slice(0, RECENT_THREADS),
      selection: selectionLabel(lastEditor.get()),
    };
    const json = JSON.stringify(context);
    if (json !== lastPosted) panel.post({ type: "context", context });
    lastPosted = json;
  }

  async function listAgents(): Promise<void> {
    if (connection.ready) ({ agents } = await connection.request("agent/list", {}));
    postContext();
  }

  function reportVisibleThread(): void {
    setContext("hasThread", navigator.current.threadId !== undefined);
    connection.viewChanged(panel.visible ? navigator.current.threadId : undefined);
  }

  const handlers: Handlers = {
    ...viewActions(app),
    ready() {
      lastPosted = "";
      postContext();
      panel.post(navigator.snapshot());
    },
  };
  const handle = <Name extends keyof Actions>({ name, details }: ViewMessage<Name>, conversation: Conversation) =>
    handlers[name](details, conversation);

  panel.on("message", (message) => {
    const conversation = message.name === "ready" ? navigator.current : navigator.withViewId(message.viewId);
    if (!conversation || inProgress.has(message.name)) return;
    if (ONE_AT_A_TIME.has(message.name)) inProgress.add(message.name);
    void reportErrors(() => handle(message, conversation)).then(() => inProgress.delete(message.name));
  });
  panel.on("visibility", reportVisibleThread);
  navigator.on("post", (message) => panel.post(message));
  navigator.on("moved", () => {
    reportVisibleThread();
    // The config may have changed since the last look, and a blank page is where an agent is chosen.
    if (!navigator.current.threadId) void reportErrors(listAgents);
  });
  threads.on("change", postContext);
  connection.on("status", postContext);
  connection.on("show", (threadId) => void reportErrors(() => showThread(app, threadId, false)));
  connection.on("ready", () => {
    reportVisibleThread();
    void reportErrors(listAgents);
  });
  reportVisibleThread();

  return vscode.Disposable.from(
    panel.register(),
    vscode.window.onDidChangeTextEditorSelection(postContext),
    vscode.window.onDidChangeActiveTextEditor(postContext),
    vscode.workspace.onDidChangeWorkspaceFolders(postContext),
  );
}
