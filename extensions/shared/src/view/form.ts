import type { EnumSchema, FieldSchema } from "../protocol";

export function choicesOf(schema: EnumSchema | undefined): NonNullable<EnumSchema["oneOf"]> {
  return schema?.oneOf ?? schema?.anyOf ?? schema?.enum?.map((value) => ({ const: value, title: value })) ?? [];
}

/** The answer to a question, typed as its schema asks. Throws for what a browser's own checks cannot see. */
export function readForm(
  fields: Record<string, FieldSchema>,
  required: string[],
  data: FormData,
): Record<string, unknown> {
  const values = Object.entries(fields).map(
    ([name, field]) => [name, readField(name, field, required.includes(name), data)] as const,
  );
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

function readField(name: string, field: FieldSchema, required: boolean, data: FormData): unknown {
  const values = data.getAll(name).filter((value) => typeof value === "string");
  const label = field.title ?? name;
  if (field.type === "boolean") return values.length > 0;
  if (field.type === "array") {
    if (!values.length && !required) return undefined;
    if (values.length < (field.minItems ?? 0)) throw new Error(`${label}: choose at least ${field.minItems}.`);
    if (values.length > (field.maxItems ?? Infinity)) throw new Error(`${label}: choose at most ${field.maxItems}.`);
    return values;
  }
  const [value] = values;
  if (!value) return undefined;
  if (field.type === "number" || field.type === "integer") return Number(value);
  // The pattern attribute must match the whole text, and a schema's pattern need not.
  if (field.pattern && !new RegExp(field.pattern).test(value)) throw new Error(`${label}: must match ${field.pattern}`);
  return field.format === "date-time" ? new Date(value).toISOString() : value;
}
