import * as vscode from "vscode";
import { count, escapeLabel, listTitle, statusOf, summaryOf } from "@threadhost/shared/format";
import type { Thread } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import { commands, setContext, whenDifferent } from "../ui";

type Row = Thread | "more";

const AGES_REFRESH_MS = 60_000;

/** The Threads view. */
export function threadTree(app: App): vscode.Disposable {
  const { threads, panel, navigator } = app;
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<Row>("threadhost.threads", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (parent) => (parent ? [] : [...threads.all, ...(threads.hasMore ? (["more"] as const) : [])]),
      getParent: () => undefined,
      getTreeItem: (row) => (row === "more" ? moreItem() : threadItem(row, listTitle(row, threads.all))),
    },
  });

  function selectCurrent(): void {
    const current = threads.get(navigator.current.threadId);
    const selected = view.selection.some((row) => row !== "more" && row.id === current?.id);
    // A row can be gone again by the time that the tree has drawn it.
    if (current && view.visible && !selected) view.reveal(current).then(undefined, () => undefined);
  }

  const redraw = whenDifferent(() => changed.fire());
  let currentWasListed = false;
  threads.on("change", () => {
    const waiting = threads.all.filter(({ attention }) => attention).length;
    view.badge = waiting ? { value: waiting, tooltip: `${count(waiting, "thread")} waiting for you` } : undefined;
    panel.setBadge(view.badge);
    setContext("stranded", threads.stranded.length > 0);
    redraw([threads.all, threads.hasMore]);
    // A new thread is listed only from its first prompt on.
    const listed = !!threads.get(navigator.current.threadId);
    if (listed && !currentWasListed) selectCurrent();
    currentWasListed = listed;
  });
  navigator.on("moved", () => void threads.refresh().then(selectCurrent));
  const clock = setInterval(() => view.visible && changed.fire(), AGES_REFRESH_MS);

  return vscode.Disposable.from(
    view,
    changed,
    { dispose: () => clearInterval(clock) },
    view.onDidChangeVisibility(selectCurrent),
    vscode.workspace.onDidChangeWorkspaceFolders(() => threads.refresh()),
    commands({
      showThread: (threadId: string) => showThread(app, threadId),
      loadMoreThreads: () => threads.loadMore(),
    }),
  );
}

const ATTENTION_COLOURS = {
  waiting: "list.warningForeground",
  failed: "list.errorForeground",
  completed: "testing.iconPassed",
};

export function threadIcon(thread: Thread): vscode.ThemeIcon {
  const { icon = thread.worktree ? "git-branch" : thread.forkedFrom ? "repo-forked" : "comment" } = statusOf(thread);
  const colour = thread.attention && new vscode.ThemeColor(ATTENTION_COLOURS[thread.attention]);
  return new vscode.ThemeIcon(icon === "loading" ? "loading~spin" : icon, colour);
}

export const describe = (thread: Thread): string => escapeLabel(summaryOf(thread));

function threadItem(thread: Thread, title: string): vscode.TreeItem {
  return {
    id: thread.id,
    label: escapeLabel(title),
    description: describe(thread),
    tooltip: [title, describe(thread), thread.cwd].join("\n"),
    accessibilityInformation: { label: `${title}, ${describe(thread)}` },
    iconPath: threadIcon(thread),
    contextValue: thread.worktree && !thread.worktree.removed ? "thread worktree" : "thread",
    command: { title: "Show", command: "threadhost.showThread", arguments: [thread.id] },
  };
}

const moreItem = (): vscode.TreeItem => ({
  label: "Older threads…",
  iconPath: new vscode.ThemeIcon("ellipsis"),
  command: { title: "Load more", command: "threadhost.loadMoreThreads" },
});
