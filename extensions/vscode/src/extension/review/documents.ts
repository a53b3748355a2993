import { createHash } from "node:crypto";

import { resolve } from "node:path";
import * as vscode from "vscode";
import { baseName } from "@threadhost/shared/format";
import type { App } from "../app";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import type { Side } from "./hunks";

const REVIEW = "threadhost-review";
const CALL = "threadhost-call";
const CONNECT_DEADLINE_MS = 30_000;

/** One turn's changes, or with no `turnId` the whole thread's. */
export interface Scope {
  threadId: string;
  turnId?: string;
}

/** One side of one changed file. `version` tells apart the states of a thread that goes on changing. */
export interface Source extends Scope {
  path: string;
  side: Side;
  version: string;
}

interface CallSource {
  entryId: string;
  at: number;
  side: Side;
}

const encode = (scheme: string, path: string, source: object) =>
  vscode.Uri.file(path).with({ scheme, query: JSON.stringify(source) });

export const reviewUri = (root: string, source: Source): vscode.Uri =>
  encode(REVIEW, resolve(root, source.path), source);

export const sourceOf = (uri: vscode.Uri | undefined): Source | undefined =>
  uri?.scheme === REVIEW ? (JSON.parse(uri.query) as Source) : undefined;

/** The read-only texts on the two sides of the diff editor. */
export function reviewDocuments({ connection, navigator }: App): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(REVIEW, {
      async provideTextDocumentContent(uri) {
        const { threadId, turnId, path, side } = JSON.parse(uri.query) as Source;
        // After a reload VS Code restores its diff editors before the connection is up.
        if (!connection.ready) await connection.whenReady(CONNECT_DEADLINE_MS);
        return (await connection.request("turn/file", { threadId, turnId, path }))[side] ?? "";
      },
    }),
    vscode.workspace.registerTextDocumentContentProvider(CALL, {
      provideTextDocumentContent(uri) {
        const { entryId, at, side } = JSON.parse(uri.query) as CallSource;
        const diff = callDiff(navigator.current, entryId, at);
        return (side === "before" ? diff.oldText : diff.newText) ?? "";
      },
    }),
  );
}

/** Opens a diff that the agent reported in a tool call or an approval. */
export async function openCallDiff(conversation: Conversation, entryId: string, at: number): Promise<void> {
  const diff = callDiff(conversation, entryId, at);
  const version = digest(JSON.stringify(diff));
  const [before, after] = (["before", "after"] as const).map((side) =>
    encode(CALL, diff.path, { entryId, at, side, version }),
  );
  await vscode.commands.executeCommand("vscode.diff", before, after, `${baseName(diff.path)} (agent's edit)`);
}

/** VS Code keeps a document's text for as long as its URI is the same. */
export const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);

function callDiff({ state }: Conversation, entryId: string, at: number) {
  const entry = state?.entries.find(({ id }) => id === entryId);
  const content = entry?.kind === "toolCall" || entry?.kind === "permission" ? entry.content[at] : undefined;
  if (content?.type !== "diff") throw new Error("Open this diff again from its thread.");
  return content;
}
