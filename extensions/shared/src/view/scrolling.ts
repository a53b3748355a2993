import { useLayoutEffect, useRef, useState } from "preact/hooks";

const AT_END_PX = 8;
const NEAR_EDGE_PX = 600;
/** The most rows that are drawn, and how far that window moves when the reader nears one of its edges. */
const DRAWN_ROWS = 240;
const STEP_ROWS = 80;

/**
 * Shows a window of a long list. It follows the end until the reader scrolls up, and from then on holds their place.
 * `loadOlder` is given while there are rows before the first.
 */
export function useScrolling(keys: string[], loadOlder?: () => void) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const loading = useRef(false);
  /** The key of the first row that is drawn, or nothing while following. */
  const [firstKey, setFirstKey] = useState<string>();
  const following = useRef(true);
  following.current = firstKey === undefined;

  const firstIndex = firstKey === undefined ? -1 : keys.indexOf(firstKey);
  const start = firstIndex < 0 ? Math.max(0, keys.length - STEP_ROWS) : firstIndex;
  const end = Math.min(keys.length, start + DRAWN_ROWS);

  function drawFrom(at: number | undefined): void {
    following.current = at === undefined;
    setFirstKey(at === undefined ? undefined : keys[Math.max(0, at)]);
  }

  function showEarlier(): void {
    drawFrom(start - STEP_ROWS);
    loading.current = start === 0 && !!loadOlder;
    if (loading.current) loadOlder?.();
  }
  useLayoutEffect(() => void (loading.current && start > 0 && showEarlier()), [start]);

  function onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    const below = scrollHeight - scrollTop - clientHeight;
    // Content that grows also leaves a gap below, so only a move up counts as leaving the end.
    const up = scrollTop < lastTop.current;
    lastTop.current = scrollTop;
    if (end === keys.length && below <= AT_END_PX) drawFrom(undefined);
    else if (up && scrollTop < NEAR_EDGE_PX) showEarlier();
    else if (up) drawFrom(start);
    else if (end < keys.length && below < NEAR_EDGE_PX) drawFrom(start + STEP_ROWS);
  }

  function keepAtEnd(): void {
    const element = scroller.current;
    if (!element || !following.current) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(keepAtEnd);
    for (const element of [list.current!, scroller.current!]) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  // When the window moves, a row that is in sight stays where it is. Browsers do that too, but not at the very top.
  const first = firstKey === undefined ? undefined : keys[start];
  const drawnFirst = useRef(first);
  const rows = drawnFirst.current === first ? [] : [...(list.current?.querySelectorAll(".row") ?? [])];
  const anchor = rows.find((row) => row.getBoundingClientRect().bottom > 0);
  const anchorTop = anchor?.getBoundingClientRect().top ?? 0;
  useLayoutEffect(() => {
    drawnFirst.current = first;
    const moved = anchor?.isConnected ? anchor.getBoundingClientRect().top - anchorTop : 0;
    if (moved) scroller.current!.scrollTop += moved;
    lastTop.current = scroller.current!.scrollTop;
    keepAtEnd();
  }, [first]);

  return { scroller, list, start, end, following: firstKey === undefined, drawFrom, showEarlier, onScroll };
}
