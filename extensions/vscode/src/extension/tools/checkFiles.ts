/** Getting the diagnostics of files' current text. VS Code's own list does not say which text it is about. */

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { fileTabs, nextEvent } from "./call";

const WAIT_MS = 3000;
const QUIET_MS = 400;
const SERVER_START_MS = 20_000;
const TYPESCRIPT_LANGUAGES = ["typescript", "typescriptreact", "javascript", "javascriptreact"];

export interface FileCheck {
  uri: vscode.Uri;
  diagnostics: vscode.Diagnostic[];
  /** Whether a language server has reported on the file's current text. */
  current: boolean;
}

/** For each open document: its version when diagnostics last came for it, and when it was last opened or edited. */
const reportedVersions = new WeakMap<vscode.TextDocument, number>();
const changeTimes = new WeakMap<vscode.TextDocument, number>();

const isReported = (document: vscode.TextDocument) => reportedVersions.get(document) === document.version;

export function trackDiagnostics(): vscode.Disposable {
  const record = (uris: readonly vscode.Uri[]) => {
    const reported = new Set(uris.map(String));
    for (const document of vscode.workspace.textDocuments)
      if (reported.has(String(document.uri))) reportedVersions.set(document, document.version);
  };
  record(vscode.languages.getDiagnostics().map(([uri]) => uri));
  return vscode.Disposable.from(
    vscode.languages.onDidChangeDiagnostics(({ uris }) => record(uris)),
    vscode.workspace.onDidOpenTextDocument((document) => changeTimes.set(document, Date.now())),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length) changeTimes.set(document, Date.now());
    }),
    // Servers clear the diagnostics of a closed tab, which says nothing about its text.
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
      const uris = opened.flatMap(({ input }) => (input instanceof vscode.TabInputText ? [String(input.uri)] : []));
      for (const document of vscode.workspace.textDocuments.filter(({ uri }) => uris.includes(String(uri)))) {
        changeTimes.set(document, Date.now());
        if (!vscode.languages.getDiagnostics(document.uri).length) reportedVersions.delete(document);
      }
    }),
  );
}

export async function checkFiles(documents: vscode.TextDocument[]): Promise<FileCheck[]> {
  const tabsOf = (document: vscode.TextDocument) =>
    fileTabs().flatMap(({ tab, uri }) => (String(uri) === String(document.uri) ? [tab] : []));
  // Many language servers check only the files that have a tab.
  const withoutTab = documents.filter((document) => !tabsOf(document).length);
  try {
    for (const { uri } of withoutTab)
      await vscode.commands.executeCommand("vscode.open", uri, {
        background: true,
        preserveFocus: true,
        preview: false,
      });
    return await Promise.all(documents.map(checkFile));
  } finally {
    await vscode.window.tabGroups.close(
      withoutTab.flatMap(tabsOf).filter(({ isDirty }) => !isDirty),
      true,
    );
  }
}

async function checkFile(document: vscode.TextDocument): Promise<FileCheck> {
  const { uri } = document;
  const [pulled] = await Promise.all([pullFromTypeScript(document), waitForDiagnostics(document)]);
  const pushed = vscode.languages.getDiagnostics(uri);
  if (!pulled) return { uri, diagnostics: pushed, current: isReported(document) };
  const others = pushed.filter(
    ({ source, severity }) => source !== "ts" || severity === vscode.DiagnosticSeverity.Hint,
  );
  return { uri, diagnostics: [...pulled, ...others], current: true };
}

/** Waits for diagnostics of the current text, and then for a pause, since they come in waves: first syntax, then types. */
async function waitForDiagnostics(document: vscode.TextDocument): Promise<void> {
  const recent = Date.now() - (changeTimes.get(document) ?? 0) < WAIT_MS;
  if (isReported(document) && !recent) return;
  const deadline = Date.now() + WAIT_MS;
  const next = (ms: number) =>
    nextEvent(
      vscode.languages.onDidChangeDiagnostics,
      ({ uris }) => uris.map(String).includes(String(document.uri)),
      ms,
    );
  let came = await next(isReported(document) ? QUIET_MS : WAIT_MS);
  while (came && Date.now() < deadline) came = await next(Math.min(QUIET_MS, deadline - Date.now()));
}

interface TypeScriptDiagnostic {
  start: { line: number; offset: number };
  text: string;
  code: number;
  category: string;
}

/** Asks VS Code's TypeScript server, which starts slowly and sends nothing for a file that stays clean. */
async function pullFromTypeScript({ uri, languageId }: vscode.TextDocument): Promise<vscode.Diagnostic[] | undefined> {
  if (!TYPESCRIPT_LANGUAGES.includes(languageId)) return undefined;
  const request = (kind: string) =>
    vscode.commands.executeCommand<{ body?: TypeScriptDiagnostic[] } | undefined>(
      "typescript.tsserverRequest",
      `${kind}DiagnosticsSync`,
      { file: uri },
    );
  // It fails if the user has turned that extension off.
  const replies = await Promise.race([
    Promise.all(["syntactic", "semantic"].map(request)).catch(() => undefined),
    setTimeout(SERVER_START_MS, undefined, { ref: false }),
  ]);
  if (!replies?.every((reply) => reply?.body)) return undefined;
  return replies
    .flatMap((reply) => reply?.body ?? [])
    .map(({ start, text, code, category }) => {
      const position = new vscode.Position(start.line - 1, start.offset - 1);
      const severity = vscode.DiagnosticSeverity[category === "error" ? "Error" : "Warning"];
      return Object.assign(new vscode.Diagnostic(new vscode.Range(position, position), text, severity), {
        source: "ts",
        code,
      });
    });
}
