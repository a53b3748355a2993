import { clear, delMany, entries, setMany } from "idb-keyval";
import type { PersistedData, PersistedState } from "@threadhost/shared/controller/persistedState";
import type { Draft, OutgoingPrompt } from "@threadhost/shared/messages";

/** Drafts and unsent prompts, in IndexedDB. Each has a record of its own, so that two tabs keep each other's. */
export class BrowserState implements PersistedState {
  readonly data: PersistedData = { drafts: {}, outbox: [], toolResults: [] };
  private stored = new Map<string, string>();
  /** Records come back in the order of their keys, so a prompt's key begins with when it was sent. */
  private readonly promptKeys = new WeakMap<OutgoingPrompt, string>();
  private saving = Promise.resolve();
  private failed = false;

  constructor(private readonly warn: (text: string) => void) {}

  async load(): Promise<void> {
    await this.guarded(async () => void (this.stored = new Map(await entries<string, string>())));
    for (const [key, json] of this.stored) {
      const value: unknown = JSON.parse(json);
      if (key === "agent") this.data.agent = value as string;
      else if (key.startsWith("draft ")) this.data.drafts[key.slice("draft ".length)] = value as Draft;
      else {
        this.data.outbox.push(value as OutgoingPrompt);
        this.promptKeys.set(value as OutgoingPrompt, key);
      }
    }
  }

  save(): Promise<void> {
    return (this.saving = this.saving.then(() => this.guarded(() => this.writeChanges())));
  }

  /** Leaves nothing of the user's on a device that is no longer paired. */
  async erase(): Promise<void> {
    await this.saving;
    await this.guarded(clear);
  }

  private async writeChanges(): Promise<void> {
    const { agent, drafts, outbox } = this.data;
    const records = new Map<string, string>(agent ? [["agent", JSON.stringify(agent)]] : []);
    for (const [threadId, draft] of Object.entries(drafts)) records.set(`draft ${threadId}`, JSON.stringify(draft));
    outbox.forEach((prompt, at) => {
      if (!this.promptKeys.has(prompt)) this.promptKeys.set(prompt, `prompt ${Date.now() + at} ${prompt.turnId}`);
      records.set(this.promptKeys.get(prompt)!, JSON.stringify(prompt));
    });
    await setMany([...records].filter(([key, json]) => this.stored.get(key) !== json));
    await delMany([...this.stored.keys()].filter((key) => !records.has(key)));
    this.stored = records;
  }

  private async guarded(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch {
      if (!this.failed) this.warn("This browser cannot store drafts, so they last only while the page is open.");
      this.failed = true;
    }
  }
}
