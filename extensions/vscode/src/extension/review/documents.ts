import { createHash } from "node:crypto";
import * as vscode from "vscode";
import { baseName } from "@threadhost/shared/format";
import type { App } from "../app";
import { type Scope, versionsOf } from "@threadhost/shared/controller/changes";
import type { Conversation } from "@threadhost/shared/controller/conversation";
import type { Side } from "./hunks";

const REVIEW = "threadhost-review";
/** A scheme of its own keeps the menus from offering a revert. */
const BASE = "threadhost-base";
const CALL = "threadhost-call";
const CONNECT_DEADLINE_MS = 30_000;

/** One side of one changed file. */
export interface Source extends Scope {
  path: string;
  side: Side;
}

interface CallSource {
  entryId: string;
  at: number;
  side: Side;
}

const encode = (scheme: string, path: string, source: object) =>
  vscode.Uri.file(path).with({ scheme, query: JSON.stringify(source) });

/** `file` is the absolute path. The same source always gives the same URI, which is what a comment is placed by. */
export const reviewUri = (file: string, { threadId, turnId, base, path, side }: Source): vscode.Uri =>
  encode(base ? BASE : REVIEW, file, { threadId, turnId, base, path, side });

export const sourceOf = (uri: vscode.Uri | undefined): Source | undefined =>
  uri?.scheme === REVIEW || uri?.scheme === BASE ? (JSON.parse(uri.query) as Source) : undefined;

/** The read-only texts on the two sides of the diff editor. */
export function reviewDocuments({ connection, navigator, reviewed }: App): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  function reload(threadId: string | undefined): void {
    for (const { uri } of vscode.workspace.textDocuments)
      if (threadId && sourceOf(uri)?.threadId === threadId) changed.fire(uri);
  }
  // The thread under review is followed at the pace of its list of files.
  reviewed.on("change", () => reload(reviewed.scope?.threadId));
  connection.on("review", (threadId) => threadId !== reviewed.scope?.threadId && reload(threadId));
  const versions: vscode.TextDocumentContentProvider = {
    onDidChange: changed.event,
    async provideTextDocumentContent(uri) {
      const source = JSON.parse(uri.query) as Source;
      // After a reload VS Code restores its diff editors before the connection is up.
      if (!connection.ready) await connection.whenReady(CONNECT_DEADLINE_MS);
      return (await versionsOf(connection, source, source.path))[source.side] ?? "";
    },
  };
  return vscode.Disposable.from(
    changed,
    ...[REVIEW, BASE].map((scheme) => vscode.workspace.registerTextDocumentContentProvider(scheme, versions)),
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
const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);

function callDiff({ state }: Conversation, entryId: string, at: number) {
  const entry = state?.entries.find(({ id }) => id === entryId);
  const content = entry?.kind === "toolCall" || entry?.kind === "permission" ? entry.content[at] : undefined;
  if (content?.type !== "diff" || entry?.omitted) throw new Error("Open this diff again from its thread.");
  return content;
}
