import * as vscode from "vscode";
import { age, escapeLabel, messageOf, titleOf } from "@threadhost/shared/format";
import type { Match, Session } from "@threadhost/shared/protocol";
import type { Host } from "@threadhost/shared/controller/host";
import { folders } from "../ui";
import { describe, threadIcon } from "./tree";

export async function pickAgent(host: Host, title: string, except?: string): Promise<string | undefined> {
  const { agents } = await host.request("agent/list", {});
  const items = agents
    .filter(({ name }) => name !== except)
    .sort((a, b) => Number(b.available) - Number(a.available) || Number(b.default) - Number(a.default))
    .map((agent) => ({
      agent,
      label: escapeLabel(agent.name),
      description: !agent.available ? "not available" : agent.default ? "default" : undefined,
      detail: agent.reason && escapeLabel(agent.reason),
    }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder: "Choose an agent" }))?.agent.name;
}

export async function pickSession(host: Host): Promise<Session | undefined> {
  const list = async () => {
    const replies = await Promise.all(folders().map((cwd) => host.request("session/list", { cwd })));
    for (const warning of new Set(replies.flatMap(({ warnings }) => warnings)))
      void vscode.window.showWarningMessage(escapeLabel(warning));
    const sessions = replies.flatMap((reply) => reply.sessions);
    if (!sessions.length) throw new Error("No agent has a session in this workspace.");
    return sessions.map((session) => ({
      session,
      label: escapeLabel(session.title || session.sessionId),
      description: escapeLabel(
        [session.agent, session.updatedAt && age(session.updatedAt), session.threadId && "already a thread"]
          .filter(Boolean)
          .join(" · "),
      ),
    }));
  };
  const options = {
    title: "Import a session",
    placeHolder: "Sessions that agents keep for this workspace",
    matchOnDescription: true,
  };
  return (await vscode.window.showQuickPick(list(), options))?.session;
}

type Found = Partial<Match> & { threadId: string };
type FoundItem = vscode.QuickPickItem & { found?: Found };

/** Lists this workspace's threads, and searches the text of all threads once something is typed. */
export function pickThread(host: Host): Promise<Found | undefined> {
  const picker = vscode.window.createQuickPick<FoundItem>();
  picker.placeholder = "Search the text of all threads";
  let newest = 0;

  async function search(query: string): Promise<void> {
    const mine = ++newest;
    picker.busy = true;
    const items = await find(host, query.trim()).catch((error): FoundItem[] => [
      { label: escapeLabel(messageOf(error)), alwaysShow: true },
    ]);
    if (mine !== newest) return;
    picker.items = items.length ? items : [{ label: "No threads found", alwaysShow: true }];
    picker.busy = false;
  }

  return new Promise((resolve) => {
    picker.onDidChangeValue(search);
    picker.onDidAccept(() => {
      resolve(picker.selectedItems[0]?.found);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      newest++;
      picker.dispose();
    });
    picker.show();
    void search("");
  });
}

async function find(host: Host, query: string): Promise<FoundItem[]> {
  const requests = query ? [{ query }] : folders().map((cwd) => ({ cwd }));
  const replies = await Promise.all(requests.map((params) => host.request("thread/list", params)));
  return replies.flatMap(({ threads, matches }) =>
    threads.map((thread) => {
      const match = matches?.find(({ threadId }) => threadId === thread.id);
      return {
        found: match ?? { threadId: thread.id },
        label: escapeLabel(titleOf(thread)),
        description: describe(thread),
        detail: match && escapeLabel(match.snippet.replace(/\s+/g, " ")),
        iconPath: threadIcon(thread),
        alwaysShow: true,
      };
    }),
  );
}
