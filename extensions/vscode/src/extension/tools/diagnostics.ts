import { resolve } from "node:path";
import { messageOf } from "@threadhost/shared/format";
import * as vscode from "vscode";
import { displayPath, isInside, resolveInFolders } from "../paths";
import { type Call, fileTabs } from "./call";
import { checkFiles, type FileCheck } from "./checkFiles";
import { columnOf, listItems, optionalText } from "./text";

const SEVERITIES = ["error", "warning", "info", "hint"];
const MAX_FILES = 30;

export async function diagnostics(call: Call): Promise<string> {
  const least = SEVERITIES.indexOf(optionalText(call.args, "severity") ?? "warning");
  if (least < 0) throw new Error(`The argument severity must be one of ${SEVERITIES.join(", ")}.`);
  const { checks, notes } = optionalText(call.args, "path") ? await ofFile(call) : await ofFolder(call);
  const items = checks.flatMap(({ uri, diagnostics }) =>
    diagnostics
      .filter(({ severity }) => Number(severity) <= least)
      .map((diagnostic) => ({
        ...call.item(uri, diagnostic.range.start, () => describe(diagnostic)),
        rank: diagnostic.severity,
      })),
  );
  const unchecked = checks.filter(({ current }) => !current).map(({ uri }) => call.name(uri));
  if (unchecked.length)
    notes.unshift(`Not checked: ${unchecked.sort().join(", ")} (no language server has reported on the current text)`);
  const anyChecked = checks.some(({ current }) => current);
  const empty = !notes.length ? "No diagnostics." : anyChecked ? "No diagnostics in the files that were checked." : "";
  return [await listItems(items, empty), ...notes].filter(Boolean).join("\n");
}

export function diagnosticLine(cwd: string, document: vscode.TextDocument, diagnostic: vscode.Diagnostic): string {
  const { line, character } = document.validatePosition(diagnostic.range.start);
  return `${displayPath(cwd, document.uri.fsPath)}:${line + 1}:${columnOf(document.lineAt(line).text, character)}: ${describe(diagnostic)}`;
}

function describe({ severity, message, source, code }: vscode.Diagnostic): string {
  const origin = [source, typeof code === "object" ? code.value : code].filter((part) => part || part === 0).join(" ");
  return `${SEVERITIES[severity]}: ${message.replace(/\s*[\r\n]\s*/g, " ")}${origin && ` [${origin}]`}`;
}

/** The files that the running turn has changed, and a note if they are not known. */
async function changedFiles(call: Call): Promise<{ uris: vscode.Uri[]; notes: string[] }> {
  try {
    const { root, files } = await call.turnChanges();
    const present = files.filter(({ status, binary }) => status !== "deleted" && !binary);
    const paths = await Promise.all(present.map(({ path }) => resolveInFolders([call.cwd], resolve(root, path))));
    return { uris: paths.flatMap((path) => (path ? [vscode.Uri.file(path)] : [])), notes: [] };
  } catch (error) {
    return { uris: [], notes: [`Not checked: changed files that are not open (${messageOf(error)})`] };
  }
}

interface Report {
  checks: FileCheck[];
  notes: string[];
}

async function ofFile(call: Call): Promise<Report> {
  return { checks: await checkFiles([await call.document()]), notes: [] };
}

/** Checks the open files and those that the turn changed, and adds what language servers report of the rest. */
async function ofFolder(call: Call): Promise<Report> {
  const inside = (uri: vscode.Uri) => uri.scheme === "file" && isInside(call.cwd, uri.fsPath);
  const { uris: changed, notes } = await changedFiles(call);
  const wanted = new Map(
    [...changed, ...fileTabs().map(({ uri }) => uri)].filter(inside).map((uri) => [uri.toString(), uri]),
  );
  const uris = [...wanted.values()];
  if (uris.length > MAX_FILES) notes.push(`Not checked: ${uris.length - MAX_FILES} more files. Give "path".`);
  const documents = await Promise.all(
    uris
      .slice(0, MAX_FILES)
      .map((uri) =>
        call.open(uri).catch((error) => void notes.push(`Not checked: ${call.name(uri)} (${messageOf(error)})`)),
      ),
  );
  const others = vscode.languages.getDiagnostics().filter(([uri]) => inside(uri) && !wanted.has(uri.toString()));
  const checks = await checkFiles(documents.filter((document) => document !== undefined));
  return { checks: [...checks, ...others.map(([uri, diagnostics]) => ({ uri, diagnostics, current: true }))], notes };
}
