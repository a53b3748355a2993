import { linkKind } from "../links";
import type { Params, Result, Thread } from "../protocol";
import type { Dialogs, Offers } from "./dialogs";
import type { Host } from "./host";

export type Step = "worktree/land" | "worktree/update" | "worktree/undo" | "worktree/push";
export type Outcome = Result<Step>;

const SUCCESSES = new Set<Outcome["outcome"]>(["landed", "updated", "undone", "pushed", "nothing"]);

/** What a landing needs from a client, besides its dialogs. */
export interface LandingUi {
  askMessage(title: string, proposed: string): Promise<string | undefined>;
  /** Makes the request and shows its progress. Resolves to nothing if the user cancels it. */
  runStep<Method extends Step>(title: string, method: Method, params: Params<Method>): Promise<Outcome | undefined>;
  showOutput(text: string): void;
  openLink(url: string): unknown;
  showThread(threadId: string): unknown;
}

/** What can be done with a worktree now, each with the name of its command and of its icon. */
export function worktreeOffers(status: Result<"worktree/status">) {
  const base = status.base ?? "the Base";
  const all = [
    ["fixWorktree", "hubot", "Hand the Problem to the Agent", !!status.problem],
    ["land", "git-merge", `Land on ${base}…`, true],
    ["reviewWorktree", "diff-multiple", `Review the Changes Against ${base}`, true],
    ["updateWorktree", "sync", `Update from ${base}`, status.behind > 0],
    ["undoLanding", "discard", "Undo the Landing", status.canUndo],
    ["pushWorktree", "repo-push", "Push", status.canPush],
    ["openPullRequest", "git-pull-request", "Push and Open a Pull Request", status.canOpenPullRequest],
    ["discardWorktree", "trash", "Discard…", true],
  ] as const;
  return all.flatMap(([name, icon, label, offered]) => (offered ? [{ name, icon, label }] : []));
}

/** The steps that bring a worktree's work home, each with its dialogs and what is offered after it. */
export class Landing {
  constructor(
    private readonly host: Host,
    private readonly dialogs: Dialogs,
    private readonly ui: LandingUi,
  ) {}

  /** The steps, by the names of their commands. */
  readonly commands = {
    land: (thread) => this.land(thread),
    updateWorktree: (thread) => this.update(thread),
    fixWorktree: ({ id }) => this.fix(id),
    undoLanding: ({ id }) => this.undo(id),
    pushWorktree: (thread) => this.push(thread, false),
    openPullRequest: (thread) => this.push(thread, true),
    discardWorktree: (thread) => this.discard(thread),
  } satisfies Record<string, (thread: Thread) => unknown>;

  private async land({ id: threadId }: Thread): Promise<void> {
    const status = await this.host.request("worktree/status", { threadId });
    const modes = [
      { mode: "commits", label: "Land", description: "with its commits as they are" },
      { mode: "squash", label: "Squash and Land", description: "as one commit" },
      { mode: "apply", label: "Apply", description: "as uncommitted changes in your checkout" },
    ] as const;
    const title = `Land ${status.branch}${status.base ? ` on ${status.base}` : ""}`;
    const mode = (await this.dialogs.choose(title, status.summary, modes))?.mode;
    if (!mode) return;
    const commits = mode === "squash" || (mode === "commits" && status.uncommitted > 0);
    const message = commits ? await this.ui.askMessage(title, status.message) : status.message;
    if (message !== undefined) await this.runLand({ threadId, mode, message });
  }

  private async update({ id: threadId }: Thread): Promise<void> {
    await this.run("Updating", "worktree/update", { threadId });
  }

  private async undo(threadId: string): Promise<void> {
    await this.run("Undoing the landing", "worktree/undo", { threadId });
  }

  private async push({ id: threadId }: Thread, pullRequest: boolean): Promise<void> {
    const { uncommitted, branch, message: proposed } = await this.host.request("worktree/status", { threadId });
    const message = uncommitted ? await this.ui.askMessage(`Push ${branch}`, proposed) : proposed;
    if (message !== undefined) await this.run("Pushing", "worktree/push", { threadId, message, pullRequest });
  }

  private async fix(threadId: string): Promise<void> {
    await this.host.request("worktree/fix", { threadId });
    await this.ui.showThread(threadId);
  }

  private async discard({ id: threadId, worktree }: Thread): Promise<void> {
    const { host, dialogs } = this;
    const { keepReason } = await host.request("worktree/status", { threadId });
    const ask = (reason = "") =>
      dialogs.confirm(
        `Discard ${worktree?.branch}?`,
        `${reason} Its folder and its branch go for good. The thread stays.`.trim(),
        "Discard",
      );
    const run = (force: boolean) =>
      dialogs.withProgress("Discarding…", () => host.request("worktree/discard", { threadId, force }));
    if (!(await ask(keepReason))) return;
    let result = await run(!!keepReason);
    if (!result.removed && !keepReason && (await ask(result.text))) result = await run(true);
    dialogs.tell("info", result.text);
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
    more: Partial<Record<Outcome["outcome"], Offers>> = {},
  ): Promise<void> {
    const result = await this.ui.runStep(title, method, params);
    if (!result) return;
    const { outcome, text, fixable, output, url } = result;
    this.dialogs.tell(SUCCESSES.has(outcome) ? "info" : "warning", text, {
      ...(fixable && { "Hand It to the Agent": () => this.fix(params.threadId) }),
      ...(output && { "Show Output": () => this.ui.showOutput(output) }),
      ...(url && linkKind(url) === "web" && { "Open Pull Request": () => this.ui.openLink(url) }),
      ...more[outcome],
    });
  }
}
