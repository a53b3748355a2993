import { count, listTitle, statusOf } from "../format";
import type { ConnectionStatus, ViewContext } from "../messages";
import type { Thread } from "../protocol";
import { Command, HostMessage, Icon } from "./controls";
import { dispatch } from "./store";

export function Welcome({ context, thread }: { context: ViewContext; thread?: Thread }) {
  const { recent, agents, stranded } = context;
  return (
    <main class="welcome">
      <div class="greeting">
        <Icon name="comment-discussion" />
        <h1>{thread?.title || "Start a thread"}</h1>
        <p>It goes on when you close this window, and you can pick it up in the terminal or another editor.</p>
        {thread?.worktree?.notes?.map((note) => (
          <p key={note} class="notice">
            <Icon name="info" />
            <HostMessage text={note} />
          </p>
        ))}
        {!thread?.worktree && recent.length > 0 && (
          <Command name="newWorktreeThread" kind="link">
            Or start one in a worktree
          </Command>
        )}
        {stranded > 0 && !thread && (
          <p>
            Did this project move? The folder of {count(stranded, "thread")} is gone.{" "}
            <Command name="continueMoved" kind="link">
              Continue one here
            </Command>
          </p>
        )}
        {!recent.length && !thread?.worktree && agents.some(({ name }) => name === "demo") && (
          <div class="buttons">
            <button
              type="button"
              class="secondary"
              title="A short tour that needs no account"
              onClick={() => dispatch("tryDemo", {})}
            >
              Try the Demo Agent
            </button>
            <Command name="checkAgent" kind="secondary">
              Log In to an Agent
            </Command>
          </div>
        )}
      </div>
      {recent.length > 0 && (
        <nav aria-label="Recent threads">
          <div class="line">
            <h2>Recent</h2>
            <Command name="search" kind="link">
              Search all
            </Command>
          </div>
          {recent.map((other) => (
            <button
              key={other.id}
              type="button"
              class={`line ${other.attention ?? ""}`}
              onClick={() => dispatch("openThread", { threadId: other.id })}
            >
              <Icon name={statusOf(other).icon ?? "comment"} />
              <span class="clip">{listTitle(other, recent)}</span>
              <span class="muted">{statusOf(other).words}</span>
            </button>
          ))}
        </nav>
      )}
    </main>
  );
}

export function NotInstalled({ reason }: { reason?: string }) {
  return (
    <main class="welcome">
      <div class="greeting">
        <Icon name="desktop-download" />
        <h1>Install threadhost</h1>
        <p>{reason} It keeps your threads, and must be on the machine that the workspace is on.</p>
        <pre class="output">pipx install /path/to/checkout</pre>
        <div class="buttons">
          <Command name="install" kind="primary">
            Install…
          </Command>
          <Command name="settings" kind="secondary">
            Set Its Path
          </Command>
          <Command name="reconnect" kind="secondary">
            Try Again
          </Command>
        </div>
      </div>
    </main>
  );
}

export function NoFolder() {
  return (
    <main class="welcome">
      <div class="greeting">
        <Icon name="folder-opened" />
        <h1>A thread works in a folder</h1>
        <div class="buttons">
          <Command name="openFolder" kind="primary">
            Open Folder
          </Command>
        </div>
      </div>
    </main>
  );
}

export function ConnectionBanner({ connection, error }: { connection: ConnectionStatus; error?: string }) {
  if (connection.state !== "down" && !error) return null;
  return (
    <div class="banner" role="alert">
      <Icon name="debug-disconnect" />
      <span>
        {connection.state === "down" ? `Reconnecting. ${connection.reason}` : error}{" "}
        <Command name="reconnect" kind="link">
          Try now
        </Command>
        {" · "}
        <Command name="showLog" kind="link">
          Show the log
        </Command>
      </span>
    </div>
  );
}
