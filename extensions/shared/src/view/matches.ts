/** Finding text in the conversation, and marking it on the page. */

import { formatToolValue } from "../format";
import type { Reveal } from "../messages";
import { type Entry, promptText, type ToolCall } from "../protocol";
import type { Row } from "./rows";

const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A pattern for the query's words, in any case, joined by the pattern `between`. */
const pattern = (query: string, between: string) =>
  new RegExp(query.trim().split(/\s+/).map(escapeRegExp).join(between), "giu");

const phrase = (query: string) => pattern(query, "\\s+");

/** Every match in the rows, whether or not the row is drawn or unfolded. */
export function findInRows(rows: Row[], query: string): Reveal[] {
  if (!query.trim()) return [];
  const wanted = phrase(query);
  const inText = (id: string, text: string) =>
    [...text.matchAll(wanted)].map((_, occurrence) => ({ id, query, occurrence }));
  return rows.flatMap((row) => {
    if (row.type === "entry") return inText(row.entry.id, [row.entry, ...(row.nested ?? [])].map(entryText).join("\n"));
    return row.type === "prompt" || row.type === "withdrawn" ? inText(row.turn.id, promptText(row.turn.prompt)) : [];
  });
}

function entryText(entry: Entry): string {
  if ("text" in entry) return entry.text;
  if (entry.kind === "steer") return promptText(entry.prompt);
  if (entry.kind === "toolCall") return callText(entry);
  if (entry.kind === "plan") return entry.items.map(({ content }) => content).join("\n");
  return entry.kind === "permission" ? entry.title : entry.kind === "question" ? entry.message : "";
}

function callText({ title, input, content, output }: ToolCall): string {
  const texts = content.map((item) => {
    if (item.type === "diff") return item.newText;
    return item.type === "content" && item.content.type === "text" ? item.content.text : "";
  });
  const shownInput = content.some(({ type }) => type === "diff") ? "" : input;
  return [title, shownInput, ...(content.length ? texts : [output])]
    .map((part) => formatToolValue(part ?? ""))
    .join("\n");
}

/** The places of the query in a drawn row: of the whole phrase, or else of each word, as the host's search matches. */
function rangesIn(row: Element, query: string): Range[] {
  const nodes: { node: Node; start: number }[] = [];
  let text = "";
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest(".visually-hidden")) continue;
    nodes.push({ node, start: text.length });
    text += node.textContent;
  }
  const point = (offset: number) => {
    const { node, start } = nodes.findLast(({ start }) => start <= offset)!;
    return [node, offset - start] as const;
  };
  const whole = [...text.matchAll(phrase(query))];
  return (whole.length ? whole : [...text.matchAll(pattern(query, "|"))]).map(({ index, 0: match }) => {
    const range = new Range();
    range.setStart(...point(index));
    range.setEnd(...point(index + match.length));
    return range;
  });
}

/** Marks the matches in a row, and scrolls the wanted one to the middle of each box that holds it. */
export function markMatches(row: Element, { query, occurrence = 0 }: Reveal): void {
  const ranges = query?.trim() ? rangesIn(row, query) : [];
  const current = ranges[occurrence] ?? ranges.at(-1);
  clearMarks();
  if (!current) return;
  CSS.highlights.set("match", new Highlight(...ranges));
  CSS.highlights.set("current-match", new Highlight(current));
  for (let box = current.startContainer.parentElement; box?.closest(".scroller"); box = box.parentElement) {
    const [match, frame] = [current.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollTop += match.top - frame.top - frame.height / 2;
    if (match.right > frame.right || match.left < frame.left)
      box.scrollLeft += match.left - frame.left - frame.width / 2;
  }
}

export const clearMarks = (): void => CSS.highlights.clear();
