import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import * as vscode from "vscode";
import type { ViewMessage, ControllerMessage } from "@threadhost/shared/messages";

const VIEW = "threadhost.conversation";

/** The webview that holds the conversation. It knows nothing of what the messages mean. */
export class Panel
  extends EventEmitter<{ message: [ViewMessage]; visibility: [] }>
  implements vscode.WebviewViewProvider
{
  private view?: vscode.WebviewView;
  private listening = false;
  private deferred: ControllerMessage[] = [];
  private badge?: vscode.ViewBadge;

  constructor(private readonly extensionUri: vscode.Uri) {
    super();
  }

  register(): vscode.Disposable {
    return vscode.window.registerWebviewViewProvider(VIEW, this, { webviewOptions: { retainContextWhenHidden: true } });
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** Until the page is up, only requests to focus or scroll are kept: it starts from a snapshot. */
  post(message: ControllerMessage): void {
    if (this.listening) void this.view?.webview.postMessage(message);
    else if (message.type === "focus" || message.type === "reveal") {
      this.deferred = [...this.deferred.filter(({ type }) => type !== message.type), message];
    }
  }

  async show(takeFocus = true): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: !takeFocus });
    if (takeFocus) this.post({ type: "focus" });
  }

  setBadge(badge: vscode.ViewBadge | undefined): void {
    this.badge = badge;
    // A webview's badge is cleared by a count of zero, not by undefined.
    if (this.view) this.view.badge = badge ?? { value: 0, tooltip: "" };
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const dist = vscode.Uri.joinPath(this.extensionUri, "dist");
    this.view = view;
    view.badge = this.badge;
    view.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    view.webview.html = page(view.webview, dist);
    view.webview.onDidReceiveMessage((message: ViewMessage) => {
      this.listening = true;
      this.emit("message", message);
      for (const deferred of this.deferred.splice(0)) this.post(deferred);
    });
    view.onDidChangeVisibility(() => this.emit("visibility"));
    view.onDidDispose(() => {
      this.view = undefined;
      this.listening = false;
      this.emit("visibility");
    });
    this.emit("visibility");
  }
}

function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "img-src data:",
    "media-src data:",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${asset("webview.css")}">
  </head>
  <body><div id="app"></div><script nonce="${nonce}" src="${asset("webview.js")}"></script></body>
</html>`;
}
