import { Landing, type LandingUi, worktreeOffers } from "@threadhost/shared/controller/landing";
import { baseName, titleOf } from "@threadhost/shared/format";
import type { Thread } from "@threadhost/shared/protocol";
import type { App } from "./app";

export type ThreadCommands = ReturnType<typeof threadCommands>;

/** What can be done to the open thread and to its worktree. */
export function threadCommands(app: App) {
  const { host, dialogs, router, threadActions, reverts, newThread } = app;
  const landing = new Landing(host, dialogs, landingUi(app));

  async function handOver({ id: threadId, agent: own }: Thread): Promise<void> {
    const others = newThread.agents.filter(({ name, available }) => available && name !== own);
    const chosen = await dialogs.choose(
      "Go on with another agent",
      "",
      others.map(({ name }) => ({ label: name })),
    );
    if (chosen) await threadActions.fork({ threadId, agent: chosen.label });
  }

  async function continueMoved({ id: threadId }: Thread): Promise<void> {
    const projects = newThread.projects.map((path) => ({ label: baseName(path), description: path }));
    const chosen = await dialogs.choose("Continue in a project", "", projects);
    if (chosen) await threadActions.fork({ threadId, cwd: chosen.description });
  }

  async function worktreeActions(thread: Thread): Promise<void> {
    const status = await host.request("worktree/status", { threadId: thread.id });
    const chosen = await dialogs.choose(status.branch, status.summary, worktreeOffers(status));
    if (chosen) await commands[chosen.name](thread);
  }

  async function menu(thread: Thread): Promise<void> {
    const { id: threadId } = thread;
    const rename = (title: string) => host.request("thread/configure", { threadId, title });
    const chosen = await dialogs.choose<{ icon: string; label: string; run: () => unknown }>(
      titleOf(thread),
      `${thread.agent} in ${thread.cwd}`,
      [
        { icon: "diff-multiple", label: "Review All Changes", run: () => router.go({ screen: "review", threadId }) },
        { icon: "redo", label: "Undo the Last Revert", run: () => reverts.undoLast(threadId) },
        { icon: "edit", label: "Rename…", run: () => dialogs.askText("Title", thread.title, "Rename", rename) },
        { icon: "repo-forked", label: "Fork", run: () => threadActions.fork({ threadId }) },
        { icon: "arrow-swap", label: "Go On with Another Agent…", run: () => handOver(thread) },
        { icon: "debug-disconnect", label: "Release the Agent", run: () => threadActions.release(thread) },
        { icon: "trash", label: "Delete…", run: () => threadActions.delete(thread) },
      ],
    );
    await chosen?.run();
  }

  const reviewWorktree = ({ id }: Thread) => router.go({ screen: "review", threadId: id, base: true });
  const commands = { ...landing.commands, reviewWorktree, worktreeActions, handOver, continueMoved, menu };
  return commands;
}

function landingUi({ host, dialogs, showThread }: App): LandingUi {
  return {
    showThread,
    askMessage: (title, proposed) => dialogs.askText(`${title}: commit message`, proposed, "Go On"),
    showOutput: (text) =>
      dialogs.show(
        "Output",
        <pre class="output" tabIndex={0}>
          {text}
        </pre>,
      ),
    openLink: (url) => open(url, "_blank", "noreferrer"),
    runStep(title, method, params) {
      const stop = new AbortController();
      const work = async (report: (text: string) => void) => {
        const listener = ({ threadId, text }: { threadId: string; text: string }) =>
          threadId === params.threadId && report(text);
        host.on("worktreeProgress", listener);
        try {
          return await host.request(method, params, stop.signal);
        } catch (error) {
          if (!stop.signal.aborted) throw error;
          return undefined;
        } finally {
          host.off("worktreeProgress", listener);
        }
      };
      return dialogs.withProgress(`${title}…`, work, { Cancel: () => stop.abort() });
    },
  };
}
