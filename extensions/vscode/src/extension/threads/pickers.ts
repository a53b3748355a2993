import * as vscode from "vscode";
import { age, escapeLabel, messageOf, listTitle } from "@threadhost/shared/format";
import type { Match, OutsideSession, Thread } from "@threadhost/shared/protocol";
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

export async function pickSession(host: Host): Promise<OutsideSession | undefined> {
  const list = async () => {
    const replies = await Promise.all(folders().map((cwd) => host.request("session/list", { cwd })));
    for (const warning of new Set(replies.flatMap(({ warnings }) => warnings)))
      void vscode.window.showWarningMessage(escapeLabel(warning));
    const all = replies.flatMap((reply) => reply.sessions);
    if (!all.length) throw new Error("No agent has a session in this workspace.");
    const sessions = all.filter(({ threadId }) => !threadId);
    if (!sessions.length) throw new Error("Every session in this workspace is a thread already.");
    return sessions.map((session) => ({
      session,
      label: escapeLabel(session.title || session.sessionId),
      description: escapeLabel(
        [session.agent, session.updatedAt && age(session.updatedAt)].filter(Boolean).join(" · "),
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

export async function pickStranded(host: Host): Promise<Thread | undefined> {
  const { threads } = await host.request("thread/stranded", {});
  if (!threads.length) throw new Error("No thread has lost its folder.");
  const items = threads.map((thread) => ({
    thread,
    label: escapeLabel(listTitle(thread, threads)),
    description: describe(thread),
    detail: escapeLabel(`Was in ${thread.cwd}`),
  }));
  const options = { title: "Continue a thread in this folder", matchOnDetail: true };
  return (await vscode.window.showQuickPick(items, options))?.thread;
}

type Found = Partial<Match> & { threadId: string; query?: string };
type FoundItem = vscode.QuickPickItem & { found?: Found };

/** Lists this workspace's threads, and searches the text of all threads once something is typed. */
export function pickThread(host: Host): Promise<Found | undefined> {
  const { promise, resolve } = Promise.withResolvers<Found | undefined>();
  const picker = vscode.window.createQuickPick<FoundItem>();
  picker.placeholder = "Search the text of all threads";
  let newest = 0;
  let accepted = false;

  async function search(query: string): Promise<void> {
    const mine = ++newest;
    picker.busy = true;
    accepted = false;
    const items = await find(host, query.trim()).catch((error): FoundItem[] => [
      { label: escapeLabel(messageOf(error)), alwaysShow: true },
    ]);
    if (mine !== newest) return;
    picker.items = items.length ? items : [{ label: "No threads found", alwaysShow: true }];
    picker.busy = false;
    if (accepted && items[0]?.found) finish(items[0].found);
  }

  function finish(found: Found | undefined): void {
    resolve(found);
    newest++;
    picker.dispose();
  }

  picker.onDidChangeValue(search);
  picker.onDidAccept(() => {
    // The rows are still those of an earlier query, so Enter means the first result of this one.
    if (picker.busy) accepted = true;
    else finish(picker.selectedItems[0]?.found);
  });
  picker.onDidHide(() => finish(undefined));
  picker.show();
  void search("");
  return promise;
}

async function find(host: Host, query: string): Promise<FoundItem[]> {
  const requests = query ? [{ query }] : folders().map((cwd) => ({ cwd, attentionFirst: true }));
  const replies = await Promise.all(requests.map((params) => host.request("thread/list", params)));
  return replies.flatMap(({ threads, matches }) =>
    threads.map((thread) => {
      const match = matches?.find(({ threadId }) => threadId === thread.id);
      return {
        found: match ? { ...match, query } : { threadId: thread.id },
        label: escapeLabel(listTitle(thread, threads)),
        description: describe(thread),
        detail: match && escapeLabel(match.snippet.replace(/\s+/g, " ")),
        iconPath: threadIcon(thread),
        alwaysShow: true,
      };
    }),
  );
}
