import { EventEmitter } from "eventemitter3";
import type { Comment } from "../protocol";
import type { ReviewedChanges } from "./changes";
import type { Host } from "./host";
import { oneAtATime } from "./oneAtATime";

/** The workspace's draft comments, and all the comments of the thread that is under review. */
export class Comments extends EventEmitter<{ change: [] }> {
  private byThread = new Map<string, Comment[]>();
  readonly refresh = oneAtATime(() => this.load().catch(this.onError));

  constructor(
    private readonly host: Host,
    private readonly reviewed: ReviewedChanges,
    private readonly onError: (error: unknown) => void,
    /** For a client with no workspace: the one thread whose comments it needs. */
    private readonly onlyThread?: () => string | undefined,
  ) {
    super();
    let loadedFor = reviewed.scope?.threadId;
    host.on("ready", () => void this.refresh());
    reviewed.on("change", () => {
      if (loadedFor === reviewed.scope?.threadId) return;
      loadedFor = reviewed.scope?.threadId;
      if (loadedFor) void this.refresh();
    });
    host.on("comments", (threadId, comments) => {
      this.byThread.set(threadId, comments);
      this.emit("change");
    });
  }

  get all(): Comment[] {
    return [...this.byThread.values()].flat();
  }

  drafts(threadId: string | undefined): Comment[] {
    return this.byThread.get(threadId ?? "")?.filter(({ status }) => status === "draft") ?? [];
  }

  private async load(): Promise<void> {
    const before = new Map(this.byThread);
    const threadId = this.onlyThread ? this.onlyThread() : this.reviewed.scope?.threadId;
    const comments = this.onlyThread ? [] : (await this.host.request("comment/list", {})).comments;
    const listed = Map.groupBy(comments, (comment) => comment.threadId);
    if (threadId) listed.set(threadId, (await this.host.request("comment/list", { threadId })).comments);
    // What was announced meanwhile is newer.
    for (const [id, announced] of this.byThread) if (announced !== before.get(id)) listed.set(id, announced);
    this.byThread = listed;
    this.emit("change");
  }
}
