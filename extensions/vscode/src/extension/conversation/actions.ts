import { resolve } from "node:path";
import * as vscode from "vscode";
import type { ClientHandlers } from "@threadhost/shared/controller/actions";
import { linkKind, splitLine } from "@threadhost/shared/links";
import { VIEW_COMMANDS } from "@threadhost/shared/messages";
import { type App, showThread } from "../app";
import { resolveInFolders } from "../paths";
import { openCallDiff } from "../review/documents";
import { revert } from "../review/revert";
import { logIn } from "../setup";
import { continueHere, editPrompt, fork } from "../threads/fork";
import { currentFolder, folders } from "../ui";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import { excerpt } from "./editorContext";
import { Mentions } from "./mentions";

/** The handlers of those actions of the view that need VS Code. */
export function viewActions(app: App): Omit<ClientHandlers, "ready"> {
  const { connection, panel, review, lastEditor } = app;
  const mentions = new Mentions();
  return {
    command: ({ name }) => vscode.commands.executeCommand(...(VIEW_COMMANDS[name] as readonly [string])),
    openThread: ({ threadId }) => showThread(app, threadId),
    copy: ({ text }) => vscode.env.clipboard.writeText(text),

    attachSelection(_, conversation) {
      const editor = lastEditor.get();
      if (editor) conversation.attach(excerpt(editor.document, editor.selection));
    },
    async findFiles({ query }, conversation) {
      panel.post({ type: "files", query, files: await mentions.find(folderOf(conversation), query) });
    },
    login: ({ turnId }, conversation) => logIn(conversation.turn(turnId).error?.login ?? []),

    openFile: ({ target, line }, conversation) => openFile(folderOf(conversation), target, line),
    openDiff: ({ entryId, at }, conversation) => openCallDiff(conversation, entryId, at),
    review: async ({ turnId }, conversation) => review.open({ threadId: await conversation.thread(), turnId }),
    revert: async ({ turnId }, conversation) => revert(connection, { threadId: await conversation.thread(), turnId }),
    fork: async ({ turnId }, conversation) => fork(app, { threadId: await conversation.thread(), turnId }),
    continueHere: async (_, conversation) => continueHere(app, await conversation.thread()),
    editPrompt: ({ turnId, text }, conversation) => editPrompt(app, conversation, conversation.turn(turnId), text),
  };
}

const folderOf = (conversation: Conversation): string => conversation.state?.thread.cwd ?? currentFolder();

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
