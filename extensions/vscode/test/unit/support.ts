import { EventEmitter } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Host, HostEvents } from "../../src/extension/host";
import { PersistedState } from "../../src/extension/persistedState";
import type { Entry, Thread, ThreadState, Turn } from "../../src/shared/protocol";

export const thread = (id: string, rest: Partial<Thread> = {}): Thread => ({
  id,
  agent: "demo",
  cwd: "/project",
  title: "",
  status: "idle",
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

export const scratch = mkdtempSync(join(tmpdir(), "th-unit-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** The same name gives the same file, as for a window that has been reloaded. */
export const persistedStateOf = (name: string): Promise<PersistedState> =>
  PersistedState.load(join(scratch, `${name}.json`), raise);
