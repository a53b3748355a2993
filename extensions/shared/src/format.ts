import type { Thread } from "./protocol";

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export const titleOf = (thread: Thread): string => thread.title || "New thread";

/** A thread's title in a list. A fork that shares its title is numbered, in front, where a narrow row still shows it. */
export function listTitle(thread: Thread, listed: Thread[]): string {
  const namesakes = thread.forkedFrom ? listed.filter(({ title }) => title === thread.title) : [];
  if (namesakes.length < 2) return titleOf(thread);
  const earlier = namesakes.filter(({ forkedFrom, createdAt }) => forkedFrom && createdAt < thread.createdAt);
  return `Fork ${earlier.length + 1}: ${titleOf(thread)}`;
}

/** A title cut to 60 characters. An agent may title a thread with its whole first prompt. */
export const truncateTitle = (title: string): string => title.replace(/^(.{60}).+/su, "$1…");

export const baseName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${whole % 60}s`;
  return `${Math.floor(whole / 3600)}h ${Math.floor((whole % 3600) / 60)}m`;
}

export function age(time: number, now = Date.now() / 1000): string {
  const minutes = Math.floor((now - time) / 60);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

/** What a thread is doing, or when it last did anything. */
export function statusOf(thread: Thread): string {
  if (thread.status === "idle") return age(thread.updatedAt);
  return thread.status === "waiting" ? "needs an answer" : (thread.activity ?? "working");
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Text made safe for a notification or a label, where VS Code reads `[text](command:...)` and `$(name)`. */
export const escapeLabel = (text: string): string => text.replace(/([\]$])\(/g, "$1\u200b(");

/** A tool's input or output: an object as one `name: value` a line, so that a command reads as it will run. */
export function formatToolValue(value: unknown): string {
  const plain = (part: unknown) => (typeof part === "string" ? part : JSON.stringify(part, null, 2));
  if (typeof value !== "object" || value === null || Array.isArray(value)) return plain(value);
  return Object.entries(value)
    .map(([name, part]) => `${name}: ${plain(part).replaceAll("\n", "\n  ")}`)
    .join("\n");
}
