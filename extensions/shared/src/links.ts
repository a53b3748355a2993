export type LinkKind = "web" | "file" | "none";

/** What a link from an agent may do: open in the browser, open in the editor, or nothing. */
export function linkKind(target: string): LinkKind {
  if (/^(https?:\/\/|mailto:)/i.test(target)) return "web";
  if (/^file:\/\/\//i.test(target)) return "file";
  const { path } = splitLine(target);
  return path && !/^(\/\/|\\\\|#|[^/]*:)/.test(path) ? "file" : "none";
}

/** Takes the line off `a.py:3`, `a.py:3:5`, `a.py#L3` or `a.py#L3-L9`. */
export function splitLine(target: string): { path: string; line?: number } {
  const found = /(?:#L(\d+)(?:[-:C]L?\d+)*|:(\d+)(?:[-:]\d+)?)$/.exec(target);
  return found ? { path: target.slice(0, found.index), line: Number(found[1] ?? found[2]) } : { path: target };
}
