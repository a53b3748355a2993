import type { Batch, History, ThreadState, Turn } from "./protocol";

export type Step =
  | { type: "subscribe"; afterSeq?: number; reply: ThreadState }
  | { type: "history"; reply: History }
  | { type: "events"; batch: Batch };

interface Indexed {
  id: string;
  index: number;
}

/** The next state. Whatever did not change keeps its identity, so a view redraws only the rest. */
export function fold(state: ThreadState | undefined, step: Step): ThreadState | undefined {
  if (step.type === "subscribe" && step.afterSeq === undefined) return step.reply;
  if (!state) return undefined;
  switch (step.type) {
    case "subscribe":
      return { ...withPage(state, step.reply), seq: step.reply.seq, thread: step.reply.thread };
    case "history":
      return { ...withPage(state, step.reply), hasMore: step.reply.hasMore, older: step.reply.older };
    case "events":
      return withBatch(state, step.batch);
  }
}

function withPage(state: ThreadState, page: History): ThreadState {
  return { ...state, turns: merge(state.turns, page.turns), entries: merge(state.entries, page.entries) };
}

function merge<Item extends Indexed>(old: Item[], fresh: Item[]): Item[] {
  const byId = new Map([...old, ...fresh].map((item) => [item.id, item]));
  return [...byId.values()].sort((a, b) => a.index - b.index);
}

function withBatch(state: ThreadState, batch: Batch): ThreadState {
  const next = { ...state, seq: batch.seq, turns: [...state.turns], entries: [...state.entries] };
  for (const event of batch.events) {
    if (event.type === "thread") next.thread = event.thread;
    else if (event.type === "turn") put(next.turns, withKnownPrompt(event.turn, state));
    else if (event.type === "entry") put(next.entries, event.entry);
    else if (event.type === "append") {
      const entry = next.entries.findLast(({ id }) => id === event.entryId);
      if (entry && "text" in entry) put(next.entries, { ...entry, text: entry.text + event.text });
    }
  }
  return next;
}

/** A prompt never changes, so one that is here whole is not given up for its abridged form. */
function withKnownPrompt(turn: Turn, { turns }: ThreadState): Turn {
  const known = turn.omitted && turns.findLast(({ id }) => id === turn.id);
  return known && !known.omitted ? { ...turn, prompt: known.prompt, omitted: undefined } : turn;
}

/** Searches from the end, where nearly every change is. */
function put<Item extends Indexed>(items: Item[], item: Item): void {
  const at = items.findLastIndex(({ index }) => index <= item.index);
  if (items[at]?.id === item.id) items[at] = item;
  else items.splice(at + 1, 0, item);
}
