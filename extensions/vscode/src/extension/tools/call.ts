import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { Changes } from "@threadhost/shared/protocol";
import * as vscode from "vscode";
import { displayPath, isInside, resolveInFolders } from "../paths";
import { folders } from "../ui";
import { type Arguments, columnOf, type Item, offsetIn, optionalNumber, optionalText, required } from "./text";

const RELOAD_MS = 2000;

/** One call of a standard tool: its arguments, read against the editor's files. */
export class Call {
  private readonly lines = new Map<string, Promise<string[]>>();

  constructor(
    readonly args: Arguments,
    readonly cwd: string,
    /** Then the workspace's other files are another copy of the project, and no answer may come from them. */
    readonly inWorktree: boolean,
    readonly token: vscode.CancellationToken,
    readonly activeEditor: vscode.TextEditor | undefined,
    /** What the turn that made this call has changed so far. */
    readonly turnChanges: () => Promise<Changes>,
  ) {}

  name(uri: vscode.Uri): string {
    return uri.scheme === "file" ? displayPath(this.cwd, uri.fsPath) : uri.toString(true);
  }

  private get roots(): string[] {
    return this.inWorktree ? [this.cwd] : [...folders(), this.cwd];
  }

  covers(uri: vscode.Uri): boolean {
    return uri.scheme === "file" && this.roots.some((folder) => isInside(folder, uri.fsPath));
  }

  /** The document that `path` names, as fresh as the disk unless it has unsaved text. */
  async document(): Promise<vscode.TextDocument> {
    const given = required(optionalText, this.args, "path");
    const path = await resolveInFolders(this.roots, resolve(this.cwd, given));
    if (!path)
      throw new Error(
        `${given} is outside ${this.inWorktree ? "this thread's worktree" : "the working folder and the workspace"}.`,
      );
    if (!(await stat(path).catch(() => undefined))?.isFile()) throw new Error(`There is no file ${given}.`);
    return this.open(vscode.Uri.file(path));
  }

  async open(uri: vscode.Uri): Promise<vscode.TextDocument> {
    const document = openDocument(uri);
    if (document) await this.refresh(document);

    return document ?? vscode.workspace.openTextDocument(uri);
  }

  /** VS Code reloads a clean buffer when its watcher reports, or else when the buffer is shown; there is no call for it. */
  async refresh(document: vscode.TextDocument): Promise<void> {
    if (!(await isStale(document))) return;

    const reload = () =>
      nextEvent(vscode.workspace.onDidChangeTextDocument, (change) => change.document === document, RELOAD_MS);
    await reload();
    if (!(await isStale(document))) return;
    await Promise.all([reload(), vscode.window.showTextDocument(document, { preserveFocus: true })]);
    if (await isStale(document))
      throw new Error(`${this.name(document.uri)} has changed on disk, and the editor has not reloaded it yet.`);
  }

  line(document: vscode.TextDocument, line: number): vscode.TextLine {
    if (line > document.lineCount) throw new Error(`Line ${line} is past the end of ${this.name(document.uri)}.`);
    return document.lineAt(line - 1);
  }

  async position(): Promise<[vscode.Uri, vscode.Position]> {
    const document = await this.document();
    const { lineNumber, text } = this.line(document, required(optionalNumber, this.args, "line"));
    const offset = offsetIn(text, optionalText(this.args, "symbol"), optionalNumber(this.args, "column"));
    return [document.uri, new vscode.Position(lineNumber, offset)];
  }

  /** A list item that reads `PATH:LINE:COLUMN: ` and then what `describe` makes of the line's text. */
  item(uri: vscode.Uri, { line, character }: vscode.Position, describe: (text: string) => string): Item {
    const path = this.name(uri);
    const render = async () => {
      const text = await this.lineText(uri, line);
      return `${path}:${line + 1}:${text ? columnOf(text, character) : character + 1}: ${describe(text)}`;
    };
    return { path, line, offset: character, label: describe(""), render };
  }

  /** Does not open the file, which would set every language server to work on it. */
  private async lineText(uri: vscode.Uri, line: number): Promise<string> {
    const document = openDocument(uri);
    if (document) return line < document.lineCount ? document.lineAt(line).text : "";
    const key = uri.toString();
    if (!this.lines.has(key))
      this.lines.set(
        key,
        diskLines(uri).then((lines) => lines ?? []),
      );
    return (await this.lines.get(key))?.[line] ?? "";
  }
}

export const openDocument = (uri: vscode.Uri): vscode.TextDocument | undefined =>
  vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());

export const fileTabs = (): { tab: vscode.Tab; uri: vscode.Uri }[] =>
  vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap((tab) => (tab.input instanceof vscode.TabInputText ? [{ tab, uri: tab.input.uri }] : []));

const splitLines = (text: string) => text.split(/\r\n?|\n/);

async function diskLines(uri: vscode.Uri, encoding?: string): Promise<string[] | undefined> {
  try {
    const bytes = await vscode.workspace.fs.readFile(uri);
    return splitLines(
      await (encoding ? vscode.workspace.decode(bytes, { encoding }) : vscode.workspace.decode(bytes, { uri })),
    );
  } catch {
    return undefined;
  }
}

async function isStale(document: vscode.TextDocument): Promise<boolean> {
  const disk = document.isDirty ? undefined : await diskLines(document.uri, document.encoding);
  return disk !== undefined && !document.isDirty && disk.join("\n") !== splitLines(document.getText()).join("\n");
}

/** Resolves to true at the first event that is wanted, or to false at the deadline. */
export function nextEvent<Event>(
  event: vscode.Event<Event>,
  wanted: (event: Event) => boolean,
  ms: number,
): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (came: boolean) => {
      clearTimeout(deadline);
      listener.dispose();
      resolve(came);
    };
    const deadline = setTimeout(finish, ms, false);
    const listener = event((value) => wanted(value) && finish(true));
  });
}
