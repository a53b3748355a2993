import * as vscode from "vscode";
import type { LandingUi, Outcome, Step } from "@threadhost/shared/controller/landing";
import { escapeLabel } from "@threadhost/shared/format";
import type { HostNotifications, Params } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";

/** A landing's input box, its progress notification and its output channel. */
export class LandingWindows implements LandingUi, vscode.Disposable {
  private readonly output = vscode.window.createOutputChannel("threadhost: Worktrees");

  constructor(private readonly app: App) {}

  /** An input box holds one line, so it edits the subject and the body is kept. */
  async askMessage(title: string, proposed: string): Promise<string | undefined> {
    const [value, ...body] = proposed.split("\n");
    const subject = await vscode.window.showInputBox({
      title,
      value,
      prompt: "The commit message",
      validateInput: (text) => (text.trim() ? undefined : "A commit needs a message."),
    });
    return subject && [subject, ...body].join("\n");
  }

  async runStep<Method extends Step>(title: string, method: Method, params: Params<Method>) {
    const { connection, worktree, reviewed } = this.app;
    const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
    return vscode.window.withProgress(options, async (progress, token): Promise<Outcome | undefined> => {
      const onProgress = ({ threadId, text, output }: HostNotifications["worktree/progress"]) => {
        if (threadId !== params.threadId) return;
        if (output) this.output.append(output);
        progress.report({ message: escapeLabel(text) });
      };
      progress.report({ message: title });
      connection.on("worktreeProgress", onProgress);
      try {
        return await connection.request(method, params, token);
      } catch (error) {
        if (!token.isCancellationRequested) throw error;
        return undefined;
      } finally {
        connection.off("worktreeProgress", onProgress);
        void worktree.refresh();
        void reviewed.refresh();
      }
    });
  }

  showOutput(text: string): void {
    this.output.replace(text);
    this.output.show(true);
  }

  openLink(url: string): unknown {
    return vscode.env.openExternal(vscode.Uri.parse(url));
  }

  showThread(threadId: string): Promise<void> {
    return showThread(this.app, threadId, false);
  }

  dispose(): void {
    this.output.dispose();
  }
}
