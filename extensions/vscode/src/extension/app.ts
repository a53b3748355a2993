import type * as vscode from "vscode";
import type { Thread } from "@threadhost/shared/protocol";
import type { LastEditor } from "./conversation/editorContext";
import type { Navigator } from "@threadhost/shared/controller/navigator";
import type { Outbox } from "@threadhost/shared/controller/outbox";
import type { ReviewedChanges } from "@threadhost/shared/controller/changes";
import type { Comments } from "@threadhost/shared/controller/comments";
import type { WorktreeState } from "@threadhost/shared/controller/worktreeState";
import type { Reverts } from "@threadhost/shared/controller/revert";
import type { ThreadActions } from "@threadhost/shared/controller/threadActions";
import type { Panel } from "./conversation/panel";
import type { Connection } from "./connection";
import type { PersistedState } from "@threadhost/shared/controller/persistedState";
import type { Review } from "./review/review";
import type { ThreadList } from "@threadhost/shared/controller/threadList";

/** The long-lived parts, which the features share. */
export interface App {
  connection: Connection;
  log: vscode.LogOutputChannel;
  persisted: PersistedState;
  outbox: Outbox;
  navigator: Navigator;
  panel: Panel;
  threads: ThreadList;
  review: Review;
  reviewed: ReviewedChanges;
  reverts: Reverts;
  threadActions: ThreadActions;
  comments: Comments;
  worktree: WorktreeState;
  lastEditor: LastEditor;
}

export async function showThread({ navigator, panel }: App, threadId?: string, takeFocus = true): Promise<void> {
  await Promise.all([navigator.open(threadId), panel.show(takeFocus)]);
}

/** Makes a command that runs on the row that was clicked, or else on the thread in the conversation view. */
export const threadCommand =
  ({ navigator }: App, run: (thread: Thread) => unknown) =>
  (row?: Partial<Thread>): unknown => {
    const thread = row?.agent ? (row as Thread) : navigator.current.state?.thread;
    if (!thread) throw new Error("Open a thread first.");
    return run(thread);
  };
