import type { OutgoingPrompt } from "../messages";
import {
  activeTurn,
  type Block,
  type Entry,
  isPendingInput,
  type Plan,
  type ThreadState,
  type Turn,
} from "../protocol";

export type Row = { key: string } & (
  | { type: "prompt"; turn: Turn }
  /** `live` is set on the entry that is being written; `awaitingApproval` on a call whose content an open approval shows,
   * and `input`, which is that call's, on the approval. */
  | { type: "entry"; entry: Entry; live: boolean; awaitingApproval: boolean; input?: unknown }
  | { type: "end"; turn: Turn; last: boolean }
  | { type: "withdrawn"; turn: Turn }
  | { type: "fork" }
  | { type: "outgoing"; item: OutgoingPrompt }
);

export interface Layout {
  rows: Row[];
  /** Prompts that wait behind the running turn. `stored` is false until the host has them. */
  queue: { turnId: string; prompt: Block[]; stored: boolean }[];
  running?: Turn;
  pendingInput: Entry[];
  /** The running turn's plan. */
  plan?: Plan;
}

/** Decides what goes in the transcript, and what in the panel above the composer. */
export function layOut(state: ThreadState | undefined, outgoing: OutgoingPrompt[]): Layout {
  const { turns = [], entries = [] } = state ?? {};
  const byTurn = Map.groupBy(entries, ({ turnId }) => turnId);
  const running = activeTurn(turns);
  const withdrawn = (turn: Turn) => turn.status === "cancelled" && !turn.startedAt && !byTurn.has(turn.id);
  const last = turns.findLast((turn) => !withdrawn(turn));
  const pendingInput = entries.filter(isPendingInput);
  const awaitingApproval = new Set(pendingInput.map((ask) => ask.kind === "permission" && ask.toolCallId));
  const layout: Layout = { rows: [], queue: [], running, pendingInput };

  for (const turn of turns) {
    if (running && turn.index > running.index) {
      if (turn.status === "queued") layout.queue.push({ turnId: turn.id, prompt: turn.prompt, stored: true });
      continue;
    }
    const own = byTurn.get(turn.id) ?? [];
    layout.rows.push({ key: `turn:${turn.id}`, type: withdrawn(turn) ? "withdrawn" : "prompt", turn });
    for (const entry of own) {
      if (turn === running && entry.kind === "plan") layout.plan = entry;
      else
        layout.rows.push({
          key: `entry:${entry.id}`,
          type: "entry",
          entry,
          live: turn === running && entry === own.at(-1),
          awaitingApproval: awaitingApproval.has(entry.id),
          input: inputToApprove(entry, own),
        });
    }
    if (!withdrawn(turn)) layout.rows.push({ key: `end:${turn.id}`, type: "end", turn, last: turn === last });
    if (turn.id === state?.thread.forkedFrom?.turnId) layout.rows.push({ key: "fork", type: "fork" });
  }

  const unsent = outgoing.filter(({ turnId }) => !turns.some(({ id }) => id === turnId));
  for (const item of unsent) {
    if (running && !item.error) layout.queue.push({ ...item, stored: false });
    else layout.rows.push({ key: `turn:${item.turnId}`, type: "outgoing", item });
  }
  return layout;
}

function inputToApprove(entry: Entry, others: Entry[]): unknown {
  if (entry.kind !== "permission" || entry.status !== "pending") return undefined;
  const call = others.findLast(({ id }) => id === entry.toolCallId);
  return call?.kind === "toolCall" ? call.input : undefined;
}
