import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useErrorBoundary, useId, useState } from "preact/hooks";
import { messageOf } from "../format";
import type { Actions, Reveal } from "../messages";
import { dispatch } from "./store";

export function Icon({ name, label }: { name: string; label?: string }) {
  const classes = `codicon codicon-${name}${name === "loading" ? " codicon-modifier-spin" : ""}`;
  return label ? (
    <i class={classes} role="img" aria-label={label} title={label} />
  ) : (
    <i class={classes} aria-hidden="true" />
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: (event: MouseEvent) => void;
  kind?: string;
  disabled?: boolean;
}

export function IconButton({ icon, label, onClick, kind = "", disabled }: IconButtonProps) {
  return (
    <button type="button" class={`icon ${kind}`} title={label} aria-label={label} onClick={onClick} disabled={disabled}>
      <Icon name={icon} />
    </button>
  );
}

/** A button that runs one of the client's commands. */
export function Command({
  name,
  kind,
  children,
}: {
  name: Actions["command"]["name"];
  kind: string;
  children: string;
}) {
  return (
    <button type="button" class={kind} onClick={() => dispatch("command", { name })}>
      {children}
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text: () => string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => {
    dispatch("copy", { text: text() });
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return <IconButton icon={copied ? "check" : "copy"} label={label} onClick={copy} />;
}

/** The search that led to this row, which must then hide nothing. */
export const SearchMatch = createContext<Reveal | undefined>(undefined);

interface DisclosureProps {
  kind: string;
  summary: ComponentChildren;
  /** Shown beside the summary, outside its button. */
  beside?: ComponentChildren;
  /** Whether it is open until the user decides. */
  open?: boolean;
  /** Called only while it is open. Leave out if there is nothing to show. */
  body?: () => ComponentChildren;
}

export function Disclosure({ kind, summary, beside, open = false, body }: DisclosureProps) {
  const match = useContext(SearchMatch);
  const [chosen, choose] = useState<{ open: boolean; match?: Reveal }>();
  const id = useId();
  const shown = !!body && ((!!match && match !== chosen?.match) || (chosen?.open ?? open));
  return (
    <div class={`disclosure ${kind}`}>
      <div class="line">
        {body ? (
          <button
            type="button"
            class="summary"
            aria-expanded={shown}
            aria-controls={id}
            onClick={() => choose({ open: !shown, match })}
          >
            {summary}
            <Icon name={shown ? "chevron-down" : "chevron-right"} />
          </button>
        ) : (
          <span class="summary">{summary}</span>
        )}
        {beside}
      </div>
      {shown && (
        <div class="body" id={id}>
          {body()}
        </div>
      )}
    </div>
  );
}

/** The time in Unix seconds, renewed each second. */
export function useClock(): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now() / 1000;
}

/** Whether the keyboard is on the screen, where it has no Shift+Enter and covers half of the page. */
export const isTouch = (): boolean => matchMedia("(pointer: coarse)").matches;

export function focusComposer(): void {
  if (!isTouch()) document.querySelector<HTMLElement>(".composer textarea")?.focus();
}

/** A sentence from the host, which quotes commands and keys in backticks. */
export const HostMessage = ({ text }: { text: string }) => (
  <span class="sentence">
    {text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}
  </span>
);

/** A boundary that keeps one part's rendering error from the rest. Agents' JSON reaches the view unchecked. */
export function ErrorBoundary({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary() as [unknown, unknown];
  return error ? <p class="notice">This part could not be shown: {messageOf(error)}</p> : <>{children}</>;
}

/** The line that an approval or a question leaves once it is closed. */
export function Outcome({ good, word, subject }: { good: boolean; word: string; subject: string }) {
  return (
    <p class="outcome" title={`${word}: ${subject}`}>
      <Icon name={good ? "pass" : "circle-slash"} />
      <span class="clip">
        {word}: {subject}
      </span>
    </p>
  );
}
