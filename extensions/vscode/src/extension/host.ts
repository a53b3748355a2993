import type { EventEmitter } from "node:events";
import type { Batch, Requests, Thread } from "../shared/protocol";

export interface HostEvents {
  /** The status of the link changed. */
  status: [];
  /** A connection is up: the first, or one that replaces a lost one. */
  ready: [];
  events: [Batch];
  changed: [Thread];
  deleted: [threadId: string];
  show: [threadId: string];
}

/** The host as the rest of the extension sees it. Free of VS Code, so that unit tests can stand in for it. */
export interface Host extends EventEmitter<HostEvents> {
  readonly ready: boolean;
  request<Method extends keyof Requests>(method: Method, params: Requests[Method][0]): Promise<Requests[Method][1]>;
}

/** The host answered with an error. Any other failure of a request leaves open whether it arrived. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

/** The newest turns of a thread and their entries, without a subscription. */
export const newestTurns = (host: Host, threadId: string, limit: number) =>
  host.request("thread/history", { threadId, beforeIndex: 2 ** 31 - 1, limit });
