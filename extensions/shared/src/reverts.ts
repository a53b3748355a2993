/** The host's results about a revert, laid out as text. */

import type { Changes, Reverted } from "./protocol";

const MAX_LISTED = 12;
const ACTIONS = { restored: "Bring back", removed: "Remove", changed: "Change" };

const capped = (lines: string[]) =>
  lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `… and ${lines.length - MAX_LISTED} more`] : lines;

const unrestorableLines = (unrestorable: Record<string, string> = {}): string[] =>
  capped(Object.entries(unrestorable).map(([path, why]) => `${path} cannot be brought back. ${why}`));

/** What a review must say besides its diffs. */
export const notesOn = ({ warnings, skipped, unrestorable }: Changes): string[] => [
  ...warnings,
  ...unrestorableLines(unrestorable),
  ...(skipped.length ? [`Skipped: ${skipped.join(", ")}.`] : []),
];

/** What a revert leaves as it is, and what it cannot bring back. */
export const leftOut = ({ conflicts, reasons, unrestorable }: Reverted): string[] => [
  ...capped(conflicts.map((path) => `${path} is left untouched. ${reasons[path] ?? ""}`)),
  ...unrestorableLines(unrestorable),
];

/** The body of a confirmation: what would happen to each file, and every warning. */
export function describePreview(preview: Reverted): string {
  const files = capped(preview.files.map(({ path, action }) => `${ACTIONS[action]} ${path}`));
  return [files.join("\n"), ...leftOut(preview), ...preview.warnings].filter(Boolean).join("\n\n");
}
