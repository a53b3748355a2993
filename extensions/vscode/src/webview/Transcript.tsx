import { memo } from "preact/compat";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ThreadState } from "../shared/protocol";
import { EntryView } from "./EntryView";
import { IconButton } from "./parts";
import { OutgoingPrompt, Prompt } from "./Prompt";
import type { Row } from "./rows";
import { useScrolling } from "./scrolling";
import { act } from "./store";
import { Progress, TurnEnd } from "./TurnEnd";

/** How many rows are drawn at first, and how many more each time that the reader nears the top. */
const ROWS_AT_A_TIME = 80;

const Memo = { Entry: memo(EntryView), Prompt: memo(Prompt), End: memo(TurnEnd) };

interface Props {
  rows: Row[];
  state?: ThreadState;
  reveal?: { id: string };
  clientId: string;
}

export function Transcript({ rows, state, reveal, clientId }: Props) {
  const [firstKey, setFirstKey] = useState<string>();
  const found = rows.findIndex(({ key }) => key === firstKey);
  const start = found < 0 ? Math.max(0, rows.length - ROWS_AT_A_TIME) : found;
  const drawFrom = (at: number) => setFirstKey(rows[Math.max(0, at)]?.key);
  useLayoutEffect(() => void (found < 0 && drawFrom(start)));

  const fetching = useRef(false);
  function showEarlier(): void {
    if (start > 0) return drawFrom(start - ROWS_AT_A_TIME);
    if (!state?.hasMore) return;
    fetching.current = true;
    act("loadOlder", {});
  }
  useLayoutEffect(() => {
    if (!fetching.current || start === 0) return;
    fetching.current = false;
    showEarlier();
  }, [start]);

  const { scroller, list, away, follow, onScroll } = useScrolling(
    rows[start]?.key,
    () => fetching.current || showEarlier(),
  );

  const sent = rows.findLast(
    (row) => row.type === "outgoing" || (row.type === "prompt" && row.turn.clientId === clientId),
  )?.key;
  // A prompt that leaves the queue was sent long ago, and must not pull a reader down.
  useLayoutEffect(() => void (rows.at(-1)?.type === "outgoing" && follow(true)), [sent]);

  const revealed = useRef<object | undefined>(undefined);
  useLayoutEffect(() => {
    if (!reveal || revealed.current === reveal) return;
    const at = rows.findIndex(({ key }) => key === `entry:${reveal.id}` || key === `turn:${reveal.id}`);
    if (at >= 0 && at < start) return drawFrom(at - 5);
    revealed.current = reveal;
    const row = list.current?.querySelectorAll(".row")[at - start];
    if (!row) return;
    follow(false);
    row.scrollIntoView({ block: "center" });
    row.classList.add("revealed");
  });

  const latest = useRef(state);
  latest.current = state;
  const answer = useCallback(
    (turnId: string) =>
      (latest.current?.entries ?? [])
        .flatMap((entry) => (entry.kind === "message" && entry.turnId === turnId ? [entry.text] : []))
        .join("\n\n"),
    [],
  );

  function draw(row: Row) {
    if (row.type === "entry")
      return <Memo.Entry entry={row.entry} live={row.live} asked={row.asked} input={row.input} />;
    if (row.type === "prompt") return <Memo.Prompt turn={row.turn} clientId={clientId} />;
    if (row.type === "outgoing") return <OutgoingPrompt item={row.item} />;
    const open = row.turn.status === "running" || row.turn.status === "queued";
    return open && state ? (
      <Progress turn={row.turn} thread={state.thread} />
    ) : (
      <Memo.End turn={row.turn} last={row.last} answer={answer} />
    );
  }

  return (
    <main>
      <div class="scroller" ref={scroller} onScroll={onScroll} tabIndex={0} role="region" aria-label="Conversation">
        <div class="rows" ref={list}>
          {(start > 0 || state?.hasMore) && (
            <button type="button" class="link earlier" onClick={showEarlier}>
              Show earlier messages
            </button>
          )}
          {rows.slice(start).map((row) => (
            <div class="row" key={row.key}>
              {draw(row)}
            </div>
          ))}
        </div>
      </div>
      {away && <IconButton kind="to-end" icon="arrow-down" label="Go to the end" onClick={() => follow(true)} />}
    </main>
  );
}
