import { EventEmitter } from "eventemitter3";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Choice, Dialogs, Offers } from "@threadhost/shared/controller/dialogs";
import { messageOf } from "@threadhost/shared/format";
import { HostMessage, Icon, IconButton } from "@threadhost/shared/view/controls";
import { useEvent } from "./hooks";

const INFO_MS = 8000;
/** An undo that is missed here is still in the thread's menus. */
const OFFER_MS = 30_000;

export interface Toast {
  level: "info" | "warning" | "progress";
  text: string;
  offers?: Offers;
}

interface Sheet {
  title: string;
  body: ComponentChildren;
  cancel: () => void;
}

/** Questions as sheets that rise from the bottom, and messages as toasts. */
export class WebDialogs extends EventEmitter<{ change: [] }> implements Dialogs {
  sheet?: Sheet;
  readonly toasts = new Set<Toast>();

  confirm(question: string, detail: string, ...buttons: string[]): Promise<string | undefined> {
    return this.open<string>(question, (close) => (
      <>
        <p class="detail">{detail}</p>
        <div class="buttons">
          {buttons.map((label, at) => (
            <button key={label} type="button" class={at ? "secondary" : "primary"} onClick={() => close(label)}>
              {label}
            </button>
          ))}
          <button type="button" class="secondary" onClick={() => close()}>
            Cancel
          </button>
        </div>
      </>
    ));
  }

  choose<Item extends Choice & { icon?: string }>(
    title: string,
    hint: string,
    items: readonly Item[],
  ): Promise<Item | undefined> {
    return this.open<Item>(title, (close) => (
      <>
        {hint && <p class="detail">{hint}</p>}
        {items.map((item) => (
          <button key={item.label} type="button" class="option" onClick={() => close(item)}>
            {item.icon && <Icon name={item.icon} />}
            <span>
              {item.label}
              {item.description && <small>{item.description}</small>}
            </span>
          </button>
        ))}
      </>
    ));
  }

  /** Asks for text. If `save` fails, the sheet stays, with the text and the reason. */
  askText(
    title: string,
    value: string,
    button: string,
    save?: (text: string) => Promise<unknown>,
  ): Promise<string | undefined> {
    return this.open<string>(title, (close) => (
      <TextForm
        label={title}
        value={value}
        button={button}
        submit={async (text) => {
          await save?.(text);
          close(text);
        }}
      />
    ));
  }

  show(title: string, body: ComponentChildren): void {
    void this.open(title, () => body);
  }

  tell(level: "info" | "warning", text: string, offers: Offers = {}): void {
    for (const old of this.toasts) if (old.level === "info" || old.text === text) this.toasts.delete(old);
    const toast = this.add({ level, text, offers });
    if (level === "info") setTimeout(() => this.remove(toast), Object.keys(offers).length ? OFFER_MS : INFO_MS);
  }

  async withProgress<Result>(
    text: string,
    work: (report: (text: string) => void) => Promise<Result>,
    offers?: Offers,
  ): Promise<Result> {
    const toast = this.add({ level: "progress", text, offers });
    try {
      return await work((step) => this.add(Object.assign(toast, { text: step })));
    } finally {
      this.remove(toast);
    }
  }

  /** Runs what the user asked for, and shows why if it fails. */
  readonly attempt = (work: () => unknown): void => void (async () => await work())().catch(this.showError);
  readonly showError = (error: unknown): void => this.tell("warning", messageOf(error));

  remove(toast: Toast): void {
    this.toasts.delete(toast);
    this.emit("change");
  }

  private add(toast: Toast): Toast {
    this.toasts.add(toast);
    this.emit("change");
    return toast;
  }

  private open<Value>(title: string, body: (close: (value?: Value) => void) => ComponentChildren) {
    this.sheet?.cancel();
    return new Promise<Value | undefined>((resolve) => {
      const close = (value?: Value) => {
        if (this.sheet === sheet) this.sheet = undefined;
        this.emit("change");
        resolve(value);
      };
      const sheet: Sheet = (this.sheet = { title, body: body(close), cancel: () => close() });
      this.emit("change");
    });
  }
}

function TextForm(props: { label: string; value: string; button: string; submit: (text: string) => Promise<void> }) {
  const [text, setText] = useState(props.value);
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
  const submit = () => {
    if (state.busy || !text.trim()) return;
    setState({ busy: true });
    props.submit(text.trim()).catch((error: unknown) => setState({ problem: messageOf(error) }));
  };
  return (
    <>
      <textarea
        autofocus
        aria-label={props.label}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && submit()}
      />
      {state.problem && (
        <p class="problem" role="alert">
          {state.problem}
        </p>
      )}
      <div class="buttons">
        <button type="button" class="primary" disabled={state.busy || !text.trim()} onClick={submit}>
          {props.button}
        </button>
      </div>
    </>
  );
}

function SheetView({ sheet: { title, body, cancel } }: { sheet: Sheet }) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => element.current?.showModal(), []);
  // A stray tap beside a sheet must not cost the text in it.
  const onClick = ({ target }: Event) =>
    target === element.current && !element.current?.querySelector("textarea") && cancel();
  return (
    <dialog ref={element} aria-label={title} onCancel={cancel} onClick={onClick}>
      <div>
        <div class="line">
          <h2>{title}</h2>
          <IconButton icon="close" label="Close" onClick={cancel} />
        </div>
        {body}
      </div>
    </dialog>
  );
}

export function DialogsView({ dialogs }: { dialogs: WebDialogs }) {
  useEvent(dialogs, "change");
  return (
    <>
      {dialogs.sheet && <SheetView key={dialogs.sheet} sheet={dialogs.sheet} />}
      <div class="toasts" role="status">
        {[...dialogs.toasts].map((toast) => (
          <div key={toast} class={`toast ${toast.level}`}>
            <Icon name={toast.level === "progress" ? "loading" : toast.level} />
            <div>
              <HostMessage text={toast.text} />
              <div class="buttons">
                {Object.entries(toast.offers ?? {}).map(([label, run]) => (
                  <button
                    key={label}
                    type="button"
                    class="secondary"
                    onClick={() => {
                      // What is shown can be looked at, and then still be acted on.
                      if (!label.startsWith("Show")) dialogs.remove(toast);
                      dialogs.attempt(run);
                    }}
                  >
                    {label}
                  </button>
                ))}
              </div>
            </div>
            {toast.level !== "progress" && (
              <IconButton icon="close" label="Dismiss" onClick={() => dialogs.remove(toast)} />
            )}
          </div>
        ))}
      </div>
    </>
  );
}
