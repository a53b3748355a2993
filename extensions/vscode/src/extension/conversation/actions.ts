import { resolve } from "node:path";
import * as vscode from "vscode";
import type { ClientHandlers } from "@threadhost/shared/controller/actions";
import type { Host } from "@threadhost/shared/controller/host";
import { linkKind, splitLine } from "@threadhost/shared/links";
import { VIEW_COMMANDS } from "@threadhost/shared/messages";
import { type App, showThread } from "../app";
import { openFile } from "../files";
import { openCallDiff } from "../review/documents";
import { logIn } from "../setup";
import { continueHere } from "../threads/fork";
import { currentFolder } from "../ui";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import { excerpt } from "./editorContext";
import { Mentions } from "./mentions";

/** The handlers of those actions of the view that need VS Code. */
export function viewActions(app: App): Omit<ClientHandlers, "ready"> {
  const { connection, panel, review, reverts, threadActions, lastEditor } = app;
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

    openFile: ({ target, line }, conversation) => openLink(connection, folderOf(conversation), target, line),
    openDiff: ({ entryId, at }, conversation) => openCallDiff(conversation, entryId, at),
    review: async ({ turnId }, conversation) => review.open({ threadId: await conversation.thread(), turnId }),
    revert: async ({ turnId }, conversation) => reverts.revert({ threadId: await conversation.thread(), turnId }),
    fork: async ({ turnId }, conversation) => threadActions.fork({ threadId: await conversation.thread(), turnId }),
    continueHere: async (_, conversation) => continueHere(app, await conversation.thread()),
    editPrompt: ({ turnId, text }, conversation) =>
      threadActions.editPrompt(conversation, conversation.turn(turnId), text),
  };
}

const folderOf = (conversation: Conversation): string => conversation.state?.thread.cwd ?? currentFolder();

async function openLink(host: Host, folder: string, target: string, givenLine?: number): Promise<void> {
  if (linkKind(target) !== "file") return;
  const { path, line = givenLine } = splitLine(target);
  await openFile(host, /^file:/i.test(path) ? vscode.Uri.parse(path).fsPath : resolve(folder, path), line);
}
