import type { Entry, Turn } from "../protocol";
import type { Host } from "./host";

type Holder = Record<string | number, unknown>;

/** A turn or an entry with the long strings that the host left out of it. */
export async function withContent<Item extends Turn | Entry>(host: Host, threadId: string, item: Item): Promise<Item> {
  if (!item.omitted) return item;
  const whole = structuredClone(item);
  delete whole.omitted;
  for (const { id, path } of item.omitted as { id: string; path: (string | number)[] }[]) {
    const holder = path.slice(0, -1).reduce<Holder>((parent, key) => parent[key] as Holder, whole as unknown as Holder);
    holder[path.at(-1)!] = await read(host, threadId, id);
  }
  return whole;
}

async function read(host: Host, threadId: string, id: string): Promise<string> {
  let text = "";
  for (let part = 0, parts = 1; part < parts; part++) {
    const reply = await host.request("content/read", { threadId, id, part });
    [text, parts] = [text + reply.text, reply.parts];
  }
  return text;
}
