import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { PersistedData, PersistedState } from "@threadhost/shared/controller/persistedState";

/** The persisted state, in a file, because pasted images are too big for workspaceState. */
export class StateFile implements PersistedState {
  private written: Promise<void> = Promise.resolve();
  private waiting = false;
  /** `data` as it was last read or written, to tell what this window has changed since. */
  private saved: PersistedData;

  private constructor(
    readonly data: PersistedData,
    private readonly path: string,
    private readonly onError: (error: unknown) => void,
  ) {
    this.saved = asStored(data);
  }

  static async load(path: string, onError: (error: unknown) => void): Promise<StateFile> {
    return new StateFile(await read(path, onError), path, onError);
  }

  /** Resolves once `data` is on disk. Calls made during a write share the next one. */
  save(): Promise<void> {
    if (!this.waiting) {
      this.waiting = true;
      this.written = this.written.then(() => this.write()).catch(this.onError);
    }
    return this.written;
  }

  private async write(): Promise<void> {
    this.waiting = false;
    const partial = `${this.path}.${process.pid}`;
    const data = asStored(this.data);
    const merged = merge(await read(this.path, this.onError), this.saved, data);
    await mkdir(dirname(this.path), { recursive: true });
    await writeFile(partial, JSON.stringify(merged), { mode: 0o600 });
    await rename(partial, this.path);
    this.saved = data;
  }
}

/** A copy without the undefined fields, so that it compares equal to what is read back. */
const asStored = (data: PersistedData) => JSON.parse(JSON.stringify(data)) as PersistedData;

async function read(path: string, onError: (error: unknown) => void): Promise<PersistedData> {
  const data: PersistedData = { drafts: {}, outbox: [], toolResults: [] };
  try {
    Object.assign(data, JSON.parse(await readFile(path, "utf8")));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") onError(error);
  }
  return data;
}

/** The stored data with this window's changes applied. Two browser tabs on one workspace share the file. */
function merge(stored: PersistedData, before: PersistedData, after: PersistedData): PersistedData {
  function mergeItems<Item>(items: (data: PersistedData) => [string, Item][]): Map<string, Item> {
    const [merged, old, fresh] = [new Map(items(stored)), new Map(items(before)), new Map(items(after))];
    for (const key of old.keys())
      if (!fresh.has(key) && isDeepStrictEqual(merged.get(key), old.get(key))) merged.delete(key);
    for (const [key, item] of fresh) if (!isDeepStrictEqual(item, old.get(key))) merged.set(key, item);
    return merged;
  }
  return {
    ...after,
    drafts: Object.fromEntries(mergeItems(({ drafts }) => Object.entries(drafts))),
    outbox: [...mergeItems(({ outbox }) => outbox.map((item) => [item.turnId, item])).values()],
    toolResults: [...mergeItems(({ toolResults }) => toolResults.map((item) => [item.callId, item])).values()],
  };
}
