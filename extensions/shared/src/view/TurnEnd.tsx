import { count, duration } from "../format";
import type { Thread, Turn } from "../protocol";
import { Output } from "./Content";
import { CopyButton, Disclosure, Icon, IconButton, HostMessage, useClock } from "./controls";
import { dispatch } from "./store";

const QUIET_SECONDS = 10;

const STOP_REASONS: Record<string, string> = {
  max_tokens: "Reached the token limit",
  max_turn_requests: "Reached the limit of requests",
  refusal: "The agent refused",
};

function doing({ activity, agent, retry }: Thread): string {
  if (!activity) return "Working…";
  if (activity !== "retrying") return `${activity === "installing" ? "Installing" : "Starting"} ${agent}…`;
  const attempt = [retry?.attempt, retry?.maxAttempts].filter(Boolean).join(" of ");
  return retry?.attempt ? `Retrying, attempt ${attempt}…` : "Retrying…";
}

export function Progress({ turn, thread }: { turn: Turn; thread: Thread }) {
  const now = useClock();
  if (thread.status === "waiting") return null;
  const began = turn.startedAt ?? now;
  const quiet = now - Math.max(thread.lastActivityAt, began);
  return (
    <p class="progress">
      <Icon name="loading" />
      <span>
        {doing(thread)} {duration(now - began)}
        {!thread.activity && quiet >= QUIET_SECONDS && ` · quiet for ${duration(quiet)}`}
        {thread.retry && <span class="retry-reason">{thread.retry.reason}</span>}
      </span>
    </p>
  );
}

export function TurnEnd({ turn, last, answer }: { turn: Turn; last: boolean; answer: (turnId: string) => string }) {
  const { id: turnId, startedAt, endedAt, changedFiles } = turn;
  const stopped = turn.status === "cancelled" ? "Stopped" : STOP_REASONS[turn.stopReason ?? ""];
  const took = startedAt && endedAt && endedAt - startedAt >= 1 && duration(endedAt - startedAt);
  return (
    <>
      {(turn.status === "failed" || turn.status === "interrupted") && <Failure turn={turn} last={last} />}
      {!!changedFiles && (
        <div class="changed">
          <Icon name="diff-multiple" />
          <span class="clip">{count(changedFiles, "file")} changed</span>
          <button type="button" class="secondary" onClick={() => dispatch("review", { turnId })}>
            Review
          </button>
          <button type="button" class="secondary" onClick={() => dispatch("revert", { turnId })}>
            Revert
          </button>
        </div>
      )}
      <div class={`turn-end ${turn.status}`}>
        <CopyButton label="Copy the answer" text={() => answer(turnId)} />
        <IconButton icon="repo-forked" label="Fork from here" onClick={() => dispatch("fork", { turnId })} />
        <span>{[stopped, took].filter(Boolean).join(" · ")}</span>
      </div>
    </>
  );
}

function Failure({ turn, last }: { turn: Turn; last: boolean }) {
  const { error } = turn;
  return (
    <div class="failure">
      <p>
        <Icon name="error" label="Failed" />
        <HostMessage text={error?.message ?? "The turn did not finish."} />
      </p>
      {error?.detail && <Disclosure kind="detail" summary="Details" body={() => <Output value={error.detail} />} />}
      {last && (
        <div class="buttons">
          {waysOn(turn).map(([label, onClick], at) => (
            <button key={label} type="button" class={at ? "secondary" : "primary"} onClick={onClick}>
              {label}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

/** What the user can do about a failed turn, the likeliest first. */
function waysOn({ id: turnId, error, origin }: Turn): [label: string, run: () => void][] {
  if (error?.code === "folderMissing") return [["Continue in This Folder", () => dispatch("continueHere", {})]];
  if (error?.code === "setupFailed")
    return [
      ["Retry", () => dispatch("setUp", { skip: false })],
      ["Go On Without Setup", () => dispatch("setUp", { skip: true })],
    ];
  const ways: ReturnType<typeof waysOn> = [];
  if (error?.login) ways.push(["Log In", () => dispatch("login", { turnId })]);
  // The agent's own turn has no prompt to repeat.
  if (origin !== "agent") ways.push(["Try Again", () => dispatch("retry", { turnId })]);
  return [...ways, ["Use Another Agent", () => dispatch("command", { name: "handOver" })]];
}
