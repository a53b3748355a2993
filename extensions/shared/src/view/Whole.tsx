import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Entry, Turn } from "../protocol";
import { dispatch } from "./store";

const LOADED_UNASKED = 1_000_000;

/** Shows its children once the item has all its content. A little is fetched on sight, and more at a click. */
export function Whole({ item, children }: { item?: Turn | Entry; children: ComponentChildren }) {
  return item?.omitted ? <LoadButton item={item} /> : <>{children}</>;
}

function LoadButton({ item: { id, omitted = [] } }: { item: Turn | Entry }) {
  const button = useRef<HTMLButtonElement>(null);
  const size = omitted.reduce((sum, { length }) => sum + length, 0);
  const load = () => dispatch("loadWhole", { id });
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => {
      if (!seen.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      load();
    });
    if (size <= LOADED_UNASKED) observer.observe(button.current!);
    return () => observer.disconnect();
  }, [id]);
  return (
    <button ref={button} type="button" class="link" onClick={load}>
      Load the content ({size < 1e6 ? `${Math.round(size / 1e3)} KB` : `${(size / 1e6).toFixed(1)} MB`})
    </button>
  );
}
