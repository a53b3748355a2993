import * as vscode from "vscode";
import { count, escapeLabel } from "@threadhost/shared/format";
import type { Params, Result } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import { pickAgent } from "../threads/pickers";
import { currentFolder, withProgress } from "../ui";

const TITLE = "New thread in a worktree";

type Start = Pick<Params<"thread/create">, "ref" | "withChanges" | "branch">;

export async function newWorktreeThread(app: App): Promise<void> {
  const { connection } = app;
  const cwd = currentFolder();
  const options = await connection.request("worktree/options", { cwd });
  const agent = await pickAgent(connection, TITLE);
  const start = agent && (await pickStart(options));
  if (!start) return;
  const { thread } = await withProgress("Making a worktree…", () =>
    connection.request("thread/create", { agent, cwd, worktree: true, draft: true, ...start }),
  );
  await showThread(app, thread.id);
}

async function pickStart(options: Result<"worktree/options">, branch?: string): Promise<Start | undefined> {
  const { branch: here = "HEAD", refs, uncommitted } = options;
  const from = (ref: string, start: Start, description?: string) => ({
    label: `$(git-branch) ${escapeLabel(ref)}`,
    description,
    start,
  });
  const changed = count(uncommitted, "uncommitted file");
  const items: (vscode.QuickPickItem & { start?: Start })[] = [
    from(here, {}, uncommitted ? `without your ${changed}` : "the current branch"),
    ...(uncommitted ? [from(here, { withChanges: true }, `with your ${changed}`)] : []),
    {
      label: "$(edit) Name the new branch…",
      description: escapeLabel(branch ?? "or it is named after your first prompt"),
    },
    { label: "other branches", kind: vscode.QuickPickItemKind.Separator },
    ...refs.filter((ref) => ref !== here).map((ref) => from(ref, { ref })),
  ];
  const chosen = await vscode.window.showQuickPick(items, { title: TITLE, placeHolder: "Start from" });
  if (!chosen) return undefined;
  if (chosen.start) return { ...chosen.start, branch };
  const name = await vscode.window.showInputBox({ title: TITLE, prompt: "The new branch's name", value: branch });
  return pickStart(options, (name ?? branch)?.trim() || undefined);
}
