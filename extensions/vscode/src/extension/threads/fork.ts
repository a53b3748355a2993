import * as vscode from "vscode";
import { promptAttachments, type Requests, toPrompt, type Turn } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import { revert } from "../review/revert";
import { reportErrors } from "../ui";

export async function fork(app: App, params: Requests["thread/fork"][0]): Promise<void> {
  const { thread } = await app.connection.request("thread/fork", params);
  await showThread(app, thread.id);
}

/** Sends new text in place of an earlier prompt, in a fork, and offers to take the files back to that point. */
export async function editPrompt(app: App, conversation: Conversation, turn: Turn, text: string): Promise<void> {
  const threadId = await conversation.thread();
  const prompt = toPrompt(text, promptAttachments(turn.prompt));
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
  const { thread } = await app.connection.request("thread/fork", { threadId, beforeTurnId: turn.id });
  let asAsked = choice === without;
  if (!asAsked) {
    await reportErrors(
      async () =>
        (asAsked = !(await revert(app.connection, { threadId, turnId: turn.id, onward: true })).conflicts.length),
    );
  }
  await showThread(app, thread.id);
  // If the files are not as the user asked for, the agent must not start on them.
  if (asAsked && app.navigator.current.threadId === thread.id) await app.navigator.current.send(prompt);
  else app.navigator.current.restore(prompt);
}
