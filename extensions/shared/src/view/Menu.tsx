import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./controls";

export interface MenuItem {
  label: string;
  detail?: string | null;
  icon?: string;
  choose(): void;
}

/** The keys of a list that pops up over a control, which keeps the focus. `onKey` returns whether it took the key. */
export function useMenu(items: MenuItem[], close: () => void) {
  const id = useId();
  const [wanted, setActive] = useState(0);
  const active = Math.min(wanted, items.length - 1);

  function onKey(event: KeyboardEvent): boolean {
    if (!items.length || event.isComposing) return false;
    if (event.key === "ArrowDown") setActive((active + 1) % items.length);
    else if (event.key === "ArrowUp") setActive((active + items.length - 1) % items.length);
    else if (event.key === "Enter" && !event.shiftKey) items[active]?.choose();
    else if (event.key === "Escape") close();
    else return false;
    event.preventDefault();
    return true;
  }

  const aria = items.length ? { "aria-controls": id, "aria-activedescendant": `${id}-${active}` } : {};
  return { id, items, active, setActive, onKey, aria };
}

export function Menu({
  label,
  menu: { id, items, active, setActive },
}: {
  label: string;
  menu: ReturnType<typeof useMenu>;
}) {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => void list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active]);
  if (!items.length) return null;
  return (
    <ul
      class="menu"
      id={id}
      ref={list}
      role="listbox"
      aria-label={label}
      tabIndex={-1}
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, at) => (
        <li
          key={at}
          id={`${id}-${at}`}
          role="option"
          aria-selected={at === active}
          title={item.detail ?? undefined}
          onMouseMove={() => setActive(at)}
          onClick={() => item.choose()}
        >
          {item.icon && <Icon name={item.icon} />}
          <span class="clip">{item.label}</span>
          <span class="clip muted">{item.detail}</span>
        </li>
      ))}
    </ul>
  );
}

interface PickerProps {
  label: string;
  /** Whether the button says the label too. */
  labelled?: boolean;
  value: string | undefined;
  choices: { value: string; name: string; description?: string | null }[];
  onChoose: (value: string) => void;
}

export function Picker({ label, labelled, value, choices, onChoose }: PickerProps) {
  const [open, setOpen] = useState(false);
  const current = choices.findIndex((choice) => choice.value === value);
  const items = choices.map((choice, at) => ({
    label: choice.name,
    detail: choice.description,
    icon: at === current ? "check" : "blank",
    choose() {
      setOpen(false);
      if (at !== current) onChoose(choice.value);
    },
  }));
  const menu = useMenu(open ? items : [], () => setOpen(false));
  const toggle = () => {
    menu.setActive(Math.max(0, current));
    setOpen(!open);
  };
  return (
    <>
      <button
        type="button"
        class="picker"
        role="combobox"
        aria-label={label}
        title={label}
        aria-expanded={open}
        {...menu.aria}
        onClick={toggle}
        onKeyDown={menu.onKey}
        onBlur={() => setOpen(false)}
      >
        <span class="clip">
          {labelled && `${label}: `}
          {choices[current]?.name ?? value ?? label}
        </span>
        <Icon name="chevron-down" />
      </button>
      <Menu label={label} menu={menu} />
    </>
  );
}
