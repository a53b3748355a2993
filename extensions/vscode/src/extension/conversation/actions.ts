import { resolve } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../../shared/format";
import { linkKind, splitLine } from "../../shared/links";
import { type Actions, VIEW_COMMANDS } from "../../shared/messages";
import type { Turn } from "../../shared/protocol";
import { type App, showThread } from "../app";
import { resolveInFolders } from "../paths";
import { openCallDiff } from "../review/documents";
import { confirmRevert } from "../review/revert";
import { logIn } from "../setup";
import { editPrompt, fork } from "../threads/fork";
import { currentFolder, folders } from "../ui";
import type { Conversation } from "./conversation";
import { excerpt } from "./editorContext";
import { Mentions } from "./mentions";

export type Handlers = { [Name in keyof Actions]: (details: Actions[Name], conversation: Conversation) => unknown };

/** The handlers of the conversation view's actions. */
export function viewActions(app: App): Omit<Handlers, "ready"> {
  const { connection, log, navigator, outbox, panel, review, lastEditor } = app;
  const mentions = new Mentions();
  return {
    command: ({ name }) => vscode.commands.executeCommand(...(VIEW_COMMANDS[name] as readonly [string])),
    openThread: ({ threadId }) => showThread(app, threadId),
    copy: ({ text }) => vscode.env.clipboard.writeText(text),

    type({ text }, conversation) {
      conversation.setDraft({ text });
      // Only a head start: if it fails, so does the prompt, where the user sees it.
      if (text) conversation.prepare().catch((error) => log.warn(messageOf(error)));
    },
    attach: ({ block }, conversation) => conversation.attach(block),
    attachSelection(_, conversation) {
      const editor = lastEditor.get();
      if (editor) conversation.attach(excerpt(editor.document, editor.selection));
    },
    detach: ({ at }, conversation) =>
      conversation.setDraft({ attachments: conversation.draft.attachments.toSpliced(at, 1) }),
    async findFiles({ query }, conversation) {
      panel.post({ type: "files", query, files: await mentions.find(folderOf(conversation), query) });
    },
    chooseAgent: ({ agent }) => navigator.chooseAgent(agent),
    async tryDemo() {
      await navigator.open(
        (await connection.request("thread/create", { agent: "demo", cwd: currentFolder() })).thread.id,
      );
      await navigator.current.send([{ type: "text", text: "Show me around." }]);
    },
    configure: async (change, conversation) =>
      connection.request("thread/configure", { ...change, threadId: await conversation.thread() }),

    send: ({ text, interrupt }, conversation) => conversation.sendDraft(text, interrupt),
    async resend({ turnId }, conversation) {
      const item = outbox.remove(turnId);
      if (item) await conversation.send(item.prompt, item.interrupt, turnId);
    },
    async editUnsent({ turnId }, conversation) {
      const refused = outbox.of(conversation.threadId).find((item) => item.turnId === turnId && item.error);
      if (refused) {
        outbox.remove(turnId);
        conversation.showOutgoing();
      } else await connection.request("turn/cancel", { threadId: await conversation.thread(), turnId });
      conversation.restore((refused ?? turnOf(conversation, turnId)).prompt);
    },
    retry: ({ turnId }, conversation) => conversation.send(turnOf(conversation, turnId).prompt),
    cancel: async ({ turnId }, conversation) =>
      connection.request("turn/cancel", { threadId: await conversation.thread(), turnId }),
    approve: async (choice, conversation) =>
      connection.request("permission/respond", { ...choice, threadId: await conversation.thread() }),
    answer: async (answer, conversation) =>
      connection.request("question/respond", { ...answer, threadId: await conversation.thread() }),
    login: ({ turnId }, conversation) => logIn(turnOf(conversation, turnId).error?.login ?? []),

    loadOlder: (_, conversation) => connection.ready && conversation.loadOlder(),
    openFile: ({ target, line }, conversation) => openFile(folderOf(conversation), target, line),
    openDiff: ({ entryId, at }, conversation) => openCallDiff(conversation, entryId, at),
    review: async ({ turnId }, conversation) => review.open({ threadId: await conversation.thread(), turnId }),
    revert: async ({ turnId }, conversation) =>
      confirmRevert(connection, { threadId: await conversation.thread(), turnId }),
    fork: async ({ turnId }, conversation) => fork(app, { threadId: await conversation.thread(), turnId }),
    editPrompt: ({ turnId, text }, conversation) => editPrompt(app, conversation, turnOf(conversation, turnId), text),
  };
}

const folderOf = (conversation: Conversation): string => conversation.state?.thread.cwd ?? currentFolder();

function turnOf(conversation: Conversation, turnId: string): Turn {
  const turn = conversation.state?.turns.find(({ id }) => id === turnId);
  if (!turn) throw new Error("That turn is no longer loaded.");
  return turn;
}

async function openFile(folder: string, target: string, givenLine?: number): Promise<void> {
  if (linkKind(target) !== "file") return;
  const { path, line = givenLine } = splitLine(target);
  const named = /^file:/i.test(path) ? vscode.Uri.parse(path).fsPath : resolve(folder, path);
  const uri = vscode.Uri.file((await resolveInFolders(folders(), named)) ?? named);
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => {
    throw new Error(`${uri.fsPath} does not exist.`);
  });
  if (stat.type & vscode.FileType.Directory) return vscode.commands.executeCommand("revealInExplorer", uri);
  const selection = line && line > 0 ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}
