import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { baseName, messageOf } from "../format";
import type { Delivery, ViewContext } from "../messages";
import type { Turn } from "../protocol";
import { triggerAt } from "./completion";
import { Attachment, attachmentLabel } from "./Content";
import { IMAGE_TYPES, imageBlock, shrink, whyNotAttached } from "./images";
import { Menu, type MenuItem, useMenu } from "./Menu";
import { ErrorBoundary, Icon, IconButton, isTouch } from "./controls";
import { Settings } from "./Settings";
import { dispatch, type Model } from "./store";

const deliveryFor = ({ ctrlKey, metaKey, altKey }: KeyboardEvent): Delivery =>
  ctrlKey || metaKey ? "interrupt" : altKey ? "queue" : "steer";

export function Composer({ model, context, running }: { model: Model; context: ViewContext; running?: Turn }) {
  const { draftState, state, files } = model;
  const box = useRef<HTMLTextAreaElement>(null);
  const photos = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(model.text.value);
  const [caret, setCaret] = useState<number>();
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => setText(model.text.value), [model.text]);
  useLayoutEffect(() => void (model.focus && !isTouch() && box.current?.focus()), [model.focus]);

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
    if (!isTouch()) box.current?.focus();
  }
  const stop = () => running && dispatch("stop", {});

  function onKeyDown(event: KeyboardEvent): void {
    if (menu.onKey(event) || event.isComposing) return;
    if (event.key === "Tab" && !event.shiftKey && menu.items.length) menu.items[menu.active]?.choose();
    else if (event.key === "Enter" && !event.shiftKey && (!isTouch() || event.ctrlKey || event.metaKey))
      send(deliveryFor(event));
    else if (event.key === "Escape" && running) stop();
    else return;
    event.preventDefault();
  }

  function attachImages(event: Event, data: DataTransfer | null): void {
    const files = [...(data?.files ?? [])];
    // Text that comes with the files is pasted as usual.
    if (files.length && !(event.type === "paste" && data?.getData("text/plain"))) event.preventDefault();
    attachFiles(files);
  }

  function attachFiles(given: File[]): void {
    const attach = async () => {
      // Away from the desk, an image is a camera's, and goes over a slow link.
      const files = context.inEditor ? given : await Promise.all(given.map(shrink));
      for (const file of files) if (!whyNotAttached(file)) dispatch("attach", { block: await imageBlock(file) });
      const problems = files.flatMap((file) => whyNotAttached(file) ?? []);
      return [...problems, ...(problems.length && context.inEditor ? ["Mention a file with @ instead."] : [])].join(
        " ",
      );
    };
    // Pasted text clears the problem, so it is set after that.
    void attach()
      .catch(messageOf)
      .then((words) => words && setTimeout(() => setProblem(words)));
  }

  const selection = context.selection;
  const offerSelection = selection && !draftState.attachments.some((block) => attachmentLabel(block) === selection);
  const started = !!state && (state.turns.length > 0 || !!state.thread.worktree || !!state.thread.forkedFrom);
  const steerable = !!running && !!state?.thread.steerable;
  const marks = context.inEditor ? "@ for files, / for commands" : "/ for commands";
  const [placeholder, keys, sendLabel] = steerable
    ? ["Steer this turn", " (Alt+Enter queues, Esc stops)", "Steer (Enter)"]
    : running
      ? ["Queue a follow-up", ", or Esc to stop", "Queue (Enter)"]
      : [`Message (${marks})`, "", "Send (Enter)"];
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
        placeholder={isTouch() ? placeholder : placeholder + keys}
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
        {!context.inEditor && (
          <>
            <input
              ref={photos}
              type="file"
              accept={IMAGE_TYPES.join()}
              multiple
              hidden
              onChange={({ currentTarget: input }) => {
                attachFiles([...(input.files ?? [])]);
                input.value = "";
              }}
            />
            <IconButton icon="device-camera" label="Attach a photo" onClick={() => photos.current?.click()} />
          </>
        )}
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
