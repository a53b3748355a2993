import { fold, type Step } from "../fold";

import type { Delivery, DraftState, Draft, ControllerMessage } from "../messages";
import {
  activeTurn,
  type Batch,
  type Block,
  type Params,
  promptAttachments,
  promptText,
  queuedTurns,
  type ThreadState,
  toPrompt,
  type Turn,
} from "../protocol";
import { withContent } from "./content";
import { type Host, HostError, SMALL_PAGES } from "./host";
import type { PersistedState } from "./persistedState";
import type { Outbox } from "./outbox";

/** The host takes messages of 64 MiB; this leaves room for the escapes of JSON. */
const MAX_PROMPT_CHARACTERS = 30_000_000;

export interface ControllerServices {
  host: Host;
  persisted: PersistedState;
  outbox: Outbox;
  /** The folder that a new thread works in. */
  folder(): string | Promise<string>;
  /** How a new thread starts, if in a worktree. */
  worktree?(): Pick<Params<"thread/create">, "worktree" | "ref" | "withChanges"> | undefined;
  logError: (error: unknown) => void;
}

export interface ConversationListener {
  post(message: ControllerMessage): void;
  /** The conversation got its thread. */
  created(): void;
  /** Its thread no longer exists. */
  deleted(): void;
}

/** The controller of one open thread, or of a blank page that becomes a thread when the user begins to type. */
export class Conversation {
  state?: ThreadState;
  /** Set while the conversation is the one in the view. */
  listener?: ConversationListener;

  private creating?: Promise<string>;
  private loading?: Promise<void>;
  private prepared = false;
  private sending = false;
  private error?: string;

  constructor(
    private readonly services: ControllerServices,
    readonly viewId: number,
    public threadId?: string,
    readonly agent?: string,
  ) {}

  get draft(): Draft {
    return this.services.persisted.data.drafts[this.threadId ?? ""] ?? { text: "", attachments: [] };
  }

  /** Lets go of the thread. The host then deletes an unused one, so one with unsent text is kept first. */
  async release(): Promise<void> {
    const { threadId, draft, state, services } = this;
    if (!threadId) return;
    const hasUnsent = this.sending || draft.text || draft.attachments.length || services.outbox.of(threadId).length;
    const keep = hasUnsent && !state?.turns.length;
    // Sent together, so that the unsubscribe cannot follow a later visit's subscribe.
    await Promise.all([
      keep && services.host.request("thread/keep", { threadId }),
      services.host.request("thread/unsubscribe", { threadId }),
    ]);
  }

  get draftState(): DraftState {
    const { threadId, agent, error } = this;
    return {
      agent,
      error,
      blank: !threadId,
      attachments: this.draft.attachments,
      outgoing: this.services.outbox.of(threadId),
    };
  }

  turn(turnId: string): Turn {
    const turn = this.state?.turns.find(({ id }) => id === turnId);
    if (!turn) throw new Error("That turn is no longer loaded.");
    return turn;
  }

  setDraft(change: Partial<Draft>): void {
    const { persisted } = this.services;
    const draft = { ...this.draft, ...change };
    if (draft.text || draft.attachments.length) persisted.data.drafts[this.threadId ?? ""] = draft;
    else delete persisted.data.drafts[this.threadId ?? ""];
    void persisted.save();
    if (change.attachments)
      this.listener?.post({ type: "draftState", draftState: { attachments: change.attachments } });
  }

  attach(block: Block): void {
    const same = JSON.stringify(block);
    this.setDraft({
      attachments: [...this.draft.attachments.filter((other) => JSON.stringify(other) !== same), block],
    });
  }

  /** Puts a prompt back in the composer, in front of whatever is there. */
  restore(prompt: Block[]): void {
    const text = [promptText(prompt), this.draft.text].filter(Boolean).join("\n\n");
    this.setDraft({ text, attachments: [...promptAttachments(prompt), ...this.draft.attachments] });
    this.listener?.post({ type: "text", text });
  }

  /** Starts the agent while the user types, which also brings its modes, models and commands. */
  async prepare(): Promise<void> {
    if (this.prepared || !this.services.host.ready) return;
    this.prepared = true;
    const threadId = await this.thread();
    if (this.listener) await this.services.host.request("thread/prepare", { threadId });
    else await this.release();
  }

  /** Sends what is in the composer. It goes back there if it cannot be taken. */
  async sendDraft(text: string, delivery: Delivery): Promise<void> {
    const prompt = toPrompt(text, this.draft.attachments);
    if (!prompt.length) return;
    this.setDraft({ text: "", attachments: [] });
    try {
      // Turns run in order, so the queue would go before the prompt that interrupts.
      if (delivery === "interrupt" && this.services.host.ready) await this.editQueue();
      await this.send(prompt, delivery);
    } catch (error) {
      this.restore(prompt);
      throw error;
    }
  }

  async send(prompt: Block[], delivery: Delivery = "queue", turnId: string = crypto.randomUUID()): Promise<void> {
    if (JSON.stringify(prompt).length > MAX_PROMPT_CHARACTERS)
      throw new Error("The prompt is over 30 MB. Remove an attachment.");
    this.sending = true;
    const threadId = this.threadId ?? (await this.thread());
    const steers = delivery === "steer" ? activeTurn(this.state)?.id : undefined;
    const sent = this.services.outbox.add({ threadId, turnId, prompt, interrupt: delivery === "interrupt", steers });
    this.showOutgoing();
    await sent;
  }

  /** Stops the running turn and the queue, and puts the queued prompts back in the composer. */
  async stop(): Promise<void> {
    const active = activeTurn(this.state);
    // A prompt that is still on its way would start after the cancel.
    await this.services.outbox.flush();
    const { cancelled } = await this.services.host.request("thread/cancel", { threadId: await this.thread() });
    const queued = this.state?.turns.filter(({ id }) => id !== active?.id && cancelled.includes(id)) ?? [];
    for (const { prompt } of queued.reverse()) this.restore(prompt);
  }

  /** Withdraws a queued prompt, and puts it back in the composer. */
  async editQueued({ id: turnId, prompt }: Turn): Promise<void> {
    const { cancelled } = await this.services.host.request("turn/cancel", { threadId: await this.thread(), turnId });
    if (cancelled) this.restore(prompt);
  }

  private async editQueue(): Promise<void> {
    for (const turn of queuedTurns(this.state).reverse()) await this.editQueued(turn);
  }

  showOutgoing(): void {
    this.listener?.post({ type: "draftState", draftState: { outgoing: this.services.outbox.of(this.threadId) } });
  }

  /** Subscribes, from the cursor if there is one. A lost connection is no error: this runs again on the next. */
  async subscribe(): Promise<void> {
    const { threadId } = this;
    if (!threadId || !this.listener) return;
    const afterSeq = this.state?.seq;
    try {
      const reply = await this.services.host.request("thread/subscribe", { threadId, afterSeq, ...SMALL_PAGES });
      // A store that has lost its last writes answers with a whole page, which replaces what is known.
      this.apply({ type: "subscribe", afterSeq: reply.seq < (afterSeq ?? 0) ? undefined : afterSeq, reply });
      if (this.error) this.showError("");
    } catch (error) {
      if (!(error instanceof HostError)) return;
      if (error.code === "notFound") return this.listener?.deleted();
      this.showError(error.message);
    }
  }

  private showError(error: string): void {
    this.error = error;
    this.listener?.post({ type: "draftState", draftState: { error } });
  }

  apply(step: Step): void {
    this.state = fold(this.state, step);
    this.listener?.post({ type: "step", step });
  }

  loadOlder(): Promise<void> {
    const { state } = this;
    if (!state?.older) return Promise.resolve();
    return (this.loading ??= this.services.host
      .request("thread/history", { threadId: state.thread.id, ...state.older, ...SMALL_PAGES })
      .then((reply) => this.apply({ type: "history", reply }))
      .finally(() => (this.loading = undefined)));
  }

  /** Fetches the long strings that a turn or an entry came without. */
  async loadWhole(id: string): Promise<void> {
    const find = () => [...(this.state?.turns ?? []), ...(this.state?.entries ?? [])].find((item) => item.id === id);
    const item = find();
    if (!item?.omitted) return;
    const threadId = await this.thread();
    const whole = await withContent(this.services.host, threadId, item);
    if (find() !== item) return this.loadWhole(id);
    const event: Batch["events"][number] =
      "kind" in whole ? { type: "entry", entry: whole } : { type: "turn", turn: whole };
    this.apply({ type: "events", batch: { threadId, seq: this.state!.seq, events: [event] } });
  }

  /** The thread's id, once it exists. */
  thread(): Promise<string> {
    if (this.threadId) return Promise.resolve(this.threadId);
    return (this.creating ??= this.create().finally(() => (this.creating = undefined)));
  }

  private async create(): Promise<string> {
    const { host, persisted } = this.services;
    const { thread } = await host.request("thread/create", {
      agent: this.agent,
      cwd: await this.services.folder(),
      ...this.services.worktree?.(),
      draft: true,
    });
    const { draft } = this;
    this.threadId = thread.id;

    // If the user has moved on, the blank page's draft is no longer this conversation's.
    if (!this.listener) return thread.id;
    delete persisted.data.drafts[""];
    this.setDraft(draft);
    this.listener.created();
    void this.subscribe();
    return thread.id;
  }
}
