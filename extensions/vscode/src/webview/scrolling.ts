import { useLayoutEffect, useRef, useState } from "preact/hooks";

const AT_END_PX = 8;
const NEAR_TOP_PX = 600;

/** Follows the end of a growing list until the reader scrolls up, and then holds their place. */
export function useScrolling(firstKey: string | undefined, onNearTop: () => void) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const [away, setAway] = useState(false);

  function follow(on: boolean): void {
    following.current = on;
    setAway(!on);
    if (on) keepAtEnd();
  }

  function onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    // Content that grows also leaves a gap below, so only a move up counts as leaving.
    if (scrollHeight - scrollTop - clientHeight <= AT_END_PX) following.current = true;
    else if (scrollTop < lastTop.current) following.current = false;
    lastTop.current = scrollTop;
    setAway(!following.current);
    if (!following.current && scrollTop < NEAR_TOP_PX) onNearTop();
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

  // Browsers hold the reader's place when rows are added above, but not at the very top.
  const drawnKey = useRef(firstKey);
  const anchor = drawnKey.current === firstKey ? undefined : list.current?.querySelector(".row");
  const anchorTop = anchor?.getBoundingClientRect().top ?? 0;
  useLayoutEffect(() => {
    drawnKey.current = firstKey;
    if (!anchor?.isConnected) return;
    const moved = anchor.getBoundingClientRect().top - anchorTop;
    if (moved) scroller.current!.scrollTop += moved;
  }, [firstKey]);

  return { scroller, list, away, follow, onScroll };
}
