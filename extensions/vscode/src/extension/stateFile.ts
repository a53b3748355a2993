import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { PersistedData, PersistedState } from "@threadhost/shared/controller/persistedState";

/** The persisted state, in a file, because pasted images are too big for workspaceState. */
export class StateFile implements PersistedState {
  private written: Promise<void> = Promise.resolve();
  private waiting = false;

  private constructor(
    readonly data: PersistedData,
    private readonly path: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  static async load(path: string, onError: (error: unknown) => void): Promise<StateFile> {
    const data: PersistedData = { drafts: {}, outbox: [], toolResults: [] };
    try {
      Object.assign(data, JSON.parse(await readFile(path, "utf8")));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") onError(error);
    }
    return new StateFile(data, path, onError);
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
    await mkdir(dirname(this.path), { recursive: true });
    await writeFile(partial, JSON.stringify(this.data), { mode: 0o600 });
    await rename(partial, this.path);
  }
}
