import { useRef } from "preact/hooks";
import type { Entry, ThreadState } from "../shared/protocol";

const MAX_SPOKEN = 1000;

/** Tells a screen reader when a turn starts, asks or ends. Text is not read out piece by piece as it streams. */
export function Announcer({ state, asking: [ask] }: { state?: ThreadState; asking: Entry[] }) {
  const watched = useRef<string | undefined>(undefined);
  const running = state?.turns.find(({ status }) => status === "running");
  watched.current = running?.id ?? watched.current;

  function news(): string {
    if (ask?.kind === "permission") return `The agent asks for permission: ${ask.title}`;
    if (ask?.kind === "question") return `The agent asks: ${ask.message}`;
    if (running) return "The agent is working.";
    const turn = state?.turns.find(({ id }) => id === watched.current);
    if (!turn) return "";
    const last = state?.entries.findLast(({ kind, turnId }) => kind === "message" && turnId === turn.id);
    return `Turn ${turn.status}. ${turn.error?.message ?? (last?.kind === "message" ? last.text.slice(0, MAX_SPOKEN) : "")}`;
  }

  return (
    <div class="unseen" role="status">
      {news()}
    </div>
  );
}
