import { EventEmitter } from "eventemitter3";
import type { ControllerMessage } from "../messages";
import { lacksStart, toPrompt } from "../protocol";
import { Conversation, type ControllerServices } from "./conversation";

/** The owner of the current conversation. It switches between threads, and keeps the current one subscribed. */
export class Navigator extends EventEmitter<{ post: [ControllerMessage]; moved: []; gone: [] }> {
  current: Conversation;
  private previous?: Conversation;

  constructor(
    readonly services: ControllerServices,
    private readonly onError: (error: unknown) => void,
  ) {
    super();
    const { host, persisted, outbox } = services;
    this.current = new Conversation(services, 1, persisted.data.threadId, persisted.data.agent);
    this.enter();
    host.on("ready", () => void this.current.subscribe());
    host.on("events", (batch) => {
      if (batch.threadId === this.current.threadId) this.current.apply({ type: "events", batch });
    });
    host.on("deleted", (threadId) => {
      if (threadId === this.current.threadId) this.current.listener?.deleted();
      delete persisted.data.drafts[threadId];
      void persisted.save();
    });
    outbox.on("steered", (threadId, { outcome, turnId }) => {
      if (threadId !== this.current.threadId) return;
      this.current.showOutgoing();
      if (outcome === "queued") this.emit("post", { type: "draftState", draftState: { queuedInstead: turnId } });
    });
    outbox.on("refused", ({ threadId, turnId, prompt, error }) => {
      if (threadId === this.current.threadId) return this.current.showOutgoing();
      outbox.remove(turnId);
      this.current.restore(prompt);
      onError(`A prompt for another thread was not sent, and is back in the composer. ${error}`);
    });
  }

  withViewId(viewId: number): Conversation | undefined {
    return [this.current, this.previous].find((conversation) => conversation?.viewId === viewId);
  }

  /** The message with all that a view needs to draw the current conversation. */
  snapshot(): ControllerMessage {
    const { viewId, draft, draftState, state } = this.current;
    return { type: "open", viewId, text: draft.text, draftState, state };
  }

  /** Goes to a thread, or with no id to a blank page. Resolves once the thread is loaded. */
  async open(threadId?: string): Promise<void> {
    if (threadId && threadId === this.current.threadId) return;
    const { persisted } = this.services;
    this.leave();
    this.current = new Conversation(this.services, this.current.viewId + 1, threadId, persisted.data.agent);
    this.enter();
    await this.current.subscribe();
  }

  /** A thread's agent never changes, so choosing another moves the draft to a blank page. */
  async chooseAgent(agent: string): Promise<void> {
    this.services.persisted.data.agent = agent;
    this.moveDraftToBlank();
    this.emit("post", { type: "focus" });
    await this.current.prepare();
  }

  /** Loads older turns until the entry or turn is there, and scrolls to it. */
  async reveal(id: string, query?: string): Promise<void> {
    const { current } = this;
    const loaded = () =>
      current.state?.entries.some((entry) => entry.id === id) ||
      current.state?.turns.some((turn) => turn.id === id && !lacksStart(current.state, turn));
    while (!loaded() && current.state?.hasMore && current.listener) await current.loadOlder();
    current.listener?.post({ type: "reveal", id, query });
  }

  moveDraftToBlank(): void {
    const { text, attachments } = this.current.draft;
    this.current.setDraft({ text: "", attachments: [] });
    void this.open();
    this.current.restore(toPrompt(text, attachments));
  }

  private enter(): void {
    const { persisted, outbox } = this.services;
    const remember = () => {
      persisted.data.threadId = this.current.threadId;
      void persisted.save();
      this.emit("moved");
    };
    this.current.listener = {
      post: (message) => this.emit("post", message),
      created: remember,
      deleted: () => {
        const unsent = outbox.of(this.current.threadId);

        this.moveDraftToBlank();
        for (const { turnId, prompt } of unsent.reverse()) {
          outbox.remove(turnId);
          this.current.restore(prompt);
        }
        this.emit("gone");
      },
    };
    this.emit("post", this.snapshot());
    remember();
  }

  private leave(): void {
    const { host } = this.services;
    const left = (this.previous = this.current);
    left.listener = undefined;
    const release = () =>
      void left.release().catch((error: { code?: unknown }) => {
        if (error.code !== "notFound" && host.ready) this.onError(error);
      });
    if (host.ready) release();
    else host.once("ready", () => left.threadId !== this.current.threadId && release());
  }
}
