import { EventEmitter } from "eventemitter3";
import type { Thread } from "../protocol";
import type { Host } from "./host";
import { oneAtATime } from "./oneAtATime";

const PAGE = 100;

/** This workspace's threads, kept current. Which threads those are, and their order, is for the host to say. */
export class ThreadList extends EventEmitter<{ change: []; attention: [thread: Thread, atStart: boolean] }> {
  hasMore = false;
  loaded = false;
  /** The threads whose folder is gone. They are looked for while the list is empty: this may be their new place. */
  stranded: Thread[] = [];
  private threads = new Map<string, Thread>();
  /** The threads that the host did not list, each with its `updatedAt` at the time. */
  private readonly unlisted = new Map<string, number>();
  /** What was announced while a listing was on its way; undefined stands for a deletion. */
  private changedDuringLoad?: Map<string, Thread | undefined>;
  private pages = 1;
  readonly refresh = oneAtATime(() => this.load().catch(this.onError));

  constructor(
    private readonly host: Host,
    /** Undefined stands for every folder. */
    private readonly folders: () => string[] | undefined,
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

  /** Those that need the user come first, whichever of the workspace's folders they are in. */
  get all(): Thread[] {
    return [...this.threads.values()].sort((a, b) => Number(!a.attention) - Number(!b.attention));
  }

  get(threadId: string | undefined): Thread | undefined {
    return this.threads.get(threadId ?? "");
  }

  loadMore(): Promise<void> {
    this.pages += 1;
    return this.refresh();
  }

  private changed(thread: Thread): void {
    this.changedDuringLoad?.set(thread.id, thread);
    const before = this.threads.get(thread.id);
    if (before) {
      this.replace(new Map(this.threads).set(thread.id, thread));
      if (before.status !== thread.status || before.attention !== thread.attention) void this.refresh();
    } else if (this.unlisted.get(thread.id) !== thread.updatedAt) {
      this.unlisted.set(thread.id, thread.updatedAt);
      void this.refresh();
    }
  }

  private async load(): Promise<void> {
    const changedDuringLoad = (this.changedDuringLoad = new Map<string, Thread | undefined>());
    const listed = new Map<string, Thread>();
    let hasMore = false;
    const folders = this.folders();
    for (const cwd of folders ?? [undefined]) {
      let cursor: string | undefined;
      for (let page = 0; page < this.pages && (cursor || !page); page++) {
        const reply = await this.host.request("thread/list", { cwd, cursor, limit: PAGE, attentionFirst: true });
        for (const thread of reply.threads) listed.set(thread.id, thread);
        cursor = reply.nextCursor;
      }
      hasMore ||= cursor !== undefined;
    }
    this.stranded = listed.size || !folders ? [] : (await this.host.request("thread/stranded", {})).threads;
    for (const [id, thread] of changedDuringLoad) {
      if (!thread) listed.delete(id);
      else if (listed.has(id)) listed.set(id, thread);
    }
    this.changedDuringLoad = undefined;
    this.hasMore = hasMore;
    const atStart = !this.loaded;
    this.loaded = true;
    this.replace(listed, atStart);
  }

  private replace(threads: Map<string, Thread>, atStart = false): void {
    const before = this.threads;
    this.threads = threads;
    this.emit("change");
    for (const thread of threads.values()) {
      if (thread.attention && thread.attention !== before.get(thread.id)?.attention)
        this.emit("attention", thread, atStart);
    }
  }
}
