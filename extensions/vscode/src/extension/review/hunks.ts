import type { FileDiff, Hunk } from "@threadhost/shared/protocol";

export type Side = "before" | "after";

export interface PlacedHunk extends Hunk {
  /** The first and last changed line on each side, from 1, without the context around them. */
  lines: Record<Side, [number, number]>;
  /** The first changed line that is not blank. */
  preview: string;
}

/** Finds each of a file's hunks in its diff. */
export function placeHunks(file: FileDiff): PlacedHunk[] {
  const bodies = file.diff.split(/(?<=^|\n)(?=@@ -)/).filter((part) => part.startsWith("@@ -"));
  return file.hunks.map((hunk, at) => ({ ...hunk, ...locate(hunk.header, bodies[at]?.split("\n").slice(1) ?? []) }));
}

function locate(header: string, body: string[]): Omit<PlacedHunk, keyof Hunk> {
  const [, before = "1", after = "1"] = /^@@ -(\d+)\S* \+(\d+)/.exec(header) ?? [];
  const changed = (line: string) => /^[+-]/.test(line);
  const first = Math.max(0, body.findIndex(changed));
  const span = body.slice(first, body.findLastIndex(changed) + 1);
  const range = (start: string, mark: string): [number, number] => {
    const from = Math.max(1, Number(start) + first);
    const length = span.filter((line) => line.startsWith(mark) || line.startsWith(" ")).length;
    return [from, from + Math.max(0, length - 1)];
  };
  const sample = (mark: string) => span.find((line) => line.startsWith(mark) && line.slice(1).trim());
  return {
    lines: { before: range(before, "-"), after: range(after, "+") },
    preview: (sample("+") ?? sample("-") ?? "").slice(1).trim().slice(0, 120),
  };
}
