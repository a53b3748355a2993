import * as vscode from "vscode";
import { type Call, fileTabs } from "./call";
import { capList, capText, columnOf, type Item, listItems, optionalNumber, optionalText, shortLine } from "./text";

const HIGHLIGHT_MS = 5000;

const runProvider = async <Found>(provider: string, ...args: unknown[]): Promise<Found[]> =>
  (await vscode.commands.executeCommand<Found[] | undefined>(`vscode.execute${provider}Provider`, ...args)) ?? [];

export function openFiles(call: Call): string {
  const editor = call.activeEditor && call.covers(call.activeEditor.document.uri) ? call.activeEditor : undefined;
  const active = editor && call.name(editor.document.uri);
  const unsaved = new Map(
    fileTabs()
      .filter(({ uri }) => call.covers(uri))
      .map(({ uri, tab }) => [call.name(uri), tab.isDirty]),
  );
  const lines = [...unsaved.keys()].sort().map((path) => {
    const marks = [path === active && "active", unsaved.get(path) && "unsaved"].filter(Boolean).join(", ");
    return marks ? `${path} (${marks})` : path;
  });
  const list = capList(lines, "No open files.");
  if (!editor || !active || !unsaved.has(active)) return list;
  const { document, selection } = editor;
  const place = ({ line, character }: vscode.Position) =>
    `${line + 1}:${columnOf(document.lineAt(line).text, character)}`;
  return selection.isEmpty
    ? `${list}\n\nCursor: ${active}:${place(selection.start)}`
    : `${list}\n\nSelection: ${active}:${place(selection.start)}-${place(selection.end)}\n${capText(document.getText(selection))}`;
}

async function locations(call: Call, provider: string, empty: string): Promise<string> {
  const found = await runProvider<vscode.Location | vscode.LocationLink>(provider, ...(await call.position()));
  const items = found.map((place) =>
    "targetUri" in place
      ? call.item(place.targetUri, (place.targetSelectionRange ?? place.targetRange).start, shortLine)
      : call.item(place.uri, place.range.start, shortLine),
  );
  return listItems(items, empty);
}

export const definition = (call: Call): Promise<string> => locations(call, "Definition", "No definition found.");

export const references = (call: Call): Promise<string> => locations(call, "Reference", "No references found.");

export async function hover(call: Call): Promise<string> {
  const hovers = await runProvider<vscode.Hover>("Hover", ...(await call.position()));
  const parts = hovers.flatMap(({ contents }) =>
    contents.map((part) => (typeof part === "string" ? part : part.value).trim()),
  );
  return capText(parts.filter(Boolean).join("\n\n")) || "No hover information.";
}

async function workspaceSymbols(call: Call, query: string | undefined): Promise<vscode.SymbolInformation[]> {
  const found = await runProvider<vscode.SymbolInformation>("WorkspaceSymbol", query);
  if (!call.inWorktree) return found;
  const own = found.filter(({ location }) => call.covers(location.uri));
  if (!own.length) throw new Error("The editor cannot tell: it may not have indexed this worktree. Give a path.");
  return own;
}

export async function symbols(call: Call): Promise<string> {
  const [path, query] = [optionalText(call.args, "path"), optionalText(call.args, "query")];
  if (!path && !query) throw new Error("Give path, query or both.");
  const uri = path ? (await call.document()).uri : undefined;

  function items(symbol: vscode.DocumentSymbol | vscode.SymbolInformation, parent?: string): Item[] {
    const container = parent ?? ("containerName" in symbol ? symbol.containerName : "");
    const text = `${vscode.SymbolKind[symbol.kind].toLowerCase()} ${symbol.name}${container ? ` in ${container}` : ""}`;
    const wanted = !uri || symbol.name.toLowerCase().includes(query?.toLowerCase() ?? "");
    if (!("selectionRange" in symbol))
      return wanted ? [call.item(symbol.location.uri, symbol.location.range.start, () => text)] : [];
    const own = wanted && uri ? [call.item(uri, symbol.selectionRange.start, () => text)] : [];
    return [...own, ...symbol.children.flatMap((child) => items(child, symbol.name))];
  }

  const found = uri
    ? await runProvider<vscode.DocumentSymbol>("DocumentSymbol", uri)
    : await workspaceSymbols(call, query);
  return listItems(
    found.flatMap((symbol) => items(symbol)),
    "No symbols found.",
  );
}

export async function showLocation(call: Call): Promise<string> {
  const document = await call.document();
  const line = optionalNumber(call.args, "line") ?? 1;
  const endLine = optionalNumber(call.args, "endLine");
  const { start } = call.line(document, line).range;
  const end = endLine ? document.lineAt(Math.min(Math.max(line, endLine), document.lineCount) - 1).range.end : start;
  // The user may be typing: leave their cursor, and an editor with unsaved text, where they are.
  const active = vscode.window.activeTextEditor;
  const editor = await vscode.window.showTextDocument(document, {
    preserveFocus: true,
    viewColumn: active?.document.isDirty ? vscode.ViewColumn.Beside : undefined,
  });
  const range = new vscode.Range(start, end);
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  if (editor !== active) editor.selection = new vscode.Selection(start, start);
  const highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
  });
  editor.setDecorations(highlight, [range]);
  setTimeout(() => highlight.dispose(), HIGHLIGHT_MS);
  return `Showing ${call.name(document.uri)}:${line}.`;
}
