export interface Trigger {
  mark: "/" | "@";
  query: string;
  start: number;
}

/** The slash command or file mention that the caret is at the end of. A command can only begin a prompt. */
export function triggerAt(text: string, caret: number): Trigger | undefined {
  const from = Math.max(0, caret - 300);
  const word = text.slice(from, caret).split(/\s/).at(-1) ?? "";
  const start = caret - word.length;
  if (word.startsWith("@")) return { mark: "@", query: word.slice(1), start };
  return word.startsWith("/") && start === 0 ? { mark: "/", query: word.slice(1), start } : undefined;
}
