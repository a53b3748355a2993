import * as vscode from "vscode";
import { displayPath, isInside } from "../paths";
import { type Call, fileTabs, nextEvent } from "./call";
import { columnOf, listItems, optionalText } from "./text";

const SEVERITIES = ["error", "warning", "info", "hint"];
const WAIT_MS = 3000;
const QUIET_MS = 400;

export async function diagnostics(call: Call): Promise<string> {
  const least = SEVERITIES.indexOf(optionalText(call.args, "severity") ?? "warning");
  if (least < 0) throw new Error(`The argument severity must be one of ${SEVERITIES.join(", ")}.`);
  const found = optionalText(call.args, "path") ? await ofFile(call) : await ofFolder(call);
  const items = found.flatMap(([uri, all]) =>
    all
      .filter(({ severity }) => Number(severity) <= least)
      .map((diagnostic) => ({
        ...call.item(uri, diagnostic.range.start, () => describe(diagnostic)),
        rank: diagnostic.severity,
      })),
  );
  return listItems(items, "No diagnostics.");
}

export function diagnosticLine(cwd: string, document: vscode.TextDocument, diagnostic: vscode.Diagnostic): string {
  const { line, character } = document.validatePosition(diagnostic.range.start);
  return `${displayPath(cwd, document.uri.fsPath)}:${line + 1}:${columnOf(document.lineAt(line).text, character)}: ${describe(diagnostic)}`;
}

function describe({ severity, message, source, code }: vscode.Diagnostic): string {
  const origin = [source, typeof code === "object" ? code.value : code].filter((part) => part || part === 0).join(" ");
  return `${SEVERITIES[severity]}: ${message.replace(/\s*[\r\n]\s*/g, " ")}${origin && ` [${origin}]`}`;
}

type Found = [vscode.Uri, vscode.Diagnostic[]][];

async function ofFile(call: Call): Promise<Found> {
  const { uri } = await call.document();
  const same = (other: vscode.Uri) => other.toString() === uri.toString();
  const tabs = () =>
    fileTabs()
      .filter((open) => same(open.uri))
      .map(({ tab }) => tab);
  // Many language servers, TypeScript's among them, check only the files that have a tab.
  const temporaryTab = tabs().length === 0;
  if (temporaryTab)
    await vscode.commands.executeCommand("vscode.open", uri, { background: true, preserveFocus: true, preview: false });
  if (temporaryTab || call.loaded || changedRecently(uri)) await waitForDiagnostics(same);
  const found = vscode.languages.getDiagnostics(uri);
  if (temporaryTab)
    await vscode.window.tabGroups.close(
      tabs().filter(({ isDirty }) => !isDirty),
      true,
    );
  return [[uri, found]];
}

async function ofFolder(call: Call): Promise<Found> {
  const inside = (uri: vscode.Uri) => uri.scheme === "file" && isInside(call.cwd, uri.fsPath);
  const documents = vscode.workspace.textDocuments.filter(({ uri }) => inside(uri));
  await Promise.all(documents.map((document) => call.refresh(document)));
  if (call.loaded || documents.some(({ uri }) => changedRecently(uri))) await waitForDiagnostics(inside);
  return vscode.languages.getDiagnostics().filter(([uri]) => inside(uri));
}

/** Waits for new diagnostics, and then for a pause, since they come in waves: first syntax, then types. */
async function waitForDiagnostics(wanted: (uri: vscode.Uri) => boolean): Promise<void> {
  const deadline = Date.now() + WAIT_MS;
  const next = (ms: number) => nextEvent(vscode.languages.onDidChangeDiagnostics, ({ uris }) => uris.some(wanted), ms);
  let came = await next(WAIT_MS);
  while (came && Date.now() < deadline) came = await next(Math.min(QUIET_MS, deadline - Date.now()));
}

/** Files whose text changed after their last diagnostics. VS Code often reloads an agent's edit before the call comes. */
const unchecked = new Map<string, number>();

const changedRecently = (uri: vscode.Uri): boolean => Date.now() - (unchecked.get(uri.toString()) ?? 0) < WAIT_MS;

export function watchForUncheckedText(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length) unchecked.set(document.uri.toString(), Date.now());
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => unchecked.delete(uri.toString())),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.forEach((uri) => unchecked.delete(uri.toString()))),
  );
}
