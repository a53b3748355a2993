import * as vscode from "vscode";
import type { Comment, Params } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import { commands, setContext } from "../ui";
import { reviewUri, sourceOf } from "./documents";
import { pathOf } from "./rows";

const { Editing, Preview } = vscode.CommentMode;
const { Collapsed, Expanded } = vscode.CommentThreadCollapsibleState;

/** A comment as VS Code holds it. VS Code hands the same object to a command, with the edited text in `body`. */
interface Shown extends vscode.Comment {
  stored: Comment;
  widget: vscode.CommentThread;
}

/** The host's comments in VS Code's own comment threads: on the diff under review, and on the file itself. */
export function reviewComments(app: App): vscode.Disposable {
  const { connection, comments, review, reviewed, threads, navigator } = app;
  const controller = vscode.comments.createCommentController("threadhost", "Comments for the agent");
  controller.options = { prompt: "Comment for the agent", placeHolder: "What should the agent change here?" };
  let widgets = new Map<string, vscode.CommentThread>();

  /** Where a comment on this document would go, if it can take one. */
  function targetOf(uri: vscode.Uri): Omit<Params<"comment/add">, "line" | "text"> | undefined {
    const source = sourceOf(uri);
    // The right side of a worktree's diff is the file as it is now.
    if (source?.base)
      return source.side === "after" ? { threadId: source.threadId, path: uri.fsPath, side: "current" } : undefined;
    if (source) return source;
    const row = uri.scheme === "file" ? review.rows.find((one) => pathOf(one) === uri.fsPath) : undefined;
    return row && { threadId: row.scope.threadId, path: uri.fsPath, side: "current" };
  }

  /** The Comments panel lists every widget, so the file gets a second one only while it is on the screen. */
  function placesOf(comment: Comment): [vscode.Uri, { line: number; endLine: number }][] {
    const { scope } = reviewed;
    const { threadId, turnId, side, current, status } = comment;
    const places: ReturnType<typeof placesOf> = [];
    if (threadId === scope?.threadId && scope.base) {
      const row = review.rows.find((one) => pathOf(one) === comment.file);
      if (row && current)
        places.push([reviewUri(comment.file, { ...scope, path: row.file.path, side: "after" }), current]);
    } else if (side !== "current" && threadId === scope?.threadId && turnId === scope.turnId)
      places.push([reviewUri(comment.file, { ...comment, side }), comment]);
    if (status !== "draft" || !threads.get(threadId)) return places;
    const file = vscode.Uri.file(comment.file);
    const visible = vscode.window.visibleTextEditors.some(
      ({ document }) => document.uri.toString() === file.toString(),
    );
    if (!places.length || (current && visible)) places.push([file, current ?? comment]);
    return places;
  }

  function fill(widget: vscode.CommentThread, stored: Comment, mode = Preview): void {
    const { text, status, outdated } = stored;
    const shown: Shown = {
      stored,
      widget,
      mode,
      body: text,
      author: { name: "You" },
      contextValue: status,
    };
    widget.comments = [shown];
    widget.label = outdated
      ? `Its lines are gone. They were: ${stored.quote}`
      : status === "sent"
        ? "Sent to the agent"
        : "Not sent yet";
    if (widget.contextValue !== status) widget.collapsibleState = status === "draft" ? Expanded : Collapsed;
    widget.contextValue = status;
    widget.state = status === "sent" ? vscode.CommentThreadState.Resolved : undefined;
    widget.canReply = false;
  }

  function draw(): void {
    const old = widgets;
    widgets = new Map();
    for (const comment of comments.all) {
      for (const [uri, { line, endLine }] of placesOf(comment)) {
        const key = `${comment.id} ${uri.toString()}`;
        const range = new vscode.Range(line - 1, 0, endLine - 1, 0);
        const widget = old.get(key) ?? controller.createCommentThread(uri, range, []);
        widgets.set(key, widget);
        const [shown] = widget.comments as Shown[];
        if (shown?.stored === comment || (shown?.mode === Editing && comment.status === "draft")) continue;
        widget.range = range;
        fill(widget, comment);
      }
    }
    for (const [key, widget] of old) if (!widgets.has(key)) widget.dispose();
    setContext("reviewHasDrafts", comments.drafts(reviewed.scope?.threadId).length > 0);
  }

  /** Setting the provider is what makes VS Code ask again. */
  function offerRanges(): void {
    controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        targetOf(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
  }

  async function addComment({ thread: widget, text }: vscode.CommentReply): Promise<void> {
    const target = targetOf(widget.uri);
    if (!target || !widget.range) throw new Error("Review the thread's changes to comment on them.");
    const [line, endLine] = [widget.range.start.line + 1, widget.range.end.line + 1];
    try {
      await connection.request("comment/add", { ...target, line, endLine, text });
    } catch (error) {
      // VS Code has emptied the box by now.
      widget.comments = [{ body: text, mode: Preview, author: { name: "You" }, label: "not saved" }];
      throw error;
    }
    widget.dispose();
  }

  async function saveComment({ stored, widget, body }: Shown): Promise<void> {
    const text = typeof body === "string" ? body : body.value;
    const params = { threadId: stored.threadId, commentId: stored.id, text };
    fill(widget, (await connection.request("comment/edit", params)).comment);
    draw();
  }

  async function sendComments(from?: Partial<vscode.CommentThread>): Promise<void> {
    const threadId =
      (from?.comments?.[0] as Shown | undefined)?.stored.threadId ??
      [reviewed.scope?.threadId, navigator.current.threadId].find((id) => comments.drafts(id).length);
    if (!threadId) throw new Error("This thread has no comments to send. Write them on the lines of a review.");
    await connection.request("comment/send", { threadId });
    await showThread(app, threadId, false);
  }

  /** The host does not announce what another program did to a file. */
  function findAgain({ uri, isDirty }: vscode.TextDocument): void {
    if (
      uri.scheme === "file" &&
      !isDirty &&
      comments.all.some(({ file, status }) => status === "draft" && file === uri.fsPath)
    )
      void comments.refresh();
  }

  comments.on("change", draw);
  threads.on("change", draw);
  reviewed.on("change", draw).on("change", offerRanges);
  offerRanges();

  return vscode.Disposable.from(
    controller,
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidOpenTextDocument(findAgain),
    vscode.workspace.onDidChangeTextDocument(({ document }) => findAgain(document)),
    commands({
      addComment,
      saveComment,
      sendComments,
      editComment: ({ widget, stored }: Shown) => fill(widget, stored, Editing),
      cancelCommentEdit({ widget, stored }: Shown) {
        fill(widget, stored);
        draw();
      },
      deleteComment: ({ stored: { threadId, id } }: Shown) =>
        connection.request("comment/delete", { threadId, commentId: id }),
    }),
  );
}
