import { EventEmitter } from "node:events";
import type { Outgoing } from "../../shared/messages";
import { type Host, Refusal } from "../host";
import type { Memory } from "../memory";

/**
 * Prompts on their way to the host. Each is on disk until the host has stored it, and is repeated after a lost
 * connection or a reload; its turn id keeps it from running twice.
 */
export class Outbox extends EventEmitter<{ refused: [Outgoing] }> {
  private sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly host: Host,
    private readonly memory: Memory,
  ) {
    super();
    host.on("ready", () => void this.flush());
  }

  of(threadId: string | undefined): Outgoing[] {
    return this.memory.data.outbox.filter((item) => item.threadId === threadId);
  }

  add(item: Outgoing): Promise<void> {
    this.memory.data.outbox.push(item);
    return this.flush();
  }

  remove(turnId: string): Outgoing | undefined {
    const { outbox } = this.memory.data;
    const at = outbox.findIndex((item) => item.turnId === turnId);
    void this.memory.save();
    return at < 0 ? undefined : outbox.splice(at, 1)[0];
  }

  private flush(): Promise<void> {
    const saved = this.memory.save();
    return (this.sending = this.sending.then(() => saved).then(() => this.sendInOrder()));
  }

  private async sendInOrder(): Promise<void> {
    let item: Outgoing | undefined;
    while ((item = this.memory.data.outbox.find(({ error }) => error === undefined))) {
      try {
        await this.host.request("turn/start", item);
        this.remove(item.turnId);
      } catch (error) {
        if (!(error instanceof Refusal)) return;
        item.error = error.message;
        void this.memory.save();
        this.emit("refused", item);
      }
    }
  }
}
