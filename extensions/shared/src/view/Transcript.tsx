import { memo } from "preact/compat";
import { useCallback, useLayoutEffect, useRef } from "preact/hooks";
import type { Reveal } from "../messages";
import type { ThreadState } from "../protocol";
import { EntryView } from "./EntryView";
import { ErrorBoundary, Icon, IconButton, SearchMatch } from "./controls";
import { markMatches } from "./matches";
import { Prompt, UnsentPrompt, WithdrawnPrompt } from "./Prompt";
import { type Row, rowShows } from "./rows";
import { useScrolling } from "./scrolling";
import { dispatch } from "./store";
import { Progress, TurnEnd } from "./TurnEnd";

const ROWS_ABOVE_REVEALED = 40;

const Memo = { Entry: memo(EntryView), Prompt: memo(Prompt), End: memo(TurnEnd) };

interface Props {
  rows: Row[];
  state?: ThreadState;
  reveal?: Reveal;
  sent?: string;
  clientId: string;
}

export function Transcript({ rows, state, reveal, sent, clientId }: Props) {
  const loadOlder = state?.hasMore ? () => dispatch("loadOlder", {}) : undefined;
  const keys = rows.map(({ key }) => key);
  const { scroller, list, start, end, following, drawFrom, showEarlier, onScroll } = useScrolling(keys, loadOlder);

  // Only a prompt just sent pulls the reader down; one that leaves the queue does not.
  useLayoutEffect(() => void (sent && drawFrom(undefined)), [sent]);

  const isRevealed = (row: Row) => !!reveal && rowShows(row, reveal.id);
  const revealed = useRef<object | undefined>(undefined);
  useLayoutEffect(() => {
    if (!reveal || revealed.current === reveal) return;
    const at = rows.findIndex(isRevealed);
    if (at >= 0 && (following || at < start || at >= end)) return drawFrom(at - ROWS_ABOVE_REVEALED);
    revealed.current = reveal;
    const row = list.current?.querySelectorAll(".row")[at - start];
    row?.scrollIntoView({ block: "center" });
    row?.classList.add("revealed");
    if (!reveal.query) row?.querySelector<HTMLElement>(".ask")?.focus({ preventScroll: true });
    onScroll();
    // By the next frame, the row has unfolded.
    if (row) requestAnimationFrame(() => markMatches(row, reveal));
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
      return (
        <Memo.Entry
          entry={row.entry}
          live={row.live}
          awaitingApproval={row.awaitingApproval}
          call={row.call}
          nested={row.nested}
        />
      );
    if (row.type === "prompt") return <Memo.Prompt turn={row.turn} clientId={clientId} />;
    if (row.type === "withdrawn") return <WithdrawnPrompt turn={row.turn} />;
    if (row.type === "outgoing") return <UnsentPrompt item={row.item} />;
    if (row.type === "fork")
      return (
        <p class="notice">
          <Icon name="repo-forked" />
          Forked here. What follows is with {state?.thread.agent}.
        </p>
      );
    const open = row.turn.status === "running" || row.turn.status === "queued";
    return open && state ? (
      <Progress turn={row.turn} thread={state.thread} />
    ) : (
      <Memo.End turn={row.turn} last={row.last && !state?.thread.hold} answer={answer} />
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
          {rows.slice(start, end).map((row) => (
            <div class="row" key={row.key}>
              <SearchMatch.Provider value={reveal?.query && isRevealed(row) ? reveal : undefined}>
                <ErrorBoundary>{draw(row)}</ErrorBoundary>
              </SearchMatch.Provider>
            </div>
          ))}
        </div>
      </div>
      {!following && (
        <IconButton kind="to-end" icon="arrow-down" label="Go to the end" onClick={() => drawFrom(undefined)} />
      )}
    </main>
  );
}
