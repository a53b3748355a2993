import { useEffect, useState } from "preact/hooks";
import { baseName, listTitle, statusOf, summaryOf } from "@threadhost/shared/format";
import type { Match, Thread } from "@threadhost/shared/protocol";
import { Icon, IconButton } from "@threadhost/shared/view/controls";
import type { App } from "./app";
import { Bar, Offline } from "./Bar";
import { useEvent, useLoaded } from "./hooks";
import { hrefOf } from "./routes";

const PAUSE_IN_TYPING_MS = 200;
const MOST_MATCHES = 50;

export const projectOf = ({ worktree, cwd }: Thread): string => worktree?.repository ?? cwd;

/** Every thread: those that need the user, and then the others by project. */
export function Inbox({ app }: { app: App }) {
  const { host, threads, router } = app;
  const [query, setQuery] = useState("");
  return (
    <nav class="screen inbox" aria-label="Threads">
      <Bar title="Threads">
        <IconButton icon="settings-gear" label="This device" onClick={() => router.go({ screen: "device" })} />
      </Bar>
      <Offline host={host} />
      <div class="list">
        {query.trim() ? <Matches app={app} query={query.trim()} /> : <Groups app={app} />}
        {!query && threads.hasMore && (
          <button type="button" class="link" onClick={() => void threads.loadMore()}>
            Show older threads
          </button>
        )}
      </div>
      <div class="actions">
        <input
          type="search"
          aria-label="Search all threads"
          placeholder="Search"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        <button type="button" class="primary" onClick={() => router.go({ screen: "new" })}>
          New Thread
        </button>
      </div>
    </nav>
  );
}

function Groups({ app }: { app: App }) {
  const { all, loaded } = app.threads;
  const groups = Map.groupBy(all, (thread) => (thread.attention ? "" : projectOf(thread)));
  if (loaded && !all.length) return <p class="muted">There are no threads yet.</p>;
  return (
    <>
      {[...groups].map(([project, threads]) => (
        <section key={project}>
          <h2 class="clip" title={project}>
            {project ? baseName(project) : "Needs you"}
          </h2>
          {threads.map((thread) => (
            <Row key={thread.id} app={app} thread={thread} title={listTitle(thread, threads)} withProject={!project} />
          ))}
        </section>
      ))}
    </>
  );
}

function Matches({ app, query: typed }: { app: App; query: string }) {
  const [query, setQuery] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(setQuery, PAUSE_IN_TYPING_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);
  const connections = useEvent(app.host, "ready");
  const { value, error } = useLoaded(
    () => app.host.request("thread/list", { query, limit: MOST_MATCHES }),
    [query, connections],
  );
  if (error)
    return (
      <p class="problem" role="alert">
        {error}
      </p>
    );
  return (
    <section aria-label="Search results">
      {value?.threads.map((thread, at) => (
        <Row
          key={thread.id}
          app={app}
          thread={thread}
          title={listTitle(thread, value.threads)}
          match={value.matches?.[at]}
          query={query}
          withProject
        />
      ))}
      {value && !value.threads.length && <p class="muted">No thread has all these words.</p>}
      {value?.nextCursor && <p class="muted">These are the newest {MOST_MATCHES}. Add a word to find others.</p>}
    </section>
  );
}

interface RowProps {
  app: App;
  thread: Thread;
  title: string;
  withProject: boolean;
  match?: Match;
  query?: string;
}

function Row({ app, thread, title, withProject, match, query }: RowProps) {
  const place = match?.entryId ?? match?.turnId;
  function open(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    app.dialogs.attempt(async () => {
      await app.showThread(thread.id);
      if (place) await app.navigator.reveal(place, query);
    });
  }
  return (
    <a
      class={`thread ${thread.attention ?? ""}`}
      href={hrefOf({ screen: "thread", threadId: thread.id })}
      aria-current={app.router.route.threadId === thread.id ? "page" : undefined}
      onClick={open}
    >
      <Icon name={statusOf(thread).icon ?? "comment"} />
      <span class="clip">{title}</span>
      <small class="clip">
        {withProject && `${baseName(projectOf(thread))} · `}
        {summaryOf(thread)}
      </small>
      {match && <small class="snippet">{match.snippet}</small>}
    </a>
  );
}
