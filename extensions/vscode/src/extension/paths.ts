import { isAbsolute, relative, sep } from "node:path";

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Relative, with `/`, if the path is inside the folder; otherwise as it is. */
export const displayPath = (folder: string, path: string): string =>
  isInside(folder, path) ? relative(folder, path).replaceAll(sep, "/") : path;
