import { EventEmitter } from "eventemitter3";
import type { Thread } from "../protocol";
import type { Host } from "./host";

const PAGE = 100;

/** This workspace's threads, kept current. Which threads those are is for the host to say. */
export class ThreadList extends EventEmitter<{ change: []; status: [thread: Thread, before?: Thread["status"]] }> {
  hasMore = false;
  private threads = new Map<string, Thread>();
  /** The threads that the host did not list, each with its `updatedAt` at the time. */
  private readonly unlisted = new Map<string, number>();
  /** What was announced while a listing was on its way; undefined stands for a deletion. */
  private changedDuringLoad?: Map<string, Thread | undefined>;
  private pages = 1;
  private listing: Promise<void> = Promise.resolve();

  constructor(
    private readonly host: Host,
    private readonly folders: () => string[],
    private readonly onError: (error: unknown) => void,
  ) {
    super();
    host.on("ready", () => void this.refresh());
    host.on("changed", (thread) => this.changed(thread));
    host.on("deleted", (threadId) => {
      this.changedDuringLoad?.set(threadId, undefined);
      if (this.threads.delete(threadId)) this.emit("change");
    });
  }

  /** Newest first. */
  get all(): Thread[] {
    return [...this.threads.values()].sort((a, b) => b.updatedAt - a.updatedAt);
  }

  withStatus(status: Thread["status"]): Thread[] {
    return this.all.filter((thread) => thread.status === status);
  }

  refresh(): Promise<void> {
    return (this.listing = this.listing.then(() => this.load()).catch(this.onError));
  }

  loadMore(): Promise<void> {
    this.pages += 1;
    return this.refresh();
  }

  private changed(thread: Thread): void {
    this.changedDuringLoad?.set(thread.id, thread);
    if (this.threads.has(thread.id)) this.replace(new Map(this.threads).set(thread.id, thread));
    else if (this.unlisted.get(thread.id) !== thread.updatedAt) {
      this.unlisted.set(thread.id, thread.updatedAt);
      void this.refresh();
    }
  }

  private async load(): Promise<void> {
    const changedDuringLoad = (this.changedDuringLoad = new Map<string, Thread | undefined>());
    const listed = new Map<string, Thread>();
    let hasMore = false;
    for (const cwd of this.folders()) {
      let cursor: string | undefined;
      for (let page = 0; page < this.pages && (cursor || !page); page++) {
        const reply = await this.host.request("thread/list", { cwd, cursor, limit: PAGE });
        for (const thread of reply.threads) listed.set(thread.id, thread);
        cursor = reply.nextCursor;
      }
      hasMore ||= cursor !== undefined;
    }
    for (const [id, thread] of changedDuringLoad) {
      if (!thread) listed.delete(id);
      else if (listed.has(id)) listed.set(id, thread);
    }
    this.changedDuringLoad = undefined;
    this.hasMore = hasMore;
    this.replace(listed);
  }

  private replace(threads: Map<string, Thread>): void {
    const before = this.threads;
    this.threads = threads;
    this.emit("change");
    for (const thread of threads.values()) {
      const status = before.get(thread.id)?.status;
      if ((status ?? "idle") !== thread.status) this.emit("status", thread, status);
    }
  }
}
