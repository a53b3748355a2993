import { titleOf } from "../format";
import type { Params, Thread, Turn } from "../protocol";
import type { Conversation } from "./conversation";
import type { Dialogs } from "./dialogs";
import type { Host } from "./host";
import type { Navigator } from "./navigator";
import type { Reverts } from "./revert";

/** What is done to a thread as a whole, with its dialogs. `show` brings a thread into the view. */
export class ThreadActions {
  private readonly host: Host;

  constructor(
    private readonly navigator: Navigator,
    private readonly dialogs: Dialogs,
    private readonly reverts: Reverts,
    private readonly show: (threadId: string) => Promise<void>,
  ) {
    this.host = navigator.services.host;
  }

  async fork(params: Params<"thread/fork">): Promise<void> {
    await this.show((await this.host.request("thread/fork", params)).thread.id);
  }

  /** Sends new text in place of an earlier prompt, in a fork, and offers to take the files back to that point. */
  async editPrompt(conversation: Conversation, turn: Turn, text: string): Promise<void> {
    const scope = { threadId: await conversation.thread(), turnId: turn.id };
    const mayHaveChanged = conversation.state?.turns.some(
      ({ index, changedFiles, status }) => index >= turn.index && (changedFiles || status === "running"),
    );
    const revert = mayHaveChanged ? await this.reverts.askForEdit(scope) : false;
    if (revert === undefined) return;
    const edited = await this.host.request("turn/edit", { ...scope, text, revert, send: true });
    if (edited.reverted) this.reverts.report(scope, edited.reverted, true);
    await this.show(edited.thread.id);
    // The host does not send it if the revert left a conflict.
    if (!edited.turnId) this.navigator.current.restore(edited.prompt);
  }

  /** Ends the agent's process, after asking if jobs would end with it. */
  async release({ id, background = [] }: Thread): Promise<void> {
    const detail = ["These background jobs end with it:", ...background.map((job) => job.description)].join("\n");
    if (background.length && !(await this.dialogs.confirm("Release the agent?", detail, "Release"))) return;
    const { released } = await this.host.request("thread/release", { threadId: id });
    this.dialogs.tell(
      "info",
      released ? "The agent has ended. The next prompt starts it again." : "The agent was not running.",
    );
  }

  /** With `openFolder`, a worktree that is kept can be opened. */
  async delete(thread: Thread, openFolder?: (path: string) => unknown): Promise<void> {
    const detail =
      thread.worktree && !thread.worktree.removed
        ? `Its history is lost for good. Its worktree, on ${thread.worktree.branch}, is kept if it holds work that has not landed.`
        : "Its history is lost for good. Your files stay as they are.";
    if (!(await this.dialogs.confirm(`Delete “${titleOf(thread)}”?`, detail, "Delete"))) return;
    const { keptWorktree, keptReason } = await this.host.request("thread/delete", { threadId: thread.id });
    const offers = keptWorktree && openFolder ? { Open: () => openFolder(keptWorktree) } : undefined;
    if (keptReason) this.dialogs.tell("warning", keptReason, offers);
  }
}
