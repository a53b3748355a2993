import type { OutgoingPrompt } from "../messages";
import {
  activeTurn,
  type Block,
  type Entry,
  isPendingInput,
  lacksStart,
  type Plan,
  queuedTurns,
  type ThreadState,
  type ToolCall,
  type Turn,
} from "../protocol";

export interface EntryRow {
  entry: Entry;
  /** Whether it is being written. */
  live: boolean;
  /** Whether it is a call whose content an open approval shows. */
  awaitingApproval: boolean;
  /** The call that an open approval is about. */
  call?: ToolCall;
  /** All that a subagent did, with what its own subagents did. */
  nested?: Entry[];
}

export type Row = { key: string } & (
  | { type: "prompt"; turn: Turn }
  | ({ type: "entry" } & EntryRow)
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
  const running = activeTurn(state);
  const queued = new Set(queuedTurns(state));
  const withdrawn = (turn: Turn) => turn.status === "cancelled" && !turn.startedAt && !byTurn.has(turn.id);
  const last = turns.findLast((turn) => !withdrawn(turn) && !queued.has(turn));
  const pendingInput = entries.filter(isPendingInput);
  const awaitingApproval = new Set(pendingInput.map((ask) => ask.kind === "permission" && ask.toolCallId));
  const layout: Layout = { rows: [], queue: [], running, pendingInput };

  for (const turn of turns) {
    if (queued.has(turn)) layout.queue.push({ turnId: turn.id, prompt: turn.prompt, stored: true });
    if (queued.has(turn) || (running && turn.index > running.index && withdrawn(turn))) continue;
    const own = byTurn.get(turn.id) ?? [];
    if (!lacksStart(state, turn))
      layout.rows.push({ key: `turn:${turn.id}`, type: withdrawn(turn) ? "withdrawn" : "prompt", turn });
    for (const [entry, nested] of nest(own)) {
      if (turn === running && entry.kind === "plan") layout.plan = entry;
      else
        layout.rows.push({
          key: `entry:${entry.id}`,
          type: "entry",
          entry,
          live: turn === running && entry === own.at(-1),
          awaitingApproval: awaitingApproval.has(entry.id),
          call: callToApprove(entry, own),
          nested,
        });
    }
    if (!withdrawn(turn)) layout.rows.push({ key: `end:${turn.id}`, type: "end", turn, last: turn === last });
    if (turn.id === state?.thread.forkedFrom?.turnId) layout.rows.push({ key: "fork", type: "fork" });
  }

  const unsent = outgoing.filter(({ turnId }) => !turns.some(({ id }) => id === turnId));
  for (const item of unsent) {
    if ((running || state?.thread.hold) && !item.error) layout.queue.push({ ...item, stored: false });
    else layout.rows.push({ key: `turn:${item.turnId}`, type: "outgoing", item });
  }
  return layout;
}

/** The entries that get a row, each with those below it. An open question is never folded away under a subagent. */
function nest(entries: Entry[]): Map<Entry, Entry[] | undefined> {
  const rows = new Map<Entry, Entry[] | undefined>();
  const rowOf = new Map<string | undefined, Entry>();
  for (const entry of entries) {
    const row = isPendingInput(entry) ? undefined : rowOf.get(entry.parentId);
    rowOf.set(entry.id, row ?? entry);
    if (!row) rows.set(entry, undefined);
    else if (!rows.get(row)?.push(entry)) rows.set(row, [entry]);
  }
  return rows;
}

function callToApprove(entry: Entry, others: Entry[]): ToolCall | undefined {
  if (entry.kind !== "permission" || entry.status !== "pending") return undefined;
  const call = others.findLast(({ id }) => id === entry.toolCallId);
  return call?.kind === "toolCall" ? call : undefined;
}

/** Whether a row shows the turn or the entry with this id. */
export const rowShows = (row: Row, id: string): boolean =>
  row.key === `turn:${id}` || (row.type === "entry" && [row.entry, ...(row.nested ?? [])].some((one) => one.id === id));
