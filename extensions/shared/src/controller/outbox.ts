import { EventEmitter } from "eventemitter3";
import type { OutgoingPrompt } from "../messages";
import type { Result } from "../protocol";
import { type Host, HostError } from "./host";
import type { PersistedState } from "./persistedState";

/**
 * The queue of prompts that the host has not stored yet. Each is on disk until the host has stored it, and is repeated after a lost
 * connection or a reload; its turn id keeps it from running twice.
 */
export class Outbox extends EventEmitter<{
  refused: [OutgoingPrompt];
  steered: [threadId: string, result: Result<"turn/steer">];
}> {
  private sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly host: Host,
    private readonly persisted: PersistedState,
  ) {
    super();
    host.on("ready", () => void this.flush());
  }

  of(threadId: string | undefined): OutgoingPrompt[] {
    return this.persisted.data.outbox.filter((item) => item.threadId === threadId);
  }

  add(item: OutgoingPrompt): Promise<void> {
    this.persisted.data.outbox.push(item);
    return this.flush();
  }

  remove(turnId: string): OutgoingPrompt | undefined {
    const { outbox } = this.persisted.data;
    const at = outbox.findIndex((item) => item.turnId === turnId);
    void this.persisted.save();
    return at < 0 ? undefined : outbox.splice(at, 1)[0];
  }

  /** Resolves once every prompt is stored or refused, or the connection is lost. */
  flush(): Promise<void> {
    const saved = this.persisted.save();
    return (this.sending = this.sending.then(() => saved).then(() => this.sendInOrder()));
  }

  private async deliver({ threadId, turnId, prompt, interrupt, steers }: OutgoingPrompt): Promise<void> {
    if (steers) {
      const result = await this.host.request("turn/steer", { threadId, turnId: steers, prompt, steerId: turnId });
      this.remove(turnId);
      this.emit("steered", threadId, result);
    } else {
      await this.host.request("turn/start", { threadId, turnId, prompt, interrupt });
      this.remove(turnId);
    }
  }

  private async sendInOrder(): Promise<void> {
    let item: OutgoingPrompt | undefined;
    while ((item = this.persisted.data.outbox.find(({ error }) => error === undefined))) {
      try {
        await this.deliver(item);
      } catch (error) {
        if (!(error instanceof HostError)) return;
        item.error = error.message;
        void this.persisted.save();
        this.emit("refused", item);
      }
    }
  }
}
