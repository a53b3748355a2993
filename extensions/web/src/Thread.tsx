import { baseName, titleOf } from "@threadhost/shared/format";
import type { Thread } from "@threadhost/shared/protocol";
import { ConversationView } from "@threadhost/shared/view";
import { HostMessage, Icon, IconButton } from "@threadhost/shared/view/controls";
import { Usage } from "@threadhost/shared/view/Frame";
import type { App, NewThread } from "./app";
import { Bar, Offline } from "./Bar";
import { useEvent } from "./hooks";
import { projectOf } from "./Inbox";
import type { ThreadCommands } from "./threadCommands";

/** The shared conversation view, with this client's header and first page. */
export function ThreadScreen({ app, commands, covered }: { app: App; commands: ThreadCommands; covered: boolean }) {
  const { host, router, dialogs } = app;
  const header = (thread: Thread | undefined) => (
    <Bar
      back={["Back to the threads", () => router.up({ screen: "inbox" })]}
      title={thread ? titleOf(thread) : router.route.threadId ? "Loading…" : "New thread"}
      subtitle={thread && `${baseName(projectOf(thread))} · ${thread.agent}`}
    >
      {thread?.usage && <Usage usage={thread.usage} />}
      {thread && (
        <IconButton
          icon="kebab-vertical"
          label="Thread actions"
          onClick={() => dialogs.attempt(() => commands.menu(thread))}
        />
      )}
    </Bar>
  );
  return (
    <section class="screen conversation" inert={covered}>
      <ConversationView
        header={header}
        banner={(error) => <Offline host={host} error={error} inThread={!!router.route.threadId} />}
        welcome={(thread) => <Start app={app} thread={thread} />}
      />
    </section>
  );
}

/** The choice of where a thread works, which is open until its first prompt. */
function Start({ app: { newThread, navigator, dialogs }, thread }: { app: App; thread?: Thread }) {
  useEvent(newThread, "change");
  const project = thread ? projectOf(thread) : newThread.project;
  const inWorktree = thread ? !!thread.worktree : newThread.inWorktree;
  const projects = [...new Set([...newThread.projects, ...(project ? [project] : [])])];
  const label = (path: string) =>
    projects.filter((other) => baseName(other) === baseName(path)).length > 1 ? path : baseName(path);

  /** A thread's folder never changes, so one that typing has made gives way to another. */
  function change(choice: Parameters<NewThread["set"]>[0]): void {
    newThread.set({ chosen: project, inWorktree, ...choice });
    navigator.moveDraftToBlank();
    if (navigator.current.draft.text) dialogs.attempt(() => navigator.current.prepare());
  }

  return (
    <main class="welcome">
      <div class="start">
        <label class="field">
          <span>Project</span>
          <select value={project} onChange={(event) => change({ chosen: event.currentTarget.value })}>
            {projects.map((path) => (
              <option key={path} value={path}>
                {label(path)}
              </option>
            ))}
          </select>
          <small>To add a project, start a thread in it from a terminal or an editor.</small>
        </label>
        <label class="choice">
          <input
            type="checkbox"
            checked={inWorktree}
            onChange={(event) => change({ inWorktree: event.currentTarget.checked })}
          />
          <span>
            In a worktree<small>It gets a branch and a folder of its own, and you land its work.</small>
          </span>
        </label>
        {thread?.worktree?.notes?.map((note) => (
          <p key={note} class="notice">
            <Icon name="info" />
            <HostMessage text={note} />
          </p>
        ))}
      </div>
    </main>
  );
}
