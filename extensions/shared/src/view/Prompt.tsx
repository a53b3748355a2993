import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { OutgoingPrompt } from "../messages";
import { promptAttachments, promptText, type Steer, type Turn } from "../protocol";
import { Attachment } from "./Content";
import { Disclosure, focusComposer, Icon, IconButton, isTouch } from "./controls";
import { dispatch } from "./store";
import { Whole } from "./Whole";

const ORIGINS = {
  editor: ["window", "From another editor"],
  cli: ["terminal", "From the terminal"],
  sync: ["cloud", "From the orchestrator"],
  transcript: ["history", "From the agent's own session"],
} as const;

function PromptBox({
  item,
  above,
  children,
}: {
  item: Turn | Steer | OutgoingPrompt;
  above?: ComponentChildren;
  children?: ComponentChildren;
}) {
  const { prompt } = item;
  const attachments = promptAttachments(prompt);
  return (
    <section class="prompt">
      <h2 class="visually-hidden">You: {promptText(prompt).slice(0, 60)}</h2>
      {above}
      <div class="text">{promptText(prompt)}</div>
      {attachments.length > 0 && (
        <div class="chips">
          <Whole item={"id" in item ? item : undefined}>
            {attachments.map((block, at) => (
              <Attachment key={at} block={block} />
            ))}
          </Whole>
        </div>
      )}
      {children}
    </section>
  );
}

export function Prompt({ turn, clientId }: { turn: Turn; clientId: string }) {
  const [editing, setEditing] = useState(false);
  if (turn.origin === "agent")
    return (
      <h2 class="own-turn">
        <Icon name="hubot" />
        The agent went on by itself
      </h2>
    );
  if (editing)
    return (
      <PromptEditor
        turn={turn}
        onClose={() => {
          setEditing(false);
          focusComposer();
        }}
      />
    );
  const [icon, words] = ORIGINS[turn.origin] ?? ORIGINS.editor;
  const origin = turn.clientId !== clientId && (
    <div class="origin">
      <Icon name={icon} />
      {words}
      {turn.origin === "editor" && turn.clientName && ` (${turn.clientName})`}
    </div>
  );
  return (
    <PromptBox item={turn} above={origin}>
      <IconButton kind="corner" icon="edit" label="Edit this prompt" onClick={() => setEditing(true)} />
    </PromptBox>
  );
}

/** A message that joined a running turn. */
export function SteerPrompt({ steer }: { steer: Steer }) {
  const above = (
    <div class="origin">
      <Icon name="debug-step-into" />
      Sent during the turn
    </div>
  );
  return <PromptBox item={steer} above={above} />;
}

function PromptEditor({ turn, onClose }: { turn: Turn; onClose: () => void }) {
  const [text, setText] = useState(promptText(turn.prompt));
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  // It stays open, with its text, until the view moves to the fork: the user can still back out of the revert.
  const send = () => text.trim() && dispatch("editPrompt", { turnId: turn.id, text });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") onClose();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || isTouch()) return;
    event.preventDefault();
    send();
  };
  return (
    <section class="prompt editing">
      <textarea
        ref={box}
        aria-label="Edited prompt"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="buttons">
        <button type="button" class="primary" disabled={!text.trim()} onClick={send}>
          Send in a Fork
        </button>
        <button type="button" class="secondary" onClick={onClose}>
          Cancel
        </button>
      </div>
    </section>
  );
}

/** A prompt that was cancelled before it ran, folded to one line. */
export function WithdrawnPrompt({ turn }: { turn: Turn }) {
  const summary = (
    <>
      <Icon name="circle-slash" />
      <span class="clip">Withdrawn: {promptText(turn.prompt)}</span>
    </>
  );
  return <Disclosure kind="withdrawn" summary={summary} body={() => <PromptBox item={turn} />} />;
}

export function UnsentPrompt({ item }: { item: OutgoingPrompt }) {
  const { turnId, error } = item;
  return (
    <>
      <PromptBox item={item} />
      {error ? (
        <div class="failure" role="alert">
          <p>
            <Icon name="error" />
            <span>Not sent. {error}</span>
          </p>
          <div class="buttons">
            <button type="button" class="primary" onClick={() => dispatch("resend", { turnId })}>
              Send Again
            </button>
            <button type="button" class="secondary" onClick={() => dispatch("editUnsent", { turnId })}>
              Edit
            </button>
          </div>
        </div>
      ) : (
        <p class="progress">
          <Icon name="loading" />
          Sending…
        </p>
      )}
    </>
  );
}
