/** The arguments and result text of the standard tools, as docs/tools.md defines them. */

const MAX_ITEMS = 200;
const MAX_LINE = 200;
const MAX_TEXT = 20_000;

export type Arguments = Record<string, unknown>;

export function optionalText(args: Arguments, name: string): string | undefined {
  const value = args[name] ?? "";
  if (typeof value !== "string") throw new Error(`The argument ${name} must be a string.`);
  return value || undefined;
}

export function optionalNumber(args: Arguments, name: string): number | undefined {
  const value = args[name] ?? undefined;
  if (value === undefined || (typeof value === "number" && Number.isInteger(value) && value >= 1)) return value;
  throw new Error(`The argument ${name} must be a whole number from 1.`);
}

export function required<Value>(
  read: (args: Arguments, name: string) => Value | undefined,
  args: Arguments,
  name: string,
): Value {
  const value = read(args, name);
  if (value === undefined) throw new Error(`The argument ${name} is missing.`);
  return value;
}

/** The column, in code points from 1, of an offset in UTF-16 units. */
export const columnOf = (line: string, offset: number): number => [...line.slice(0, offset)].length + 1;

/** The offset in a line that a position's `symbol` and `column` mean. */
export function offsetIn(line: string, symbol: string | undefined, column: number | undefined): number {
  const given = [...line].slice(0, (column ?? 1) - 1).join("").length;
  if (!symbol) return column ? given : Math.max(0, line.search(/\S/));
  const matches: number[] = [];
  for (let at = line.indexOf(symbol); at >= 0; at = line.indexOf(symbol, at + 1)) matches.push(at);
  const words = matches.filter(
    (at) => !/[\p{L}\p{N}_]$/u.test(line.slice(0, at)) && !/^[\p{L}\p{N}_]/u.test(line.slice(at + symbol.length)),
  );
  const distance = (at: number) => Math.abs(columnOf(line, at) - (column ?? 1));
  const [nearest] = (words.length ? words : matches).sort((a, b) => distance(a) - distance(b));
  if (nearest === undefined) throw new Error(`"${symbol}" is not on that line, which reads: ${shortLine(line)}`);
  return nearest;
}

const IDENTIFIER = /^(?:[#@$']|r#)?[\p{ID_Start}_$][\p{ID_Continue}$]*$|^`[^`]+`$/u;
const IDENTIFIER_LANGUAGES = /^((java|type)script(react)?|python|go|rust|c|cpp|csharp|java|kotlin|swift|php|lua|dart)$/;

/** Throws if a symbol cannot have this name. Some language servers apply any text, and break the code. */
export function checkNewName(name: string, languageId: string): void {
  const valid = IDENTIFIER_LANGUAGES.test(languageId)
    ? IDENTIFIER.test(name)
    : languageId === "markdown" || !/\s/.test(name);
  if (!valid) throw new Error(`"${name}" is not a valid name in ${languageId}, so nothing was renamed.`);
}

export const shortLine = (line: string): string => [...line.trim()].slice(0, MAX_LINE).join("");

export function capText(text: string): string {
  const characters = [...text];
  const more = characters.length - MAX_TEXT;
  return more > 0 ? `${characters.slice(0, MAX_TEXT).join("")}\n... and ${more} more characters` : text;
}

export function capList(lines: string[], empty: string, total = lines.length): string {
  const more = total > MAX_ITEMS ? [`... and ${total - MAX_ITEMS} more`] : [];
  return [...lines.slice(0, MAX_ITEMS), ...more].join("\n") || empty;
}

/** One line of a tool's result. Its text is worked out only if it is among those shown, because that may read a file. */
export interface Item {
  rank?: number;
  path: string;
  line: number;
  offset: number;
  /** Tells apart two items in one place. */
  label?: string;
  render(): Promise<string>;
}

export async function listItems(items: Item[], empty: string): Promise<string> {
  const unique = [
    ...new Map(items.map((item) => [JSON.stringify([item.path, item.line, item.offset, item.label]), item])).values(),
  ];
  const byPath = (a: Item, b: Item) => Number(a.path > b.path) - Number(a.path < b.path);
  unique.sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0) || byPath(a, b) || a.line - b.line || a.offset - b.offset);
  return capList(await Promise.all(unique.slice(0, MAX_ITEMS).map((item) => item.render())), empty, unique.length);
}
