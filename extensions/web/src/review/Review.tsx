import { useState } from "preact/hooks";
import type { Scope } from "@threadhost/shared/controller/changes";
import { baseName, count } from "@threadhost/shared/format";
import { ErrorBoundary, HostMessage, Icon } from "@threadhost/shared/view/controls";
import type { App } from "../app";
import { Bar, Offline } from "../Bar";
import { useEvent } from "../hooks";
import type { ThreadCommands } from "../threadCommands";
import type { Line } from "./DiffLines";
import { type Chosen, CommentView, FileReview } from "./FileReview";

/** Files start unfolded until their diffs add up to this. */
const OPEN_CHARACTERS = 60_000;

/** The changes of a turn, a thread or a worktree, with the comments on them. */
export function Review({ app, commands, scope }: { app: App; commands: ThreadCommands; scope: Scope }) {
  const { host, dialogs, router, reviewed, comments, reverts } = app;
  const { threadId, turnId, base } = scope;
  useEvent(reviewed, "change");
  useEvent(comments, "change");
  const [chosen, setChosen] = useState<Chosen>();
  const { changes, error } = reviewed;
  const drafts = comments.drafts(threadId);
  const shown = base
    ? []
    : comments.all.filter(
        (comment) => comment.threadId === threadId && comment.turnId === turnId && comment.side !== "current",
      );
  const revertible = !base && !!changes?.revertible && !changes.running;
  const thread = app.navigator.current.state?.thread;
  const up = () => router.up({ screen: "thread", threadId });

  /** A second tap in the same file makes a range, and a tap on what is chosen lets go of it. */
  function choose(path: string, { side, number }: Line): void {
    const near = chosen?.path === path && chosen.side === side ? chosen : { line: number, endLine: number };
    const isInside = near === chosen && near.line <= number && number <= near.endLine;
    setChosen(
      isInside ? undefined : { path, side, line: Math.min(near.line, number), endLine: Math.max(near.endLine, number) },
    );
  }

  async function comment(lines: Chosen): Promise<void> {
    const add = (text: string) => host.request("comment/add", { threadId, turnId, ...lines, text });
    if (await dialogs.askText(`Comment on ${placeOf(lines)}`, "", "Add the Comment", add)) setChosen(undefined);
  }

  const [sending, setSending] = useState(false);
  async function send(): Promise<void> {
    setSending(true);
    await host.request("comment/send", { threadId }).finally(() => setSending(false));
    up();
  }

  let characters = 0;
  return (
    <section class="screen review" aria-label="Review">
      <Bar
        back={["Back to the thread", up]}
        title={base ? "Changes on the branch" : turnId ? "Changes of the turn" : "Changes of the thread"}
        subtitle={changes && `${count(changes.files.length, "file")}${changes.running ? " so far" : ""}`}
      />
      <Offline host={host} error={error} />
      <main aria-busy={!changes && !error}>
        {changes?.warnings.map((text) => (
          <p key={text} class="notice">
            <Icon name="warning" />
            <HostMessage text={text} />
          </p>
        ))}
        {changes && (
          <p class="muted">
            {!changes.files.length ? "No file was changed." : !base && "To comment, choose a line, or two for a range."}
          </p>
        )}
        {changes?.files.map((file) => (
          <ErrorBoundary key={file.path}>
            <FileReview
              {...{ app, scope, file, revertible, chosen, choose }}
              open={(characters += file.diff.length) <= OPEN_CHARACTERS}
              comments={shown.filter(({ path }) => path === file.path)}
            />
          </ErrorBoundary>
        ))}
        {drafts
          .filter((draft) => !shown.includes(draft))
          .map((draft) => (
            <CommentView key={draft.id} app={app} comment={draft} place={placeOf(draft)} />
          ))}
      </main>
      <div class="actions">
        {chosen ? (
          <button type="button" class="primary" onClick={() => void comment(chosen)}>
            Comment on {placeOf(chosen)}
          </button>
        ) : (
          <>
            {revertible && changes.files.some(({ reverted }) => reverted !== "all") && (
              <button type="button" class="secondary" onClick={() => dialogs.attempt(() => reverts.revert(scope))}>
                Revert All…
              </button>
            )}
            {thread?.worktree && !thread.worktree.removed && (
              <button
                type="button"
                class={drafts.length ? "secondary" : "primary"}
                onClick={() => dialogs.attempt(() => commands.land(thread))}
              >
                Land…
              </button>
            )}
            {drafts.length > 0 && (
              <button type="button" class="primary" disabled={sending} onClick={() => dialogs.attempt(send)}>
                Send {count(drafts.length, "comment")}
              </button>
            )}
          </>
        )}
      </div>
    </section>
  );
}

const placeOf = ({ path, line, endLine }: Omit<Chosen, "side">) =>
  `${baseName(path)}:${line}${endLine > line ? `-${endLine}` : ""}`;
