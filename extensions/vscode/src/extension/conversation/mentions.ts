import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { FileHit } from "@threadhost/shared/messages";
import { displayPath } from "../paths";
import { rankPaths } from "@threadhost/shared/controller/rank";

const MAX_FILES = 50_000;
const MAX_EXCLUDED_FOLDERS = 200;
const MAX_HITS = 30;
const CACHE_MS = 15_000;

/** A cached search of the files that `@` can mention. */
export class Mentions {
  private listing?: { folder: string; at: number; files: Promise<Map<string, vscode.Uri>> };

  async find(folder: string, query: string): Promise<FileHit[]> {
    if (this.listing?.folder !== folder || Date.now() - this.listing.at > CACHE_MS) {
      this.listing = { folder, at: Date.now(), files: list(folder) };
    }
    const files = await this.listing.files;
    const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => displayPath(folder, uri.fsPath)));
    return rankPaths([...files.keys()], query, open)
      .slice(0, MAX_HITS)
      .map((path) => ({ path, uri: String(files.get(path)) }));
  }
}

async function list(folder: string): Promise<Map<string, vscode.Uri>> {
  const base = vscode.Uri.file(folder);
  const excluded = ["files", "search"].flatMap((section) =>
    Object.entries(vscode.workspace.getConfiguration(section, base).get<Record<string, unknown>>("exclude", {}))
      // A group cannot hold another group.
      .filter(([glob, on]) => on === true && !glob.includes("{"))
      .map(([glob]) => glob),
  );
  const ignored = await ignoredByGit(folder);
  // Leaving ignored folders out of the search keeps them from using up MAX_FILES.
  const plainFolders = ignored.filter((path) => /^[\w./-]+\/$/.test(path)).slice(0, MAX_EXCLUDED_FOLDERS);
  excluded.push(...plainFolders.map((path) => `${path}**`));
  const uris = await vscode.workspace.findFiles(
    new vscode.RelativePattern(base, "**/*"),
    `{${excluded.join(",")}}`,
    MAX_FILES,
  );
  const hidden = new Set(ignored);
  const isIgnored = (path: string) =>
    hidden.has(path) || [...path.matchAll(/\//g)].some(({ index }) => hidden.has(path.slice(0, index + 1)));
  return new Map(
    uris.map((uri) => [displayPath(folder, uri.fsPath), uri] as const).filter(([path]) => !isIgnored(path)),
  );
}

/** The ignored files, and the ignored folders with a `/` at the end. `findFiles` does not read `.gitignore`. */
function ignoredByGit(cwd: string): Promise<string[]> {
  const args = [
    "-c",
    "core.fsmonitor=false",
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ];
  return promisify(execFile)("git", args, { cwd, maxBuffer: 2 ** 26 }).then(
    ({ stdout }) => stdout.split("\0"),
    // The folder is in no repository.
    () => [],
  );
}
