/** What to show of a tool call, whose fields agents fill in different ways. */

import type { CallContent } from "../protocol";

/** Leaves out text that only repeats a field of the input, as Claude's description of a command does. */
export function beyond(input: unknown, content: CallContent[]): CallContent[] {
  const fields: unknown[] = typeof input === "object" && input ? Object.values(input) : [];
  return content.filter(
    (item) => !(item.type === "content" && item.content.type === "text" && fields.includes(item.content.text)),
  );
}

/** Claude titles an MCP call with the name that its model uses. Codex writes `server: tool`. */
export const callTitle = (title: string): string => title.replace(/^mcp__([\w-]+?)__([\w-]+)$/, "$1: $2");
