// JSON schemas of the OpenAPI document, as text and tables.
import { code, link, prose } from "./page.js";
import { table } from "./tables.js";

export const schemaAnchor = (name) => `schema-${name}`;

export function typeOf(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return link(`#${schemaAnchor(name)}`, name);
  }
  if (schema.anyOf) return joined(schema.anyOf.map(typeOf), " or ");
  if (schema.enum || "const" in schema) return joined((schema.enum ?? [schema.const]).map(literal), " or ");
  if (schema.items) return ["list of ", nested(schema.items), range(schema.minItems, schema.maxItems, " items")];
  if (schema.properties) return `{${Object.keys(schema.properties).join(", ")}}`;
  if (typeof schema.additionalProperties === "object") return ["map to ", nested(schema.additionalProperties)];
  if (schema.format) return schema.format === "binary" ? "file" : schema.format;
  const lowest = "exclusiveMinimum" in schema ? `above ${schema.exclusiveMinimum}` : schema.minimum;
  return [[schema.type ?? "any"].flat().join(" or "), range(lowest, schema.maximum, "")];
}

/** A field is {name, schema, required, description}, as OpenAPI writes a parameter. */
export function fieldTable(label, fields) {
  const preset = ({ required, schema }) => (required ? "required" : "default" in schema && literal(schema.default));
  const columns = [
    ["Name", ({ name }) => code(name)],
    ["Type", ({ schema }) => typeOf(schema), "prose"],
    ["Default", preset],
    ["Meaning", ({ description }) => prose(description), "prose"],
  ];
  return table(label, columns, fields);
}

export function schemaBlock(label, whole) {
  if (!whole.properties) return typeOf(whole);
  const fields = Object.entries(whole.properties).map(([name, schema]) => {
    return { name, schema, required: whole.required?.includes(name), description: schema.description };
  });
  return fieldTable(label, fields);
}

const literal = (value) => code(JSON.stringify(value));
const joined = (parts, separator) => parts.map((part, index) => [index > 0 && separator, part]);
const nested = (schema) => (schema.anyOf || Array.isArray(schema.type) ? ["(", typeOf(schema), ")"] : typeOf(schema));

function range(low, high, unit) {
  if (high === undefined) return low === undefined ? "" : ` (${low}${unit} or more)`;
  const top = high.toLocaleString("en");
  return ` (${low === high ? top : low === undefined ? `up to ${top}` : `${low} to ${top}`}${unit})`;
}
