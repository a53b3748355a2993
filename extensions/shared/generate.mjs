// Writes the protocol's TypeScript types from its JSON Schema.
import { readFile, writeFile } from "node:fs/promises";
import { URL } from "node:url";
import { compile } from "json-schema-to-typescript";

const schema = JSON.parse(await readFile(new URL("../../docs/protocol.schema.json", import.meta.url), "utf8"));

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

/** An object type with the methods that one side sends, by their names after `threadhost/`. */
function methods(title, sender, areRequests) {
  const entries = Object.entries(schema.methods)
    .filter(([, { from, result }]) => from === sender && (result !== undefined) === areRequests)
    .map(([name, { params, result }]) => [
      name.replace("threadhost/", ""),
      areRequests ? object({ params, result }) : params,
    ]);
  return { title, ...object(Object.fromEntries(entries)) };
}

// The schema lets new fields appear, but code may name only the known ones. An object with none named stays open.
const closed = JSON.parse(
  JSON.stringify({
    ...object({
      initializationOptions: schema.initializationOptions,
      requests: methods("Requests", "editor", true),
      notifications: methods("Notifications", "editor", false),
      hostRequests: methods("HostRequests", "host", true),
      hostNotifications: methods("HostNotifications", "host", false),
    }),
    $defs: schema.$defs,
  }),
  (_, value) => (value?.type === "object" && value.properties ? { additionalProperties: false, ...value } : value),
);

const bannerComment = "// Generated from docs/protocol.schema.json by generate.mjs. Do not edit.";
const types = await compile(closed, "Protocol", { bannerComment, format: false });
// Unlike an interface, a type alias can be passed where the schema takes any object.
await writeFile(
  new URL("src/protocol.generated.ts", import.meta.url),
  types.replace(/^export interface (\w+)/gm, "export type $1 ="),
);
