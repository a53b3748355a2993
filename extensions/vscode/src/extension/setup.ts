import * as vscode from "vscode";
import { escapeLabel } from "@threadhost/shared/format";
import type { App } from "./app";
import { remoteUrl, tokenKey } from "./relay";
import { pickAgent } from "./threads/pickers";
import { commands, folders, withProgress } from "./ui";

/** The commands for installing the program, logging in, and reaching a remote host. */
export function setupCommands({ connection, log }: App, secrets: vscode.SecretStorage): vscode.Disposable {
  async function install(): Promise<void> {
    const source = await vscode.window.showInputBox({
      title: "Install threadhost with pipx",
      prompt: "The path of a threadhost checkout or wheel, or a git URL.",
      placeHolder: "/path/to/checkout",
      ignoreFocusOut: true,
      // A bare name would install whatever PyPI has under it.
      validateInput: (text) =>
        /^(\/|git\+)/.test(text.trim()) ? undefined : "Give an absolute path, or a URL that starts with git+.",
    });
    if (source) await runInTerminal("Install threadhost", ["pipx", "install", source.trim()]);
  }

  async function setToken(): Promise<void> {
    const url = remoteUrl();
    if (!url) throw new Error("Set threadhost.remote.url first.");
    const prompt = "It is kept in VS Code's secret storage. Leave empty to forget it.";
    const token = await vscode.window.showInputBox({
      title: `Token for ${url}`,
      prompt,
      password: true,
      ignoreFocusOut: true,
    });
    if (token === undefined) return;
    await (token.trim() ? secrets.store(tokenKey(url), token.trim()) : secrets.delete(tokenKey(url)));
    connection.reconnect();
  }

  async function checkAgent(): Promise<void> {
    const agent = await pickAgent(connection, "Check an agent");
    if (!agent) return;
    const { error, login } = await withProgress(`Starting ${agent}…`, () =>
      connection.request("agent/check", { agent, cwd: folders()[0] }),
    );
    if (error?.login) {
      if (await vscode.window.showWarningMessage(escapeLabel(error.message), "Log In")) await logIn(error.login);
    } else if (error) throw new Error(error.message);
    else
      void vscode.window.showInformationMessage(
        escapeLabel(
          login === "ok"
            ? `${agent} is ready.`
            : `${agent} starts. The first prompt will show whether it is logged in.`,
        ),
      );
  }

  return vscode.Disposable.from(
    commands({ install, setToken, checkAgent, reconnect: () => connection.reconnect(), showLog: () => log.show() }),
    vscode.tasks.onDidEndTaskProcess(() => connection.status.state === "missing" && connection.reconnect()),
    vscode.window.onDidChangeWindowState(
      ({ focused }) => focused && connection.status.state === "missing" && connection.reconnect(),
    ),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (["command", "remote"].some((key) => change.affectsConfiguration(`threadhost.${key}`))) connection.reconnect();
    }),
  );
}

export async function logIn(command: string[]): Promise<void> {
  if (!remoteUrl()) return runInTerminal("Log in", command);
  void vscode.window.showInformationMessage(escapeLabel(`Run this on the host's machine: ${command.join(" ")}`));
}

/** A task keeps its terminal open afterwards, and passes the arguments with no shell in between. */
async function runInTerminal(name: string, [program = "", ...args]: string[]): Promise<void> {
  const execution = new vscode.ProcessExecution(program, args);
  const task = new vscode.Task({ type: "process" }, vscode.TaskScope.Workspace, name, "threadhost", execution);
  task.presentationOptions = { focus: true, panel: vscode.TaskPanelKind.Dedicated };
  await vscode.tasks.executeTask(task);
}
