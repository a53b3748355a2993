import { structuredPatch, type StructuredPatchHunk } from "diff";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { DiffContent } from "@threadhost/shared/protocol";

const MAX_DIFF_MS = 2000;

/** A line of a diff. An unchanged one is numbered as it is after the change. */
export interface Line {
  kind: "added" | "removed" | "same";
  side: "before" | "after";
  number: number;
  text: string;
}

export function linesOf({ oldStart, newStart, lines }: StructuredPatchHunk): Line[] {
  let [before, after] = [oldStart, newStart];
  return lines.flatMap((line): Line[] => {
    const text = line.slice(1);
    if (line.startsWith("-")) return [{ kind: "removed", side: "before", number: before++, text }];
    if (line.startsWith("+")) return [{ kind: "added", side: "after", number: after++, text }];
    if (line.startsWith("\\")) return [];
    before++;
    return [{ kind: "same", side: "after", number: after++, text }];
  });
}

const MARKS = { added: "+", removed: "−", same: " " };

export function LineView({ line, gutter, chosen }: { line: Line; gutter?: ComponentChildren; chosen?: boolean }) {
  return (
    <div class={`code-line ${line.kind}${chosen ? " chosen" : ""}`}>
      {gutter ?? <span class="number">{line.number}</span>}
      <span class="mark">{MARKS[line.kind]}</span>
      <code>{line.text}</code>
    </div>
  );
}

/** The whole of a diff that an agent reported in a call or an approval. */
export function ReportedDiff({ diff: { oldText, newText } }: { diff: DiffContent }) {
  const patch = useMemo(
    () => structuredPatch("", "", oldText ?? "", newText, "", "", { timeout: MAX_DIFF_MS }),
    [oldText, newText],
  );
  if (!patch)
    return (
      <>
        <p class="detail">The two versions are too far apart to compare here. This is the new one.</p>
        <pre class="output">{newText}</pre>
      </>
    );
  return (
    <>
      {patch.hunks.map((hunk) => (
        <div key={hunk.newStart} class="hunk">
          {linesOf(hunk).map((line, at) => (
            <LineView key={at} line={line} />
          ))}
        </div>
      ))}
    </>
  );
}
