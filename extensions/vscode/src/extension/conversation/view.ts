import * as vscode from "vscode";
import type { Actions, FromView, Surroundings } from "../../shared/messages";
import type { Agent } from "../../shared/protocol";
import { type App, showThread } from "../app";
import { attempt, folders, setContext } from "../ui";
import { type Handlers, viewActions } from "./actions";
import type { Conversation } from "./conversation";
import { selectionLabel } from "./editorContext";

const RECENT_THREADS = 4;
/** A double click must not make two threads or turns. */
const ONE_AT_A_TIME = new Set<keyof Actions>(["tryDemo", "retry", "fork", "editPrompt"]);

/** Joins the webview to the rest: what it is told, and what it may ask for. */
export function conversationView(app: App): vscode.Disposable {
  const { link, navigator, panel, threads, lastEditor } = app;
  let agents: Agent[] = [];
  let told = "";
  const underWay = new Set<keyof Actions>();

  function tellSurroundings(): void {
    const surroundings: Surroundings = {
      link: link.status,
      clientId: link.clientId,
      hasFolder: folders().length > 0,
      agents,
      recent: threads.all.filter(({ title }) => title).slice(0, RECENT_THREADS),
      selection: selectionLabel(lastEditor.get()),
    };
    const json = JSON.stringify(surroundings);
    if (json !== told) panel.post({ type: "surroundings", surroundings });
    told = json;
  }

  async function listAgents(): Promise<void> {
    if (link.ready) ({ agents } = await link.request("agent/list", {}));
    tellSurroundings();
  }

  function tellHostWhatIsShown(): void {
    setContext("hasThread", navigator.current.threadId !== undefined);
    link.viewChanged(panel.visible ? navigator.current.threadId : undefined);
  }

  const handlers: Handlers = {
    ...viewActions(app),
    ready() {
      told = "";
      tellSurroundings();
      panel.post(navigator.snapshot());
    },
  };
  const handle = <Name extends keyof Actions>({ name, details }: FromView<Name>, conversation: Conversation) =>
    handlers[name](details, conversation);

  panel.on("message", (message) => {
    const conversation = message.name === "ready" ? navigator.current : navigator.visited(message.visit);
    if (!conversation || underWay.has(message.name)) return;
    if (ONE_AT_A_TIME.has(message.name)) underWay.add(message.name);
    void attempt(() => handle(message, conversation)).then(() => underWay.delete(message.name));
  });
  panel.on("visibility", tellHostWhatIsShown);
  navigator.on("post", (message) => panel.post(message));
  navigator.on("moved", () => {
    tellHostWhatIsShown();
    // The config may have changed since the last look, and a blank page is where an agent is chosen.
    if (!navigator.current.threadId) void attempt(listAgents);
  });
  threads.on("change", tellSurroundings);
  link.on("status", tellSurroundings);
  link.on("show", (threadId) => void attempt(() => showThread(app, threadId, false)));
  link.on("ready", () => {
    tellHostWhatIsShown();
    void attempt(listAgents);
  });
  tellHostWhatIsShown();

  return vscode.Disposable.from(
    panel.register(),
    vscode.window.onDidChangeTextEditorSelection(tellSurroundings),
    vscode.window.onDidChangeActiveTextEditor(tellSurroundings),
    vscode.workspace.onDidChangeWorkspaceFolders(tellSurroundings),
  );
}
