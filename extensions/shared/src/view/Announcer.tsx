import { useRef } from "preact/hooks";
import type { Entry, ThreadState } from "../protocol";

const MAX_ANNOUNCED = 1000;

/** A live region that tells a screen reader when a turn starts, asks or ends. Text is not read out piece by piece as it streams. */
export function Announcer({ state, pendingInput: [request] }: { state?: ThreadState; pendingInput: Entry[] }) {
  const watched = useRef<string | undefined>(undefined);
  const running = state?.turns.find(({ status }) => status === "running");
  watched.current = running?.id ?? watched.current;

  function announcement(): string {
    if (request?.kind === "permission") return `The agent asks for permission: ${request.title}`;
    if (request?.kind === "question") return `The agent asks: ${request.message}`;
    if (running) return "The agent is working.";
    const turn = state?.turns.find(({ id }) => id === watched.current);
    if (!turn) return "";
    const last = state?.entries.findLast(({ kind, turnId }) => kind === "message" && turnId === turn.id);
    return `Turn ${turn.status}. ${turn.error?.message ?? (last?.kind === "message" ? last.text.slice(0, MAX_ANNOUNCED) : "")}`;
  }

  return (
    <div class="visually-hidden" role="status">
      {announcement()}
    </div>
  );
}
