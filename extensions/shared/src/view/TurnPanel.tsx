import { count, timeOfDay } from "../format";
import { type Hold, type Job, promptText, type Thread } from "../protocol";
import { Icon, IconButton, useClock } from "./controls";
import { PlanView } from "./EntryView";
import type { Layout } from "./rows";
import { dispatch, reveal } from "./store";

/** A handler that ignores a double click's second click, which would land on the row that has moved up. */
const firstClick = (handle: () => void) => (event: MouseEvent) => event.detail <= 1 && handle();

interface Props {
  layout: Layout;
  thread?: Thread;
  queuedInstead?: string;
  draftComments: number;
}

/** The panel above the composer, with all that is still going on or waiting. The stylesheet hides an empty one. */
export function TurnPanel({
  layout: { plan, pendingInput, queue, running },
  thread,
  queuedInstead,
  draftComments,
}: Props) {
  const goToPendingInput = () => pendingInput[0] && reveal({ id: pendingInput[0].id });
  return (
    <div class="turn-panel">
      {plan && <PlanView plan={plan} />}
      {!!thread?.background?.length && <Jobs jobs={thread.background} />}
      {thread?.hold && <HoldChoices hold={thread.hold} />}
      {queue.length > 0 && <Queue queue={queue} />}
      {running && queue.some(({ turnId }) => turnId === queuedInstead) && (
        <p class="muted" role="status">
          Queued: it could not join this turn, and runs after it.
        </p>
      )}
      {draftComments > 0 && (
        <div class="line comments">
          <Icon name="comment" />
          <span class="clip">{count(draftComments, "comment")} not sent</span>
          <button type="button" class="primary" aria-label="Send Comments" onClick={() => dispatch("sendComments", {})}>
            Send
          </button>
        </div>
      )}
      {pendingInput.length > 0 && (
        <button type="button" class="line waiting" onClick={goToPendingInput}>
          <Icon name="bell-dot" />
          <span class="clip">
            Waiting for {pendingInput.length === 1 ? "your answer" : count(pendingInput.length, "answer")}
          </span>
        </button>
      )}
    </div>
  );
}

function Queue({ queue }: Pick<Layout, "queue">) {
  return (
    <ul aria-label="Queued prompts">
      {queue.map(({ turnId, prompt, stored }) => (
        <li key={turnId} class="line">
          <Icon name={stored ? "indent" : "loading"} label={stored ? "Queued" : "Sending"} />
          <span class="clip" title={promptText(prompt)}>
            {promptText(prompt) || count(prompt.length, "attachment")}
          </span>
          <IconButton
            icon="edit"
            label="Take back to edit"
            disabled={!stored}
            onClick={firstClick(() => dispatch("editUnsent", { turnId }))}
          />
          <IconButton
            icon="close"
            label="Withdraw"
            disabled={!stored}
            onClick={firstClick(() => dispatch("cancel", { turnId }))}
          />
        </li>
      ))}
    </ul>
  );
}

function Jobs({ jobs }: { jobs: Job[] }) {
  return (
    <ul aria-label="Background jobs">
      {jobs.map(({ id: jobId, description }) => (
        <li key={jobId} class="line">
          <Icon name="server-process" />
          <span class="clip" title={description}>
            <span class="muted">In the background:</span> {description}
          </span>
          <IconButton
            icon="debug-stop"
            label="Stop this job"
            onClick={firstClick(() => dispatch("stopJob", { jobId }))}
          />
        </li>
      ))}
    </ul>
  );
}

function HoldChoices({ hold: { retryAt, continueAt } }: { hold: Hold }) {
  const now = useClock();
  const resetsAt = retryAt && retryAt > now ? retryAt : undefined;
  const offerLater = resetsAt && !continueAt;
  return (
    <div class="hold" role="group" aria-label="Usage limit">
      <p class="line waiting">
        <Icon name="watch" />
        <span>Paused at a usage limit.{continueAt && ` It goes on at ${timeOfDay(continueAt)}.`}</span>
      </p>
      <div class="buttons">
        {offerLater && (
          <button type="button" class="primary" onClick={() => dispatch("goOn", { at: resetsAt })}>
            Go On at {timeOfDay(resetsAt)}
          </button>
        )}
        <button type="button" class={resetsAt ? "secondary" : "primary"} onClick={() => dispatch("goOn", {})}>
          Go On Now
        </button>
        <button type="button" class="secondary" onClick={() => dispatch("command", { name: "handOver" })}>
          Use Another Agent
        </button>
        <button type="button" class="secondary" onClick={() => dispatch("stop", {})}>
          Cancel
        </button>
      </div>
    </div>
  );
}
