import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";

export const settings = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration("threadhost");

export const remoteUrl = (): string => settings().get("remote.url", "").trim();

/** A token is kept for one URL, so that changing the setting cannot send it elsewhere. */
export const tokenKey = (url: string): string => `token ${url}`;

export class MissingProgram extends Error {}

/** Starts `threadhost lsp`, which starts the host if need be and then copies bytes to and from it. */
export async function startRelay(secrets: vscode.SecretStorage): Promise<ChildProcessWithoutNullStreams> {
  const [program = "threadhost", ...before] = settings().get<string[]>("command", []);
  const url = remoteUrl();
  const token = url && (await secrets.get(tokenKey(url)));
  const env = token ? { ...process.env, THREADHOST_TOKEN: token } : process.env;
  // pipx and uv install there, and a running VS Code does not see the PATH that they set up.
  const candidates = program === "threadhost" ? [program, join(homedir(), ".local", "bin", program)] : [program];
  for (const candidate of candidates) {
    // Not in the workspace, whose files must not decide what a relative command means.
    const child = spawn(candidate, [...before, "lsp", ...(url ? ["--connect", url] : [])], { env, cwd: homedir() });
    try {
      await once(child, "spawn");
      return child;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  }
  throw new MissingProgram(`The program “${program}” was not found.`);
}
