import { parsePatch } from "diff";
import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import { changesOf, type Scope } from "@threadhost/shared/controller/changes";
import type { Comment, FileDiff } from "@threadhost/shared/protocol";
import { Disclosure, IconButton } from "@threadhost/shared/view/controls";
import type { App } from "../app";
import { useLoaded } from "../hooks";
import { type Line, linesOf, LineView } from "./DiffLines";

const REVERTED_WORDS = { all: "reverted", part: "partly reverted" };

/** The lines that are chosen for a comment. */
export interface Chosen {
  path: string;
  side: Line["side"];
  line: number;
  endLine: number;
}

interface Props {
  app: App;
  scope: Scope;
  file: FileDiff;
  open: boolean;
  revertible: boolean;
  comments: Comment[];
  chosen?: Chosen;
  choose: (path: string, line: Line) => void;
}

export function FileReview(props: Props) {
  const { app, scope, file, open, revertible } = props;
  const notes = [
    file.status !== "modified" && file.status,
    file.binary && "binary",
    file.reverted && REVERTED_WORDS[file.reverted],
  ];
  const revert = () => app.dialogs.attempt(() => app.reverts.revert(scope, { paths: [file.path] }));
  return (
    <Disclosure
      kind="file"
      open={open && !file.tooLong}
      summary={
        <>
          <span class="path">{file.path}</span>
          <span class="muted">{notes.filter(Boolean).join(" · ")}</span>
        </>
      }
      beside={
        revertible &&
        file.reverted !== "all" && <IconButton icon="discard" label={`Revert ${file.path}`} onClick={revert} />
      }
      body={file.binary ? undefined : () => (file.tooLong ? <FetchedHunks {...props} /> : <Hunks {...props} />)}
    />
  );
}

/** A diff that did not fit in the list of all changes. */
function FetchedHunks(props: Props) {
  const { app, scope, file } = props;
  const { value, error } = useLoaded(() => changesOf(app.host, scope, [file.path]), [file]);
  const whole = value?.files.find(({ path }) => path === file.path);
  if (whole && !whole.tooLong) return <Hunks {...props} file={whole} />;
  return <p class="notice">{error ?? (value ? "This diff is too long to show here." : "Loading…")}</p>;
}

function Hunks({ app, scope, file, revertible, comments, chosen, choose }: Props) {
  const hunks = useMemo(
    () => (file.hunks.length ? (parsePatch(file.diff)[0]?.hunks.map(linesOf) ?? []) : []),
    [file.diff],
  );
  const isChosen = ({ side, number }: Line) =>
    chosen?.path === file.path && chosen.side === side && chosen.line <= number && number <= chosen.endLine;
  const revert = (id: string) => app.dialogs.attempt(() => app.reverts.revert(scope, { hunks: [id] }));
  return (
    <>
      {file.hunks.map(({ id, header, reverted }, at) => (
        <div key={id} class={`hunk${reverted ? " reverted" : ""}`}>
          <div class="line">
            <span class="clip muted">{reverted ? "Reverted" : header}</span>
            {revertible && scope.turnId && !reverted && file.hunks.length > 1 && (
              <button type="button" class="link" onClick={() => revert(id)}>
                Revert This Change
              </button>
            )}
          </div>
          {hunks[at]?.map((line, row) => (
            <Fragment key={row}>
              {scope.base ? (
                <LineView line={line} />
              ) : (
                <div onClick={() => getSelection()?.isCollapsed !== false && choose(file.path, line)}>
                  <LineView
                    line={line}
                    chosen={isChosen(line)}
                    gutter={
                      <button
                        type="button"
                        class="number"
                        aria-pressed={isChosen(line)}
                        aria-label={`${line.side === "before" ? "Old line" : "Line"} ${line.number}`}
                      >
                        {line.number}
                      </button>
                    }
                  />
                </div>
              )}
              {comments
                .filter(({ side, endLine }) => side === line.side && endLine === line.number)
                .map((comment) => (
                  <CommentView key={comment.id} app={app} comment={comment} />
                ))}
            </Fragment>
          ))}
        </div>
      ))}
    </>
  );
}

export function CommentView({
  app: { host, dialogs },
  comment,
  place,
}: {
  app: App;
  comment: Comment;
  place?: string;
}) {
  const which = { threadId: comment.threadId, commentId: comment.id };
  const edit = () =>
    dialogs.askText("Comment", comment.text, "Save", (text) => host.request("comment/edit", { ...which, text }));
  return (
    <div class="comment">
      <p>
        <small>{[comment.status === "draft" ? "Draft" : "Sent", place].filter(Boolean).join(" · ")}</small>
        {comment.text}
      </p>
      {comment.status === "draft" && (
        <>
          <IconButton icon="edit" label="Edit the comment" onClick={() => void edit()} />
          <IconButton
            icon="trash"
            label="Delete the comment"
            onClick={() => dialogs.attempt(() => host.request("comment/delete", which))}
          />
        </>
      )}
    </div>
  );
}
