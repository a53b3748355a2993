import * as vscode from "vscode";
import type { ViewContext } from "@threadhost/shared/messages";
import type { AgentInfo } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import { reportErrors, folders, setContext } from "../ui";
import { viewActions } from "./actions";
import { actionHandler } from "@threadhost/shared/controller/actions";
import { Presence } from "@threadhost/shared/controller/presence";
import { selectionLabel } from "./editorContext";

const RECENT_THREADS = 4;

/** Connects the webview to the controller: posts state to it, and handles its actions. */
export function conversationView(app: App): vscode.Disposable {
  const { connection, navigator, panel, threads, lastEditor, comments, worktree } = app;
  let agents: AgentInfo[] = [];
  let lastPosted = "";

  function postContext(): void {
    const context: ViewContext = {
      connection: connection.status,
      clientId: connection.clientId,
      inEditor: true,
      hasFolder: folders().length > 0,
      agents,
      recent: threads.all.filter(({ title }) => title).slice(0, RECENT_THREADS),
      stranded: threads.stranded.length,
      draftComments: comments.drafts(navigator.current.threadId).length,
      worktree: worktree.status,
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

  const presence = new Presence(navigator);
  const reportPresence = () => presence.set(panel.visible, vscode.window.state.focused);
  const setHasThread = () => setContext("hasThread", navigator.current.threadId !== undefined);

  const handle = actionHandler(navigator, {
    ...viewActions(app),
    ready() {
      lastPosted = "";
      postContext();
      panel.post(navigator.snapshot());
    },
  });

  panel.on("message", (message) => void reportErrors(() => handle(message)));
  panel.on("visibility", reportPresence);
  navigator.on("post", (message) => panel.post(message));
  navigator.on("moved", () => {
    setHasThread();
    postContext();
    // The config may have changed since the last look, and a blank page is where an agent is chosen.
    if (!navigator.current.threadId) void reportErrors(listAgents);
  });
  threads.on("change", postContext);
  comments.on("change", postContext);
  worktree.on("change", postContext);
  connection.on("status", postContext);
  connection.on("show", (threadId) => void reportErrors(() => showThread(app, threadId, false)));
  connection.on("ready", () => void reportErrors(listAgents));
  setHasThread();

  return vscode.Disposable.from(
    panel.register(),
    vscode.window.onDidChangeWindowState(reportPresence),
    vscode.window.onDidChangeTextEditorSelection(postContext),
    vscode.window.onDidChangeActiveTextEditor(postContext),
    vscode.workspace.onDidChangeWorkspaceFolders(postContext),
  );
}
