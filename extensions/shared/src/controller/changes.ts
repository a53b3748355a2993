import { EventEmitter } from "eventemitter3";
import { messageOf } from "../format";
import type { Changes } from "../protocol";
import { type Host, HostError } from "./host";
import { oneAtATime } from "./oneAtATime";
import type { PersistedState } from "./persistedState";

/** One turn's changes, or with no `turnId` the whole thread's. */
export interface Scope {
  threadId: string;
  turnId?: string;
  /** Set for the thread's worktree as it is now, against its base. */
  base?: boolean;
}

export function changesOf(host: Host, { threadId, turnId, base }: Scope, paths?: string[]): Promise<Changes> {
  if (base) return host.request("worktree/changes", { threadId });
  return turnId
    ? host.request("turn/changes", { threadId, turnId, paths })
    : host.request("thread/changes", { threadId, paths });
}

export function versionsOf(host: Host, { threadId, turnId, base }: Scope, path: string) {
  return base
    ? host.request("worktree/file", { threadId, path })
    : host.request("turn/file", { threadId, turnId, path });
}

/** The changes that are under review. They are kept current, and are back after a reload. */
export class ReviewedChanges extends EventEmitter<{ change: [] }> {
  changes?: Changes;
  /** Why `changes` could not be renewed. */
  error?: string;
  readonly refresh = oneAtATime(() => this.load());

  constructor(
    private readonly host: Host,
    private readonly persisted: PersistedState,
  ) {
    super();
    host.on("ready", () => void this.refresh());
    host.on("review", (threadId) => threadId === this.scope?.threadId && void this.refresh());
    host.on("deleted", (threadId) => threadId === this.scope?.threadId && this.set(undefined));
  }

  get scope(): Scope | undefined {
    return this.persisted.data.review;
  }

  /** Begins a review with changes that were just fetched, or with no scope ends it. */
  set(scope: Scope | undefined, changes?: Changes): void {
    this.persisted.data.review = scope;
    void this.persisted.save();
    [this.changes, this.error] = [changes, undefined];
    this.emit("change");
    // The turn may have ended since that fetch.
    if (changes?.running) void this.refresh();
  }

  private async load(): Promise<void> {
    const { scope } = this;
    if (!scope) return;
    try {
      const changes = await changesOf(this.host, scope);
      if (scope === this.scope) [this.changes, this.error] = [changes, undefined];
    } catch (error) {
      if (scope !== this.scope) return;
      if (error instanceof HostError && error.code === "notFound") return this.set(undefined);
      this.error = messageOf(error);
    }
    this.emit("change");
  }
}
