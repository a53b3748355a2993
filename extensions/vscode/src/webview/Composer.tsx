import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { baseName } from "../shared/format";
import type { Surroundings } from "../shared/messages";
import type { Turn } from "../shared/protocol";
import { triggerAt } from "./completion";
import { Attachment, attachmentLabel } from "./Content";
import { Menu, type MenuItem, useMenu } from "./Menu";
import { Contained, Icon, IconButton } from "./parts";
import { Settings } from "./Settings";
import { act, type Model } from "./store";

const MAX_IMAGE_MB = 5;

export function Composer({
  model,
  surroundings,
  running,
}: {
  model: Model;
  surroundings: Surroundings;
  running?: Turn;
}) {
  const { aside, state, files } = model;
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
    if (trigger?.mark === "@") act("findFiles", { query: trigger.query });
  }, [trigger?.mark, trigger?.query]);

  function onInput(): void {
    const { value, selectionEnd } = box.current!;
    setText(value);
    setCaret(selectionEnd);
    setProblem(undefined);
    act("type", { text: value });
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
        act("attach", { block: { type: "resource_link", uri, name: path } });
      },
    }));
  }

  const sendable = text.trim() !== "" || aside.attachments.length > 0;
  function send(interrupt: boolean): void {
    if (!sendable) return;
    act("send", { text, interrupt });
    setText("");
    setCaret(undefined);
    box.current?.focus();
  }
  const stop = () => running && act("cancel", { turnId: running.id });

  function onKeyDown(event: KeyboardEvent): void {
    if (menu.onKey(event) || event.isComposing) return;
    if (event.key === "Tab" && !event.shiftKey && menu.items.length) menu.items[menu.active]?.choose();
    else if (event.key === "Enter" && !event.shiftKey) send(event.ctrlKey || event.metaKey);
    else if (event.key === "Escape" && running) stop();
    else return;
    event.preventDefault();
  }

  function attachImages(event: Event, data: DataTransfer | null): void {
    for (const file of data?.files ?? []) {
      if (!file.type.startsWith("image/")) continue;
      event.preventDefault();
      if (file.size > MAX_IMAGE_MB * 2 ** 20) {
        setProblem(`${file.name} is over ${MAX_IMAGE_MB} MB, and was not attached.`);
        continue;
      }
      const reader = new FileReader();
      reader.onload = () =>
        act("attach", {
          block: { type: "image", mimeType: file.type, data: (reader.result as string).replace(/^[^,]*,/, "") },
        });
      reader.readAsDataURL(file);
    }
  }

  const selection = surroundings.selection;
  const offerSelection = selection && !aside.attachments.some((block) => attachmentLabel(block) === selection);
  const started = !!state && (state.turns.length > 0 || !!state.thread.worktree || !!state.thread.forkedFrom);
  return (
    <div
      class="composer"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => attachImages(event, event.dataTransfer)}
    >
      <Menu label={trigger?.mark === "/" ? "Commands" : "Files"} menu={menu} />
      {(offerSelection || aside.attachments.length > 0) && (
        <div class="chips">
          {aside.attachments.map((block, at) => (
            <Attachment key={at} block={block} onRemove={() => act("detach", { at })} />
          ))}
          {offerSelection && (
            <span class="chip offer">
              <button
                type="button"
                title="Add the selection"
                aria-label={`Add the selection, ${selection}`}
                onClick={() => act("attachSelection", {})}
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
        placeholder={running ? "Queue a follow-up, or Esc to stop" : "Message (@ for files, / for commands)"}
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
        <Contained>
          <Settings thread={state?.thread} agent={aside.agent} agents={surroundings.agents} started={started} />
        </Contained>

        {running && sendable && (
          <IconButton icon="zap" label="Interrupt and send (Ctrl+Enter)" onClick={() => send(true)} />
        )}
        {running && <IconButton kind="stop" icon="debug-stop" label="Stop (Esc)" onClick={stop} />}
        {(!running || sendable) && (
          <IconButton
            kind="send"
            icon="arrow-up"
            label={running ? "Queue (Enter)" : "Send (Enter)"}
            disabled={!sendable}
            onClick={() => send(false)}
          />
        )}
      </div>
    </div>
  );
}
