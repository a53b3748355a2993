import * as vscode from "vscode";
import { escapeLabel } from "@threadhost/shared/format";
import { linkKind } from "@threadhost/shared/links";
import type { Params, Result, Thread } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import { reportErrors } from "../ui";

type Step = "worktree/land" | "worktree/update" | "worktree/undo" | "worktree/push";
type Outcome = Result<Step>;
type Offers = Record<string, () => unknown>;

const SUCCESSES = new Set<Outcome["outcome"]>(["landed", "updated", "undone", "pushed", "nothing"]);

/** The steps that bring a worktree's work home, each with its dialogs, its progress and what is offered after it. */
export class Landing implements vscode.Disposable {
  private readonly output = vscode.window.createOutputChannel("threadhost: Worktrees");

  constructor(private readonly app: App) {}

  async land({ id: threadId }: Thread): Promise<void> {
    const status = await this.app.connection.request("worktree/status", { threadId });
    const modes = [
      { mode: "commits", label: "Land", description: "with its commits as they are" },
      { mode: "squash", label: "Squash and Land", description: "as one commit" },
      { mode: "apply", label: "Apply", description: "as uncommitted changes in your checkout" },
    ] as const;
    const title = `Land ${status.branch}${status.base ? ` on ${status.base}` : ""}`;
    const mode = (await vscode.window.showQuickPick(modes, { title, placeHolder: status.summary }))?.mode;
    if (!mode) return;
    const commits = mode === "squash" || (mode === "commits" && status.uncommitted > 0);
    const message = commits ? await askMessage(title, status.message) : status.message;
    if (message !== undefined) await this.runLand({ threadId, mode, message });
  }

  async update({ id: threadId }: Thread): Promise<void> {
    await this.run("Updating", "worktree/update", { threadId });
  }

  async undo(threadId: string): Promise<void> {
    await this.run("Undoing the landing", "worktree/undo", { threadId });
  }

  async push({ id: threadId }: Thread, pullRequest: boolean): Promise<void> {
    const status = await this.app.connection.request("worktree/status", { threadId });
    const message = status.uncommitted ? await askMessage(`Push ${status.branch}`, status.message) : status.message;
    if (message !== undefined) await this.run("Pushing", "worktree/push", { threadId, message, pullRequest });
  }

  async fix(threadId: string): Promise<void> {
    await this.app.connection.request("worktree/fix", { threadId });
    await showThread(this.app, threadId, false);
  }

  dispose(): void {
    this.output.dispose();
  }

  private runLand(params: Params<"worktree/land">): Promise<void> {
    return this.run("Landing", "worktree/land", params, {
      landed: { Undo: () => this.undo(params.threadId) },
      checkFailed: { "Land Anyway": () => this.runLand({ ...params, skipCheck: true }) },
    });
  }

  private async run<Method extends Step>(
    title: string,
    method: Method,
    params: Params<Method>,
    offers: Partial<Record<Outcome["outcome"], Offers>> = {},
  ): Promise<void> {
    const { connection, worktree, reviewed } = this.app;
    const { threadId } = params;
    const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
    const result = await vscode.window.withProgress(options, async (progress, token): Promise<Outcome | undefined> => {
      const onProgress = ({ threadId: about, text, output }: { threadId: string; text: string; output?: string }) => {
        if (about !== threadId) return;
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
    if (result) void reportErrors(() => this.report(threadId, result, offers[result.outcome]));
  }

  private async report(
    threadId: string,
    { outcome, text, fixable, output, url }: Outcome,
    more?: Offers,
  ): Promise<void> {
    const offers: Offers = {
      ...(fixable && { "Hand It to the Agent": () => this.fix(threadId) }),
      ...(output && { "Show Output": () => this.showOutput(output) }),
      ...(url &&
        linkKind(url) === "web" && { "Open Pull Request": () => vscode.env.openExternal(vscode.Uri.parse(url)) }),
      ...more,
    };
    const show = SUCCESSES.has(outcome) ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    const chosen = await show(escapeLabel(text), ...Object.keys(offers));
    if (chosen) await offers[chosen]?.();
  }

  private showOutput(text: string): void {
    this.output.replace(text);
    this.output.show(true);
  }
}

/** An input box holds one line, so it edits the subject and the body is kept. */
async function askMessage(title: string, proposed: string): Promise<string | undefined> {
  const [value, ...body] = proposed.split("\n");
  const subject = await vscode.window.showInputBox({
    title,
    value,
    prompt: "The commit message",
    validateInput: (text) => (text.trim() ? undefined : "A commit needs a message."),
  });
  return subject && [subject, ...body].join("\n");
}
