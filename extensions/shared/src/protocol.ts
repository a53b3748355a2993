/** The protocol's types, which are generated from its schema, and helpers for reading its values. */

import type { Permission, Question, Requests, ToolCall, Turn } from "./protocol.generated";

export type * from "./protocol.generated";

export type Params<Method extends keyof Requests> = Requests[Method]["params"];
export type Result<Method extends keyof Requests> = Requests[Method]["result"];

// The schema gives these unions no name.
export type Block = Turn["prompt"][number];
export type Entry = ThreadState["entries"][number];
export type CallContent = ToolCall["content"][number];

export type ThreadState = Result<"thread/subscribe">;

export const isPendingInput = (entry: Entry): entry is Permission | Question =>
  (entry.kind === "permission" || entry.kind === "question") && entry.status === "pending";

export const promptText = (prompt: Block[]): string =>
  prompt.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");

export const promptAttachments = (prompt: Block[]): Block[] => prompt.filter((block) => block.type !== "text");

export const toPrompt = (text: string, attachments: Block[]): Block[] =>
  text.trim() ? [{ type: "text", text }, ...attachments] : attachments;

/** Whether the turn's first entries are still to be loaded. */
export const lacksStart = (state: ThreadState | undefined, turn: Turn): boolean =>
  state?.older?.beforeEntry !== undefined && state.older.beforeIndex === turn.index;

/** The turn that runs, or else the one that is about to. While a thread is held, none is about to. */
export function activeTurn(state: ThreadState | undefined): Turn | undefined {
  const first = (wanted: Turn["status"]) => state?.turns.find(({ status }) => status === wanted);
  return first("running") ?? (state?.thread.hold ? undefined : first("queued"));
}

/** The turns that wait behind the active one, or behind a hold. */
export function queuedTurns(state: ThreadState | undefined): Turn[] {
  const active = activeTurn(state);
  return state?.turns.filter((turn) => turn.status === "queued" && turn !== active) ?? [];
}
