import { EventEmitter } from "eventemitter3";
import type { Result } from "../protocol";
import type { Navigator } from "./navigator";
import { oneAtATime } from "./oneAtATime";

/** The status of the open thread's worktree. It costs a run of git, so it is asked for only when it may have changed. */
export class WorktreeState extends EventEmitter<{ change: [] }> {
  readonly refresh = oneAtATime(() => this.load());
  private known?: { threadId: string; status: Result<"worktree/status"> };

  constructor(private readonly navigator: Navigator) {
    super();
    const { host } = navigator.services;
    const thread = () => navigator.current.state?.thread;
    let last = "";
    navigator.on("post", () => {
      const now = JSON.stringify([thread()?.id, thread()?.status === "idle", thread()?.worktree]);
      if (now !== last) void this.refresh();
      last = now;
    });
    host.on("ready", () => void this.refresh());
    host.on("review", (threadId) => threadId === thread()?.id && thread()?.status === "idle" && void this.refresh());
  }

  get status(): Result<"worktree/status"> | undefined {
    return this.known?.threadId === this.navigator.current.threadId ? this.known?.status : undefined;
  }

  private async load(): Promise<void> {
    const { host, logError } = this.navigator.services;
    const { id: threadId = "", worktree } = this.navigator.current.state?.thread ?? {};
    const status =
      worktree && !worktree.removed && host.ready
        ? await host.request("worktree/status", { threadId }).catch(logError)
        : undefined;
    this.known = status ? { threadId, status } : undefined;
    this.emit("change");
  }
}
