import { realpath } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Relative, with `/`, if the path is inside the folder; otherwise as it is. */
export const displayPath = (folder: string, path: string): string =>
  isInside(folder, path) ? relative(folder, path).replaceAll(sep, "/") : path;

/**
 * A path with its links resolved, spelled through the first of the folders that holds it. The host resolves links, but
 * to VS Code the same file under another name is another buffer.
 */
export async function resolveInFolders(folders: string[], path: string): Promise<string | undefined> {
  const real = await realpath(path).catch(() => path);
  for (const folder of folders) {
    const realFolder = await realpath(folder).catch(() => folder);
    if (isInside(realFolder, real)) return resolve(folder, relative(realFolder, real));
  }
  return undefined;
}
