import { EventEmitter } from "node:events";
import type { ToView } from "../../shared/messages";
import { toPrompt } from "../../shared/protocol";
import { Conversation, type Services } from "./conversation";

/** Decides which conversation is in the view, and keeps that one subscribed. */
export class Navigator extends EventEmitter<{ post: [ToView]; moved: [] }> {
  current: Conversation;
  private previous?: Conversation;

  constructor(
    private readonly services: Services,
    private readonly onError: (error: unknown) => void,
  ) {
    super();
    const { host, memory, outbox } = services;
    this.current = new Conversation(services, 1, memory.data.threadId, memory.data.agent);
    this.enter();
    host.on("ready", () => void this.current.subscribe());
    host.on("events", (batch) => {
      if (batch.threadId === this.current.threadId) this.current.apply({ type: "events", batch });
    });
    host.on("deleted", (threadId) => {
      if (threadId === this.current.threadId) this.current.listener?.gone();
      delete memory.data.drafts[threadId];
      void memory.save();
    });
    outbox.on("refused", ({ threadId, turnId, prompt, error }) => {
      if (threadId === this.current.threadId) return this.current.showOutgoing();
      outbox.remove(turnId);
      this.current.restore(prompt);
      onError(`A prompt for another thread was not sent, and is back in the composer. ${error}`);
    });
  }

  visited(visit: number): Conversation | undefined {
    return [this.current, this.previous].find((conversation) => conversation?.visit === visit);
  }

  /** Everything that a view needs to draw the current conversation. */
  snapshot(): ToView {
    const { visit, draft, aside, state } = this.current;
    return { type: "open", visit, text: draft.text, aside, state };
  }

  /** Goes to a thread, or with no id to a blank page. Resolves once the thread is loaded. */
  async open(threadId?: string): Promise<void> {
    if (threadId && threadId === this.current.threadId) return;
    const { memory } = this.services;
    this.leave();
    this.current = new Conversation(this.services, this.current.visit + 1, threadId, memory.data.agent);
    this.enter();
    await this.current.subscribe();
  }

  /** A thread's agent never changes, so choosing another moves the draft to a blank page. */
  async chooseAgent(agent: string): Promise<void> {
    this.services.memory.data.agent = agent;
    this.moveDraftToBlank();
    this.emit("post", { type: "focus" });
    await this.current.prepare();
  }

  /** Loads older turns until the entry or turn is there, and scrolls to it. */
  async reveal(id: string): Promise<void> {
    const { current } = this;
    const loaded = () =>
      [...(current.state?.turns ?? []), ...(current.state?.entries ?? [])].some((item) => item.id === id);
    while (!loaded() && current.state?.hasMore && current.listener) await current.loadOlder();
    current.listener?.post({ type: "reveal", id });
  }

  private moveDraftToBlank(): void {
    const { text, attachments } = this.current.draft;
    this.current.setDraft({ text: "", attachments: [] });
    void this.open();
    this.current.restore(toPrompt(text, attachments));
  }

  private enter(): void {
    const { memory, outbox } = this.services;
    const remember = () => {
      memory.data.threadId = this.current.threadId;
      void memory.save();
      this.emit("moved");
    };
    this.current.listener = {
      post: (message) => this.emit("post", message),
      created: remember,
      gone: () => {
        const unsent = outbox.of(this.current.threadId);

        this.moveDraftToBlank();
        for (const { turnId, prompt } of unsent.reverse()) {
          outbox.remove(turnId);
          this.current.restore(prompt);
        }
      },
    };
    this.emit("post", this.snapshot());
    remember();
  }

  private leave(): void {
    const { host } = this.services;
    const { threadId, unused } = (this.previous = this.current);
    this.current.listener = undefined;
    if (!threadId || !host.ready) return;
    host.request(unused ? "thread/delete" : "thread/unsubscribe", { threadId }).catch((error: { code?: unknown }) => {
      if (error.code !== "notFound" && host.ready) this.onError(error);
    });
  }
}
