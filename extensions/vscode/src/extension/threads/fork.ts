import type { Params, Turn } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import type { Scope } from "@threadhost/shared/controller/changes";
import { type Host, HostError } from "@threadhost/shared/controller/host";
import { describePreview, leftOut } from "@threadhost/shared/reverts";
import { reportRevert } from "../review/revert";
import { confirm, currentFolder } from "../ui";

export async function fork(app: App, params: Params<"thread/fork">): Promise<void> {
  const { thread } = await app.connection.request("thread/fork", params);
  await showThread(app, thread.id);
}

/** Goes on with a thread whose folder is gone, in a fork that works in this one. */
export const continueHere = (app: App, threadId: string): Promise<void> =>
  fork(app, { threadId, cwd: currentFolder() });

/** Sends new text in place of an earlier prompt, in a fork, and offers to take the files back to that point. */
export async function editPrompt(app: App, conversation: Conversation, turn: Turn, text: string): Promise<void> {
  const scope = { threadId: await conversation.thread(), turnId: turn.id };
  const mayHaveChanged = conversation.state?.turns.some(
    ({ index, changedFiles, status }) => index >= turn.index && (changedFiles || status === "running"),
  );
  const revert = mayHaveChanged ? await askToRevert(app.connection, scope) : false;
  if (revert === undefined) return;
  const edited = await app.connection.request("turn/edit", { ...scope, text, revert, send: true });
  if (edited.reverted) reportRevert(app.connection, scope, edited.reverted, true);
  await showThread(app, edited.thread.id);
  // The host does not send it if the revert left a conflict.
  if (!edited.turnId) app.navigator.current.restore(edited.prompt);
}

/** Whether to revert the files from that turn on. Undefined if the user backs out. */
async function askToRevert(host: Host, scope: Scope): Promise<boolean | undefined> {
  const [withRevert, without] = ["Revert and Send", "Keep Files and Send"];
  let choice: string | undefined;
  try {
    const preview = await host.request("revert/preview", { ...scope, onward: true });
    const detail = describePreview(preview);
    if (!preview.files.length && !leftOut(preview).length) return false;
    choice = await confirm("Revert the files that were changed from this prompt on?", detail, withRevert, without);
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    choice = await confirm("The files cannot be reverted now. Send it in a fork anyway?", error.message, without);
  }
  return choice ? choice === withRevert : undefined;
}
