import * as vscode from "vscode";
import type { FileHit } from "@threadhost/shared/messages";
import { displayPath } from "../paths";
import { rankPaths } from "@threadhost/shared/controller/rank";

const MAX_FILES = 50_000;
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
  const uris = await vscode.workspace.findFiles(
    new vscode.RelativePattern(base, "**/*"),
    `{${excluded.join(",")}}`,
    MAX_FILES,
  );
  return new Map(uris.map((uri) => [displayPath(folder, uri.fsPath), uri]));
}
