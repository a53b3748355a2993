import type { FormField } from "../protocol";

/** The answer that a form holds, for the host to check. Empty fields are left out, and a choice is named by its index. */
export function readForm(fields: FormField[], data: FormData): Record<string, unknown> {
  const values = fields.map((field) => [field.name, readField(field, data)] as const);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

function readField({ name, type, required, choices, format }: FormField, data: FormData): unknown {
  const texts = data
    .getAll(name)
    .filter((value) => typeof value === "string")
    .filter(Boolean);
  if (type === "boolean") return texts.length > 0;
  const values = choices ? texts.map((index) => choices[Number(index)]?.value) : texts;
  if (type === "choices") return values.length || required ? values : undefined;
  // The browser's picker gives a local time with no zone.
  return format === "date-time" && !choices && texts[0] ? new Date(texts[0]).toISOString() : values[0];
}
