import * as vscode from "vscode";
import type { Params, Turn } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import { reportRevert } from "../review/revert";

export async function fork(app: App, params: Params<"thread/fork">): Promise<void> {
  const { thread } = await app.connection.request("thread/fork", params);
  await showThread(app, thread.id);
}

/** Sends new text in place of an earlier prompt, in a fork, and offers to take the files back to that point. */
export async function editPrompt(app: App, conversation: Conversation, turn: Turn, text: string): Promise<void> {
  const threadId = await conversation.thread();
  const changedSince = conversation.state?.turns.some(({ index, changedFiles }) => index >= turn.index && changedFiles);
  const [withRevert, without] = ["Revert and Send", "Keep Files and Send"];
  const detail = "The edited prompt goes to a fork, and this thread stays as it is. A revert can be undone.";
  const choice = changedSince
    ? await vscode.window.showWarningMessage(
        "Revert the files that were changed from this prompt on?",
        { modal: true, detail },
        withRevert,
        without,
      )
    : without;
  if (!choice) return;
  const revert = choice === withRevert;
  const edited = await app.connection.request("turn/edit", { threadId, turnId: turn.id, text, revert, send: true });
  if (edited.reverted) reportRevert(app.connection, threadId, edited.reverted);
  await showThread(app, edited.thread.id);
  // The host does not send it if the revert left a conflict.
  if (!edited.turnId) app.navigator.current.restore(edited.prompt);
}
