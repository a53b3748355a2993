import type { Cost, Thread } from "./protocol";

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

/** A time of day, with its date if that is not today. */
export function timeOfDay(time: number): string {
  const date = new Date(time * 1000);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}

export const price = ({ currency, amount }: Cost): string =>
  `${currency === "USD" ? "$" : `${currency} `}${amount.toFixed(2)}`;

/** A thread's state in a list: the name of a codicon, and a few words. A thread at rest has no icon of its own. */
export function statusOf(thread: Thread): { icon?: string; words: string } {
  const { status, attention, hold, background } = thread;
  if (status === "waiting") return { icon: "bell-dot", words: "needs an answer" };
  if (status === "running") return { icon: "loading", words: thread.activity ?? "working" };
  if (hold)
    return { icon: "watch", words: hold.continueAt ? `goes on at ${timeOfDay(hold.continueAt)}` : "usage limit" };
  if (attention === "failed") return { icon: "error", words: "failed" };
  if (attention === "completed") return { icon: "pass-filled", words: "finished" };
  if (background?.length) return { icon: "server-process", words: count(background.length, "background job") };
  return { words: age(thread.updatedAt) };
}

/** A thread's line in a list, with what matters most in front, where a narrow row still shows it. */
export function summaryOf(thread: Thread): string {
  const { changedFiles, usage, agent, worktree } = thread;
  const spent = usage?.cost?.amount && price(usage.cost);
  return [statusOf(thread).words, changedFiles && count(changedFiles, "file"), spent, agent, worktree?.branch]
    .filter(Boolean)
    .join(" · ");
}

export const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);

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
