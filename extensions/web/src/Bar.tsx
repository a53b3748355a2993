import type { ComponentChildren } from "preact";
import { Icon, IconButton } from "@threadhost/shared/view/controls";
import type { Connection } from "./connection";
import { useEvent } from "./hooks";

interface Props {
  title: string;
  subtitle?: string;
  back?: [label: string, go: () => void];
  children?: ComponentChildren;
}

/** The top of a screen. */
export function Bar({ title, subtitle, back, children }: Props) {
  return (
    <header>
      {back && <IconButton kind="back" icon="arrow-left" label={back[0]} onClick={back[1]} />}
      <div class="titles">
        <h1 class="clip" title={title}>
          {title}
        </h1>
        {subtitle && <p class="clip muted">{subtitle}</p>}
      </div>
      {children}
    </header>
  );
}

/** Says that there is no connection, or else what went wrong on this screen. Only a thread's prompts can wait for one. */
export function Offline({ host, error, inThread }: { host: Connection; error?: string; inThread?: boolean }) {
  useEvent(host, "status");
  const { state, reason } = host.status;
  if (state !== "down" && !error) return null;
  const meanwhile = inThread ? "What you send waits here." : "Nothing can be sent from here for now.";
  return (
    <div class={`banner${state === "down" ? " offline" : ""}`} role="alert">
      <Icon name={state === "down" ? "debug-disconnect" : "warning"} />
      <span>
        {state === "down" ? `${reason} ${meanwhile}` : error}{" "}
        <button type="button" class="link" onClick={() => host.reconnect()}>
          Try now
        </button>
      </span>
    </div>
  );
}
