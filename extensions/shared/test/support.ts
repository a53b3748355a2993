import { EventEmitter } from "eventemitter3";
import type { Host, HostEvents } from "../src/controller/host";
import { Navigator } from "../src/controller/navigator";
import { Outbox } from "../src/controller/outbox";
import type { PersistedState } from "../src/controller/persistedState";
import type { Entry, Thread, ThreadState, Turn } from "../src/protocol";

export const thread = (id: string, rest: Partial<Thread> = {}): Thread => ({
  id,
  agent: "demo",
  cwd: "/project",
  title: "",
  status: "idle",
  createdAt: 1,
  updatedAt: 1,
  lastActivityAt: 1,
  modes: [],
  options: [],
  commands: [],
  ...rest,
});

export const turn = (index: number, status: Turn["status"] = "completed"): Turn => ({
  id: `turn${index}`,
  index,
  status,
  origin: "editor",
  createdAt: 1,
  attended: true,
  prompt: [],
});

export const message = (index: number, turn: number): Entry => ({
  id: `e${index}`,
  index,
  turnId: `turn${turn}`,
  kind: "message",
  text: "Hi",
});

export const state = (rest: Partial<ThreadState> = {}): ThreadState => ({
  seq: 1,
  thread: thread("t"),
  turns: [],
  entries: [],
  hasMore: false,
  ...rest,
});

export interface RecordedRequest {
  method: string;
  params: Record<string, unknown>;
  reply(result: unknown): Promise<void>;
  fail(error: Error): Promise<void>;
}

export const settled = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** A host whose every answer the test gives itself, in the order that it wants. */
export class FakeHost extends EventEmitter<HostEvents> implements Host {
  ready = true;
  readonly requests: RecordedRequest[] = [];
  readonly notified: object[] = [];
  private readonly taken = new Set<RecordedRequest>();
  private wake?: () => void;

  request(method: string, params: object): Promise<never> {
    return new Promise((resolve, reject) => {
      this.requests.push({
        method,
        params: structuredClone({ ...params }),
        reply: (result) => (resolve(result as never), settled()),
        fail: (error) => (reject(error), settled()),
      });
      this.wake?.();
    });
  }

  notify(method: string, params: object): void {
    this.notified.push({ method, ...params });
  }

  sent(method: string): RecordedRequest[] {
    return this.requests.filter((one) => one.method === method);
  }

  async next(method: string): Promise<RecordedRequest> {
    for (;;) {
      const asked = this.requests.find((one) => one.method === method && !this.taken.has(one));
      if (asked) return this.taken.add(asked) && asked;
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}

export function raise(error: unknown): never {
  throw error;
}

const stored = new Map<string, string>();

/** The same name gives what was last saved under it, as for a window that has been reloaded. */
export function persistedStateOf(name: string): PersistedState {
  const data = JSON.parse(stored.get(name) ?? '{"drafts":{},"outbox":[],"toolResults":[]}') as PersistedState["data"];
  return { data, save: () => Promise.resolve(void stored.set(name, JSON.stringify(data))) };
}

/** The controller of a window, on a thread if one is named. */
export async function window(name: string, threadId?: string) {
  const [host, persisted] = [new FakeHost(), persistedStateOf(name)];
  const outbox = new Outbox(host, persisted);
  const navigator = new Navigator({ host, persisted, outbox, folder: () => "/project", logError: raise }, raise);
  if (threadId) {
    void navigator.open(threadId);
    await (await host.next("thread/subscribe")).reply(state({ thread: thread(threadId), seq: 7 }));
  }
  return { host, persisted, outbox, navigator };
}
