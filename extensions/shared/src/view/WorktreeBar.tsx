import type { ViewContext } from "../messages";
import type { Thread, Worktree } from "../protocol";
import { Command, HostMessage, Icon, IconButton } from "./controls";
import { dispatch } from "./store";

function Branch({ worktree }: { worktree: Worktree }) {
  return (
    <span class="branch" title={`Works in ${worktree.path}`}>
      <Icon name="git-branch" label="Branch" />
      <span class="clip">{worktree.branch}</span>
    </span>
  );
}

/** Where a thread's worktree stands against its base, and the ways to bring its work home. */
export function WorktreeBar({ thread, status }: { thread: Thread; status: ViewContext["worktree"] }) {
  const { worktree } = thread;
  if (!worktree) return null;
  const idle = thread.status === "idle";
  const words = worktree.removed ? "discarded" : worktree.landed ? "landed" : status?.summary;
  return (
    <section class="worktree" aria-label="Worktree">
      <div class="line">
        <div class="where">
          <Branch worktree={worktree} />
          <span class="muted">{words}</span>
        </div>
        {!!status?.changedFiles && (
          <IconButton
            icon="diff-multiple"
            label={`Review the changes against ${status.base ?? "the base"}`}
            onClick={() => dispatch("command", { name: "reviewWorktree" })}
          />
        )}
        {idle && !!status?.changedFiles && !worktree.landed && (
          <Command name="land" kind="primary">
            Land…
          </Command>
        )}
        {!worktree.removed && (
          <IconButton
            icon="ellipsis"
            label="Worktree actions"
            onClick={() => dispatch("command", { name: "worktreeActions" })}
          />
        )}
      </div>
      {idle && status?.problem && (
        <p class="waiting">
          <Icon name="warning" /> <HostMessage text={status.problem.text} />{" "}
          <Command name="fixWorktree" kind="link">
            Hand it to the agent
          </Command>
        </p>
      )}
    </section>
  );
}
