import { price, titleOf } from "../format";
import { type Thread } from "../protocol";
import { IconButton } from "./controls";
import { dispatch } from "./store";

export function Header({ thread }: { thread: Thread }) {
  const { forkedFrom } = thread;
  return (
    <header>
      <h1 class="clip" title={titleOf(thread)}>
        {titleOf(thread)}
      </h1>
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

export function Usage({ usage: { used = 0, size = 0, cost } }: { usage: NonNullable<Thread["usage"]> }) {
  const percent = size ? Math.min(100, Math.round((100 * used) / size)) : 0;
  const spent = cost && price(cost);
  const words = `${used.toLocaleString()} of ${size.toLocaleString()} tokens of context used${spent ? `. Cost: ${spent}` : ""}`;
  return (
    <span class={`usage${percent >= 85 ? " high" : ""}`} role="img" aria-label={words} title={words}>
      <svg viewBox="0 0 16 16">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      {percent}%{spent && <span class="price">· {spent}</span>}
    </span>
  );
}
