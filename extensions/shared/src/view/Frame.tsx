import { count, titleOf } from "../format";
import { promptText, type Thread } from "../protocol";
import { PlanView } from "./EntryView";
import { Icon, IconButton } from "./controls";
import type { Layout } from "./rows";
import { dispatch, reveal } from "./store";

export function Branch({ thread: { worktree } }: { thread: Thread }) {
  return worktree ? (
    <span class="branch" title={`Works in ${worktree.path}`}>
      <Icon name="git-branch" label="Branch" />
      <span class="clip">{worktree.branch}</span>
    </span>
  ) : null;
}

export function Header({ thread }: { thread: Thread }) {
  const { forkedFrom } = thread;
  return (
    <header>
      <h1 class="clip" title={titleOf(thread)}>
        {titleOf(thread)}
      </h1>
      <Branch thread={thread} />
      {thread.usage && <Usage usage={thread.usage} />}
      {forkedFrom && (
        <IconButton
          icon="repo-forked"
          label="Go to the thread that this one was forked from"
          onClick={() => dispatch("openThread", { threadId: forkedFrom.threadId })}
        />
      )}
    </header>
  );
}

/** A handler that ignores a double click's second click, which would land on the row that has moved up. */
const firstClick = (handle: () => void) => (event: MouseEvent) => event.detail <= 1 && handle();

/** The panel above the composer while a turn runs: its plan, its open questions and the queue. */
export function TurnPanel({ layout: { plan, pendingInput, queue } }: { layout: Layout }) {
  if (!plan && !pendingInput.length && !queue.length) return null;
  const goToPendingInput = () => pendingInput[0] && reveal({ id: pendingInput[0].id });
  return (
    <div class="turn-panel">
      {plan && <PlanView plan={plan} />}
      {queue.length > 0 && (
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

function Usage({ usage: { used = 0, size = 0, cost } }: { usage: NonNullable<Thread["usage"]> }) {
  const percent = size ? Math.min(100, Math.round((100 * used) / size)) : 0;
  const price = cost && `${cost.currency === "USD" ? "$" : `${cost.currency} `}${cost.amount.toFixed(2)}`;
  const words = `${used.toLocaleString()} of ${size.toLocaleString()} tokens of context used${price ? `. Cost: ${price}` : ""}`;
  return (
    <span class={`usage${percent >= 85 ? " high" : ""}`} role="img" aria-label={words} title={words}>
      <svg viewBox="0 0 16 16">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      {percent}%{price && <span class="price">· {price}</span>}
    </span>
  );
}
