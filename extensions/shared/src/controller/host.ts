import type { EventEmitter } from "eventemitter3";
import type { Batch, Comment, HostNotifications, Notifications, Params, Requests, Result, Thread } from "../protocol";

export interface HostEvents {
  /** The status of the connection changed. */
  status: [];
  /** A connection is up: the first, or one that replaces a lost one. */
  ready: [];
  events: [Batch];
  changed: [Thread];
  deleted: [threadId: string];
  show: [threadId: string];
  /** The thread's changes may differ now. */
  review: [threadId: string];
  worktreeProgress: [HostNotifications["worktree/progress"]];
  comments: [threadId: string, comments: Comment[]];
}

/** The interface to the host: typed requests, and its notifications as events. */
export interface Host extends EventEmitter<HostEvents> {
  readonly ready: boolean;
  request<Method extends keyof Requests>(method: Method, params: Params<Method>): Promise<Result<Method>>;
  /** Does nothing while there is no connection. */
  notify<Method extends keyof Notifications>(method: Method, params: Notifications[Method]): void;
}

/** An error that the host answered with. Any other failure of a request leaves open whether it arrived. */
export class HostError extends Error {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

/** The flags that keep a page small, however large its thread. */
export const SMALL_PAGES = { splitTurns: true, abridge: true } as const;

/** The newest turns of a thread and their last entries, without a subscription. */
export const newestTurns = (host: Host, threadId: string, limit: number) =>
  host.request("thread/history", { threadId, beforeIndex: 2 ** 31 - 1, limit, ...SMALL_PAGES });
