import { count, truncateTitle } from "../format";
import type { Params, Reverted } from "../protocol";
import { describePreview, leftOut } from "../reverts";
import type { Scope } from "./changes";
import type { Dialogs, Offers } from "./dialogs";
import { type Host, HostError } from "./host";

type Part = Pick<Params<"turn/revert">, "paths" | "hunks" | "lines" | "onward" | "force">;

/** Reverts and their undoing, each with the question before it and the report after it. */
export class Reverts {
  constructor(
    private readonly host: Host,
    private readonly dialogs: Dialogs,
  ) {}

  /** Reverts a part of the scope, or all of it. It asks first for all of it, and for whatever the host warns about. */
  async revert(scope: Scope, part: Part = {}): Promise<void> {
    const { host, dialogs } = this;
    const { threadId, turnId, base } = scope;
    if (base)
      throw new Error("These are the worktree's changes against its base. Review a turn or the thread to revert.");
    const whole = !part.paths && !part.hunks && !part.lines;
    const preview = await host.request("revert/preview", { threadId, turnId, all: !turnId, ...part });
    if (!preview.files.length) return this.report(scope, preview);
    // Who wrote a change is no news to someone who is pointing at it.
    const warned = part.paths && preview.warnings.length > 0;
    if (whole || part.force || warned || leftOut(preview).length) {
      const question = `Revert ${count(preview.files.length, "file")}${whole ? ` of this ${turnId ? "turn" : "thread"}` : ""}?`;
      if (!(await dialogs.confirm(question, describePreview(preview), "Revert"))) return;
    }
    // Only the files that were shown. The conflicts go along, so that the result names them too.
    const params = { threadId, ...part, ...(whole && { paths: [...preview.reverted, ...preview.conflicts] }) };
    const result = turnId
      ? await host.request("turn/revert", { ...params, turnId })
      : await host.request("thread/revert", params);
    this.report(scope, result, part.onward);
  }

  /** Says what came of a revert, and offers to undo it, or to go on with the files that were kept. */
  report(scope: Scope, result: Reverted, onward?: boolean): void {
    const { revertId, kept } = result;
    this.tell("", result, {
      ...(revertId && { Undo: () => this.undo(scope.threadId, revertId, "Undone. ") }),
      ...(kept.length && { "Revert Anyway": () => this.revert(scope, { paths: kept, force: true, onward }) }),
    });
  }

  /** Undoes the newest revert of a thread, or of the workspace. */
  async undoLast(threadId?: string): Promise<void> {
    const { revert: last } = await this.host.request("revert/last", { threadId });
    if (!last)
      return this.dialogs.tell("info", `There is no revert to undo in this ${threadId ? "thread" : "workspace"}.`);
    await this.undo(last.threadId, last.revertId, `Undid the revert in “${truncateTitle(last.title)}”. `);
  }

  /** Whether to revert the files from that turn on, before its prompt is edited. Undefined if the user backs out. */
  async askForEdit(scope: Scope): Promise<boolean | undefined> {
    const { host, dialogs } = this;
    const [withRevert, without] = ["Revert and Send", "Keep Files and Send"];
    let choice: string | undefined;
    try {
      const preview = await host.request("revert/preview", { ...scope, onward: true });
      if (!preview.files.length && !leftOut(preview).length) return false;
      const question = "Revert the files that were changed from this prompt on?";
      choice = await dialogs.confirm(question, describePreview(preview), withRevert, without);
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      const question = "The files cannot be reverted now. Send it in a fork anyway?";
      choice = await dialogs.confirm(question, error.message, without);
    }
    return choice ? choice === withRevert : undefined;
  }

  private async undo(threadId: string, revertId: string | undefined, done: string): Promise<void> {
    const result = await this.host.request("revert/undo", { threadId, revertId });
    this.tell(result.files.length ? done : "", result);
  }

  private tell(lead: string, result: Reverted, offers?: Offers): void {
    const problems = leftOut(result);
    this.dialogs.tell(problems.length ? "warning" : "info", [lead + result.summary, ...problems].join(" "), offers);
  }
}
