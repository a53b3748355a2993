import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { baseName } from "../format";
import type { Delivery, ViewContext } from "../messages";
import type { Turn } from "../protocol";
import { triggerAt } from "./completion";
import { Attachment, attachmentLabel } from "./Content";
import { Menu, type MenuItem, useMenu } from "./Menu";
import { ErrorBoundary, Icon, IconButton } from "./controls";
import { Settings } from "./Settings";
import { dispatch, type Model } from "./store";

const MAX_IMAGE_MB = 5;
/** The formats that the models take. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

function whyNotAttached({ name, type, size }: File): string | undefined {
  if (!IMAGE_TYPES.includes(type))
    return `${name} was not attached: only PNG, JPEG, GIF and WebP images can be. Mention a file with @ instead.`;
  return size > MAX_IMAGE_MB * 2 ** 20 ? `${name} is over ${MAX_IMAGE_MB} MB, and was not attached.` : undefined;
}

const deliveryFor = ({ ctrlKey, metaKey, altKey }: KeyboardEvent): Delivery =>
  ctrlKey || metaKey ? "interrupt" : altKey ? "queue" : "steer";

export function Composer({ model, context, running }: { model: Model; context: ViewContext; running?: Turn }) {
  const { draftState, state, files } = model;
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(model.text.value);
  const [caret, setCaret] = useState<number>();
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => setText(model.text.value), [model.text]);
  useLayoutEffect(() => void (model.focus && box.current?.focus()), [model.focus]);

  const trigger = caret === undefined ? undefined : triggerAt(text, caret);
  const menu = useMenu(completions(), () => setCaret(undefined));
  useLayoutEffect(() => {
    menu.setActive(0);
    if (trigger?.mark === "@") dispatch("findFiles", { query: trigger.query });
  }, [trigger?.mark, trigger?.query]);

  function onInput(): void {
    const { value, selectionEnd } = box.current!;
    setText(value);
    setCaret(selectionEnd);
    setProblem(undefined);
    dispatch("type", { text: value });
  }

  function insert(words: string, start: number): void {
    box.current!.focus();
    box.current!.setRangeText(words, start, box.current!.selectionEnd, "end");
    onInput();
  }

  function completions(): MenuItem[] {
    if (trigger?.mark === "/") {
      return (state?.thread.commands ?? [])
        .filter(({ name }) => name.toLowerCase().includes(trigger.query.toLowerCase()))
        .sort((a, b) => Number(b.name.startsWith(trigger.query)) - Number(a.name.startsWith(trigger.query)))
        .map(({ name, description, input }) => ({
          label: `/${name} ${input?.hint ?? ""}`,
          detail: description,
          choose: () => insert(`/${name} `, 0),
        }));
    }
    if (!trigger || !files) return [];
    return files.files.map(({ path, uri }) => ({
      icon: "file",
      label: baseName(path),
      detail: path.slice(0, -baseName(path).length),
      choose() {
        // The list may still be the one for fewer letters.
        if (files.query !== trigger.query) return;
        insert(`@${path} `, trigger.start);
        dispatch("attach", { block: { type: "resource_link", uri, name: path } });
      },
    }));
  }

  const sendable = text.trim() !== "" || draftState.attachments.length > 0;
  function send(delivery: Delivery): void {
    if (!sendable) return;
    dispatch("send", { text, delivery });
    setText("");
    setCaret(undefined);
    box.current?.focus();
  }
  const stop = () => running && dispatch("stop", {});

  function onKeyDown(event: KeyboardEvent): void {
    if (menu.onKey(event) || event.isComposing) return;
    if (event.key === "Tab" && !event.shiftKey && menu.items.length) menu.items[menu.active]?.choose();
    else if (event.key === "Enter" && !event.shiftKey) send(deliveryFor(event));
    else if (event.key === "Escape" && running) stop();
    else return;
    event.preventDefault();
  }

  function attachImages(event: Event, data: DataTransfer | null): void {
    const files = [...(data?.files ?? [])];
    // Text that comes with the files is pasted as usual.
    if (files.length && !(event.type === "paste" && data?.getData("text/plain"))) event.preventDefault();
    // Pasted text clears the problem, so it is set after that.
    const problems = files.flatMap((file) => whyNotAttached(file) ?? []);
    if (problems.length) setTimeout(() => setProblem(problems.join(" ")));
    for (const file of files.filter((file) => !whyNotAttached(file))) {
      const reader = new FileReader();
      reader.onload = () =>
        dispatch("attach", {
          block: { type: "image", mimeType: file.type, data: (reader.result as string).replace(/^[^,]*,/, "") },
        });
      reader.readAsDataURL(file);
    }
  }

  const selection = context.selection;
  const offerSelection = selection && !draftState.attachments.some((block) => attachmentLabel(block) === selection);
  const started = !!state && (state.turns.length > 0 || !!state.thread.worktree || !!state.thread.forkedFrom);
  const steerable = !!running && !!state?.thread.steerable;
  const [placeholder, sendLabel] = steerable
    ? ["Steer this turn (Alt+Enter queues, Esc stops)", "Steer (Enter)"]
    : running
      ? ["Queue a follow-up, or Esc to stop", "Queue (Enter)"]
      : ["Message (@ for files, / for commands)", "Send (Enter)"];
  return (
    <div
      class="composer"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => attachImages(event, event.dataTransfer)}
    >
      <Menu label={trigger?.mark === "/" ? "Commands" : "Files"} menu={menu} />
      {(offerSelection || draftState.attachments.length > 0) && (
        <div class="chips">
          {draftState.attachments.map((block, at) => (
            <Attachment key={at} block={block} onRemove={() => dispatch("detach", { at })} />
          ))}
          {offerSelection && (
            <span class="chip offer">
              <button
                type="button"
                title="Add the selection"
                aria-label={`Add the selection, ${selection}`}
                onClick={() => dispatch("attachSelection", {})}
              >
                <Icon name="add" />
                <span class="clip">{selection}</span>
              </button>
            </span>
          )}
        </div>
      )}
      <textarea
        ref={box}
        rows={2}
        value={text}
        aria-label="Prompt"
        aria-autocomplete="list"
        placeholder={placeholder}
        {...menu.aria}
        onInput={onInput}
        onKeyDown={onKeyDown}
        onKeyUp={(event) => /Left|Right|Home|End/.test(event.key) && setCaret(undefined)}
        onClick={() => setCaret(undefined)}
        onBlur={() => setCaret(undefined)}
        onPaste={(event) => attachImages(event, event.clipboardData)}
      />
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
      <div class="toolbar">
        <ErrorBoundary>
          <Settings thread={state?.thread} agent={draftState.agent} agents={context.agents} started={started} />
        </ErrorBoundary>

        {steerable && sendable && <IconButton icon="indent" label="Queue (Alt+Enter)" onClick={() => send("queue")} />}
        {running && sendable && (
          <IconButton icon="zap" label="Interrupt and send (Ctrl+Enter)" onClick={() => send("interrupt")} />
        )}
        {running && <IconButton kind="stop" icon="debug-stop" label="Stop (Esc)" onClick={stop} />}
        {(!running || sendable) && (
          <IconButton
            kind="send"
            icon="arrow-up"
            label={sendLabel}
            disabled={!sendable}
            onClick={() => send("steer")}
          />
        )}
      </div>
    </div>
  );
}
