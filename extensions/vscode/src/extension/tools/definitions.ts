import { tools } from "../../../../../docs/standard-tools.json";
import type { Params } from "@threadhost/shared/protocol";

type Tool = Params<"tools/set">["tools"][number];

/** The standard tools, bundled from the file that defines them for every editor. */
export const STANDARD_TOOLS: Tool[] = tools;

/** Another extension's tools, as far as the setting names them. Nothing says which only read, so each needs approval. */
export function extensionTools(
  all: readonly { name: string; description: string; inputSchema: object | undefined }[],
  patterns: string[],
): Tool[] {
  const wanted = (name: string) =>
    patterns.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  return all
    .filter(
      ({ name }) => wanted(name) && /^[\w-]{1,64}$/.test(name) && !STANDARD_TOOLS.some((tool) => tool.name === name),
    )
    .map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema: { type: "object", ...inputSchema },
      readOnly: false,
    }));
}
