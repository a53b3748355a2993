import { EventEmitter } from "eventemitter3";
import { ReviewedChanges } from "@threadhost/shared/controller/changes";
import { Comments } from "@threadhost/shared/controller/comments";
import { Navigator } from "@threadhost/shared/controller/navigator";
import { Outbox } from "@threadhost/shared/controller/outbox";
import { Presence } from "@threadhost/shared/controller/presence";
import { Reverts } from "@threadhost/shared/controller/revert";
import { ThreadActions } from "@threadhost/shared/controller/threadActions";
import { ThreadList } from "@threadhost/shared/controller/threadList";
import { WorktreeState } from "@threadhost/shared/controller/worktreeState";
import type { AgentInfo } from "@threadhost/shared/protocol";
import type { Connection } from "./connection";
import type { WebDialogs } from "./dialogs";
import { Router } from "./routes";
import type { BrowserState } from "./storage";

/** Where the next new thread works, and what there is to choose from. */
export class NewThread extends EventEmitter<{ change: [] }> {
  projects: string[] = [];
  agents: AgentInfo[] = [];
  chosen?: string;
  inWorktree = false;

  get project(): string | undefined {
    return this.projects.find((path) => path === this.chosen) ?? this.projects[0];
  }

  set(change: Partial<Pick<NewThread, "projects" | "agents" | "chosen" | "inWorktree">>): void {
    Object.assign(this, change);
    this.emit("change");
  }
}

export type App = ReturnType<typeof createApp>;

/** The controller's parts, kept in step with the address bar. */
export function createApp(host: Connection, persisted: BrowserState, dialogs: WebDialogs) {
  const [router, newThread] = [new Router(), new NewThread()];
  const logError = (error: unknown) => void (host.ready && console.warn(error));
  persisted.data.threadId = router.route.threadId;
  const navigator = new Navigator(
    {
      host,
      persisted,
      outbox: new Outbox(host, persisted),
      async folder() {
        // On a slow link, the user can type before the projects have come.
        if (!newThread.project) await loadChoices();
        return newThread.project ?? "";
      },
      worktree: () => ({ worktree: newThread.inWorktree }),
      logError,
    },
    dialogs.showError,
  );
  const reviewed = new ReviewedChanges(host, persisted);
  const comments = new Comments(host, reviewed, logError, () => navigator.current.threadId);
  const reverts = new Reverts(host, dialogs);
  const presence = new Presence(navigator);

  async function showThread(threadId: string): Promise<void> {
    router.go({ screen: "thread", threadId });
    await navigator.open(threadId);
  }

  async function loadChoices(): Promise<void> {
    const [{ projects }, { agents }] = await Promise.all([
      host.request("project/list", {}),
      host.request("agent/list", {}),
    ]);
    newThread.set({ projects, agents });
  }

  function reportPresence(): void {
    presence.set(!document.hidden && !!router.route.threadId, document.hasFocus());
  }

  function followRoute(): void {
    const { route } = router;
    dialogs.sheet?.cancel();
    if (route.threadId !== navigator.current.threadId) dialogs.attempt(() => navigator.open(route.threadId));
    reviewed.set(route.screen === "review" ? route : undefined);
    if (route.screen === "review" && host.ready) void reviewed.refresh();
    if (route.screen === "new" && host.ready) loadChoices().catch(logError);
    reportPresence();
  }

  router.on("change", followRoute);
  navigator.on("moved", () => {
    const { threadId } = navigator.current;
    if (threadId !== router.route.threadId)
      router.replace(threadId ? { screen: "thread", threadId } : { screen: "new" });
    if (host.ready) void comments.refresh();
  });
  navigator.on("gone", () => {
    const { text, attachments } = navigator.current.draft;
    const hasDraft = text || attachments.length;
    dialogs.tell("info", `That thread no longer exists.${hasDraft ? " What you typed is here." : ""}`);
    if (!hasDraft) router.up({ screen: "inbox" });
  });
  host.on("ready", () => void loadChoices().catch(logError));
  for (const name of ["focus", "blur", "visibilitychange"]) addEventListener(name, reportPresence);
  followRoute();

  return {
    host,
    dialogs,
    router,
    newThread,
    navigator,
    reviewed,
    comments,
    reverts,
    showThread,
    threads: new ThreadList(host, () => undefined, logError),
    worktree: new WorktreeState(navigator),
    threadActions: new ThreadActions(navigator, dialogs, reverts, showThread),
  };
}
