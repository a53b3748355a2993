import { baseName } from "../format";

/** The paths that hold the query's letters in order: matches in the name first, then open files, then short paths. */
export function rankPaths(paths: string[], query: string, open: Set<string>): string[] {
  const wanted = query.toLowerCase();
  return paths
    .map((path) => ({ path, tier: tier(path.toLowerCase(), wanted) }))
    .filter(({ tier }) => tier >= 0)
    .sort(
      (a, b) => a.tier - b.tier || Number(open.has(b.path)) - Number(open.has(a.path)) || a.path.length - b.path.length,
    )
    .map(({ path }) => path);
}

function tier(path: string, query: string): number {
  const name = baseName(path);
  if (name.startsWith(query)) return 0;
  if (name.includes(query)) return 1;
  if (path.includes(query)) return 2;
  let from = 0;
  return [...query].every((letter) => (from = path.indexOf(letter, from) + 1) > 0) ? 3 : -1;
}
