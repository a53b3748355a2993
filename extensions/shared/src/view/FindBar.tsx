import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { focusComposer, IconButton } from "./controls";
import { clearMarks, findInRows } from "./matches";
import type { Row } from "./rows";
import { dispatch, reveal } from "./store";

/** The bar that Ctrl+F opens, to find text in the whole thread. `hasMore` is set while older turns are not loaded. */
export function FindBar({ rows, hasMore }: { rows: Row[]; hasMore: boolean }) {
  const [opened, setOpened] = useState<object>();
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      // On macOS, Ctrl+F moves the cursor.
      const modifier = navigator.userAgent.includes("Mac") ? event.metaKey : event.ctrlKey;
      if (event.key !== "f" || !modifier || event.shiftKey || event.altKey) return;
      event.preventDefault();
      event.stopPropagation();
      setOpened({});
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
  useEffect(() => void (opened && hasMore && dispatch("loadOlder", {})), [opened, hasMore, rows.length]);
  const close = () => {
    setOpened(undefined);
    clearMarks();
    focusComposer();
  };
  return opened ? <FindBox rows={rows} loading={hasMore} opened={opened} onClose={close} /> : null;
}

function FindBox({
  rows,
  loading,
  opened,
  onClose,
}: {
  rows: Row[];
  loading: boolean;
  opened: object;
  onClose: () => void;
}) {
  const box = useRef<HTMLInputElement>(null);
  const [query, setQuery] = useState("");
  const [position, setPosition] = useState(0);
  const matches = useMemo(() => findInRows(rows, query), [rows, query]);
  const at = matches.length ? ((position % matches.length) + matches.length) % matches.length : 0;
  const match = matches[at];
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, [opened]);
  useLayoutEffect(() => (match ? reveal(match) : clearMarks()), [query, position, match?.id]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Enter") setPosition(position + (event.shiftKey ? -1 : 1));
    else if (event.key === "Escape") onClose();
  }

  return (
    <div class="find" role="search">
      <input
        ref={box}
        aria-label="Find in this thread"
        placeholder="Find"
        value={query}
        onInput={(event) => {
          setQuery(event.currentTarget.value);
          setPosition(0);
        }}
        onKeyDown={onKeyDown}
      />
      <span class="muted" aria-live="polite">
        {loading ? "Loading…" : match ? `${at + 1} of ${matches.length}` : query && "No results"}
      </span>
      <IconButton icon="arrow-up" label="Previous match (Shift+Enter)" onClick={() => setPosition(position - 1)} />
      <IconButton icon="arrow-down" label="Next match (Enter)" onClick={() => setPosition(position + 1)} />
      <IconButton icon="close" label="Close (Esc)" onClick={onClose} />
    </div>
  );
}
